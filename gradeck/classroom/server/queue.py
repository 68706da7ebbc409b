"""Grades attempts in the background. The database says what is left to do, so no crash loses any.

Feedback and marks have separate judges. The feedback on an attempt never waits for secret cases,
so a student's code cannot spell them out in how long it takes.
"""

import sqlite3
import threading
import time
from collections import deque
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Self

from gradeck.classroom.judges import Job, JudgePool, Setup
from gradeck.classroom.storage.attempts import Attempt, Attempts, Cases
from gradeck.terminal import warn
from grader.results import Result
from grader.submission.archives import read_zip
from grader.submission.files import Submission


def log(warning: str) -> None:
    with suppress(OSError):  # the log may be on the very disk that is full
        warn(warning)


@dataclass(frozen=True)
class Plan:
    setup: Setup
    exercises: tuple[str, ...]
    seed: int
    jobs: int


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
    """The judges of one kind of cases."""

    def __init__(self, plan: Plan, attempts: Attempts, cases: Cases) -> None:
        self._plan, self._attempts, self._cases = plan, attempts, cases
        self._seed = plan.seed if cases == "secret" else None
        self._judges = JudgePool(
            plan.setup, max(plan.jobs // 2, 1) if cases == "secret" else plan.jobs
        )
        self._threads: list[threading.Thread] = []
        self.turns = Turns()

    def __enter__(self) -> Self:
        self._judges.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.turns.close()
        self._judges.__exit__()
        for thread in self._threads:
            thread.join()

    def grade(self, submission: Submission) -> Result:
        return self._judges.submit(Job(submission, self._seed, self._plan.exercises)).result()

    def start(self) -> None:
        for attempt in self._attempts.waiting(self._cases):
            self.turns.add(attempt, backlog=True)
        for _ in range(self._judges.size):
            self._threads.append(threading.Thread(target=self._work, daemon=True))
            self._threads[-1].start()

    def _work(self) -> None:
        while attempt := self.turns.take():
            try:
                self._judge(attempt)
            except sqlite3.Error as error:  # such as a full disk, which may be cleared
                log(f"the result of {attempt.receipt} was not saved: {error}. Trying again.")
                time.sleep(2)
                self.turns.add(attempt, backlog=True)
            self.turns.done(attempt)

    def _judge(self, attempt: Attempt) -> None:
        archive = self._attempts.archive(attempt)
        outcome: Result | str
        try:
            outcome = self.grade(read_zip(archive))
        except Exception as error:  # no attempt may stop the grading of the others
            if self.turns.closed:
                return
            outcome = str(error) or type(error).__name__
            log(f"{attempt.receipt} could not be graded: {outcome}")
        if not self.turns.closed:
            self._attempts.record(attempt, self._cases, outcome)


class Grading:
    """Making one raises GraderError for a fault of the course, or if there is no isolation."""

    def __init__(self, plan: Plan, attempts: Attempts) -> None:
        with ExitStack() as stack:
            both: tuple[Cases, ...] = ("public", "secret")
            self._lanes = [stack.enter_context(Lane(plan, attempts, cases)) for cases in both]
            self._lanes[0].grade(Submission({}))  # loads the course's checks
            self.close = stack.pop_all().close

    def start(self) -> None:
        for lane in self._lanes:
            lane.start()

    def add(self, attempt: Attempt) -> None:
        for lane in self._lanes:
            lane.turns.add(attempt)
