"""Grades attempts in the background. The database says what is left to do, so no crash loses any.

Feedback and marks have separate judges. The feedback on an attempt never waits for secret cases,
so a student's code cannot spell them out in how long it takes.
"""

import sqlite3
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace

from gradeck.classroom.judges import Job, JudgeProcess, Setup
from gradeck.classroom.storage.assignments import Pinned
from gradeck.classroom.storage.attempts import Attempt, Cases
from gradeck.classroom.term import Term
from gradeck.terminal import warn
from grader.errors import GraderError
from grader.results import Result

MAX_OPEN_COURSES = 2
"""Last week's late work and this week's may be pinned to different copies of the course."""


def log(warning: str) -> None:
    with suppress(OSError):  # the log may be on the very disk that is full
        warn(warning)


class Turns:
    """Students take turns, and each holds one judge at most, so endless loops delay few others.

    New uploads go before the backlog of a restart or a regrade.
    """

    def __init__(self) -> None:
        self._new: dict[int, deque[Attempt]] = {}
        self._backlog: dict[int, deque[Attempt]] = {}
        self._busy: set[int] = set()
        self._changed = threading.Condition()
        self.closed = False

    def add(self, attempt: Attempt, backlog: bool = False) -> None:
        with self._changed:
            line = self._backlog if backlog else self._new
            line.setdefault(attempt.person, deque()).append(attempt)
            self._changed.notify()

    def take(self) -> Attempt | None:
        """Waits for an attempt, and gives None once closed. Follow it with `done`."""
        with self._changed:
            while not self.closed:
                for line in (self._new, self._backlog):
                    for person in line:
                        if person not in self._busy:
                            return self._take(line, person)
                self._changed.wait()
        return None

    def done(self, attempt: Attempt) -> None:
        with self._changed:
            self._busy.remove(attempt.person)
            for line in (self._new, self._backlog):
                if attempt.person in line:
                    line[attempt.person] = line.pop(attempt.person)  # to the back
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def _take(self, line: dict[int, deque[Attempt]], person: int) -> Attempt:
        attempt = line[person].pop()  # the newest is the one that its student waits for
        if not line[person]:
            del line[person]
        self._busy.add(person)
        return attempt


class Lane:
    """The judges of one kind of cases. Each is a thread, with a process for each recent course."""

    def __init__(self, term: Term, setup: Setup, cases: Cases, size: int) -> None:
        self._term, self._setup, self._cases = term, setup, cases
        self._judges: list[dict[str, JudgeProcess]] = [{} for _ in range(size)]
        self._threads: list[threading.Thread] = []
        self.turns = Turns()

    def start(self, likely_course: str) -> None:
        for judges in self._judges:
            thread = threading.Thread(target=self._work, args=(judges, likely_course), daemon=True)
            self._threads.append(thread)
            thread.start()

    def close(self) -> None:
        self.turns.close()
        for judges in self._judges:
            for judge in list(judges.values()):
                judge.interrupt()
        for thread in self._threads:
            thread.join()

    def catch_up(self, assignment: Pinned) -> None:
        if self._cases == "secret" or not assignment.downloaded:
            for attempt in self._term.attempts.waiting(assignment, self._cases):
                self.turns.add(attempt, backlog=True)

    def _work(self, judges: dict[str, JudgeProcess], likely_course: str) -> None:
        with suppress(GraderError):  # the first attempt will meet it again
            if likely_course:
                self._process(judges, likely_course).ask(None)
        while attempt := self.turns.take():
            try:
                self._judge(judges, attempt)
            except (sqlite3.Error, OSError) as error:  # such as a full disk, which may be cleared
                log(f"the result of {attempt.receipt} was not saved: {error}. Trying again.")
                time.sleep(2)
                self.turns.add(attempt, backlog=True)
            self.turns.done(attempt)
        for judge in judges.values():
            judge.close()

    def _judge(self, judges: dict[str, JudgeProcess], attempt: Attempt) -> None:
        store, assignment = self._term.attempts, self._term.assignments[attempt.assignment]
        if store.score(assignment.edition, attempt, self._cases):
            return  # a regrade has put it in line a second time
        seed = assignment.seed if self._cases == "secret" else None
        job = Job(store.submission(attempt), seed, assignment.exercises)
        judge = self._process(judges, assignment.course)
        outcome: Result | str
        try:
            outcome = judge.grade(job)
        except Exception as error:  # no attempt may stop the grading of the others
            if self.turns.closed:
                return
            outcome = str(error) or type(error).__name__
            log(f"{attempt.receipt} could not be graded: {outcome}")
        if not self.turns.closed:
            self._term.record(assignment.edition, attempt, self._cases, outcome)

    def _process(self, judges: dict[str, JudgeProcess], digest: str) -> JudgeProcess:
        course = self._term.courses.open(digest)
        if digest in judges:
            judges[digest] = judges.pop(digest)  # the last to be closed
        else:
            judges[digest] = JudgeProcess(replace(self._setup, course=course))
        if len(judges) > MAX_OPEN_COURSES:
            judges.pop(next(iter(judges))).close()
        return judges[digest]
