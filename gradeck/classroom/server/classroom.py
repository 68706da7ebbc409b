"""A term while it is served: its judges, and the regrades that are under way."""

import threading
from dataclasses import replace

from gradeck.classroom.judges import Setup
from gradeck.classroom.regrade import Regrade
from gradeck.classroom.reports.pages import Pages
from gradeck.classroom.server.queue import Lane
from gradeck.classroom.storage.attempts import Attempt
from gradeck.classroom.term import Term


class Classroom:
    def __init__(self, term: Term, setup: Setup, jobs: int) -> None:
        self.term, self.course, self.pages = term, setup.course, Pages(setup.course)
        self.hand_ins = bool(term.database.setting("hand_ins"))
        """False for a folder of `grade` that is only being marked."""
        self.regrades: dict[str, Regrade] = {}
        # The judges load copies of the course, and must hide the original too.
        self._setup = replace(setup, hidden=(*setup.hidden, setup.course.root / "solutions"))
        self._jobs, self._marking_jobs = jobs, max(jobs // 2, 1)
        self._lanes = [
            Lane(term, self._setup, "public", jobs),
            Lane(term, self._setup, "secret", self._marking_jobs),
        ]

    def start(self) -> None:
        assignments = self.term.assignments.values()
        taking = [one.course for one in assignments if not (one.published or one.downloaded)]
        for lane in self._lanes:
            for assignment in assignments:
                lane.catch_up(assignment)
            lane.start(taking[0] if taking else "")
        self.term.gradebook()  # which the term's page would otherwise wait for
        threading.Thread(target=self.pages.prepare, daemon=True).start()

    def close(self) -> None:
        regrades = list(self.regrades.values())
        for regrade in regrades:
            regrade.cancel()
        for lane in self._lanes:
            lane.close()
        for regrade in regrades:
            regrade.join()

    def grade(self, attempt: Attempt) -> None:
        for lane in self._lanes:
            lane.turns.add(attempt)

    def regrade(self, name: str, preview: bool) -> Regrade:
        """Without `preview`, marks that are not published change as soon as all are known."""

        def when_done(regrade: Regrade) -> None:
            with self.term.database.turn:
                if not (preview or regrade.draft.published):
                    self.apply(regrade)

        with self.term.database.turn:
            self.discard(name)
            jobs = self._marking_jobs if self.hand_ins else self._jobs
            self.regrades[name] = Regrade(self.term, name, self._setup, jobs, when_done)
            return self.regrades[name]

    def apply(self, regrade: Regrade) -> None:
        with self.term.database.turn:
            if self.regrades.get(regrade.name) is regrade:
                self.term.save(regrade.draft)
                del self.regrades[regrade.name]
                for lane in self._lanes:
                    lane.catch_up(self.term.assignments[regrade.name])

    def discard(self, name: str) -> None:
        if regrade := self.regrades.pop(name, None):
            regrade.cancel()
