"""Grading every student of a download, with only a few submissions in memory at a time."""

import hashlib
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol

from gradeck import __version__
from gradeck.classroom.judges import Job, Setup
from gradeck.classroom.model import GradedStudent
from gradeck.classroom.platforms.students import Student
from gradeck.classroom.store import Store
from grader.errors import SubmissionError
from grader.results import Result
from grader.submission.files import Submission


class Pool(Protocol):
    size: int

    def submit(self, job: Job) -> Future[Result]: ...


@dataclass(frozen=True)
class Assignment:
    setup: Setup
    exercises: tuple[str, ...]
    deadline: datetime | None = None
    """On the clock of the platform's file names."""


class Batch:
    def __init__(self, assignment: Assignment, seed: int, pool: Pool, store: Store) -> None:
        self._assignment, self._seed, self._pool, self._store = assignment, seed, pool, store
        setup = assignment.setup
        self._conditions = repr(
            (__version__, setup.course.fingerprint(), setup.isolation, assignment.exercises, seed)
        )
        self.reused = 0
        """How many results came from an earlier run."""
        self._fresh: set[str] = set()

    def grade(
        self, students: Iterable[Student], advance: Callable[[], None]
    ) -> list[GradedStudent]:
        graded: list[GradedStudent] = []
        running: dict[Future[Result], tuple[int, Job, str]] = {}

        def settle(until: int) -> None:
            while len(running) > until:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    position, job, key = running.pop(future)
                    graded[position] = self._finished(graded[position], job, key, future)
                    advance()

        for student in students:
            outcome, job, key = self._prepared(student)
            graded.append(outcome)
            if job:
                running[self._pool.submit(job)] = (len(graded) - 1, job, key)
                settle(until=2 * self._pool.size)
            else:
                advance()
        settle(until=0)
        return graded

    def _prepared(self, student: Student) -> tuple[GradedStudent, Job | None, str]:
        """All that is known without a judge and, if one is needed, the job and its key."""
        work = student.read(self._assignment.setup.course.exercises)
        deadline = self._assignment.deadline
        outcome = GradedStudent(
            student.name,
            student.id,
            problem=work.problem,
            late=work.late or bool(deadline and work.time and work.time > deadline),
            notes=work.notes,
            platform=student.platform,
        )
        if work.submission is None:
            return outcome, None, ""
        key = hashlib.sha256(
            (self._conditions + work.submission.fingerprint()).encode()
        ).hexdigest()
        if result := self._store.result(key):
            outcome = _judged(outcome, work.submission, result)
            self.reused += bool(outcome.result) and key not in self._fresh
            return outcome, None, key
        return outcome, Job(work.submission, self._seed, self._assignment.exercises), key

    def _finished(
        self, student: GradedStudent, job: Job, key: str, future: Future[Result]
    ) -> GradedStudent:
        try:
            result = future.result()
        except SubmissionError as error:
            return replace(student, problem=str(error))
        self._store.keep(key, result)
        self._fresh.add(key)
        return _judged(student, job.submission, result)


def _judged(student: GradedStudent, submission: Submission, result: Result) -> GradedStudent:
    """A damaged upload is for the instructor to look at, and does not go into the sheet as a 0."""
    if not result.score and len(result.skipped) >= len(submission.code):
        return replace(student, problem=" ".join(result.skipped))
    return replace(student, result=result)
