"""Whose functions are being called: a student's, in a worker, or the course's own, right here."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from grader.course.folder import Limits
from grader.errors import CourseError
from grader.sandbox.launcher import Spawner
from grader.sandbox.remote import RemoteWorker
from grader.sandbox.worker.calling import Lookup, make_call
from grader.sandbox.worker.mending import Mending
from grader.sandbox.worker.messages import Begin, Call, Fault, Outcome
from grader.submission.program import Program


class Subject(Protocol):
    def run(self, calls: Sequence[Call]) -> list[Outcome]: ...


class Trusted:
    """References, known mistakes and other code that may run beside the judge."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup

    def run(self, calls: Sequence[Call]) -> list[Outcome]:
        return [self._run(call) for call in calls]

    def _run(self, call: Call) -> Outcome:
        packed = call.packed
        try:
            return make_call(packed, self._lookup)
        except CourseError:
            raise
        except Exception as error:
            return Outcome(fault=Fault("exception", f"{type(error).__name__}: {error}"))


class Student:
    """Starts a worker when the first call needs one, and again after it has died or was closed."""

    def __init__(self, launcher: Spawner, program: Program, limits: Limits) -> None:
        self._launcher, self.program, self._limits = launcher, program, limits
        self._worker: RemoteWorker | None = None

    def begin(
        self, recorded: tuple[str, ...] = (), mendings: Mapping[str, Mending] | None = None
    ) -> None:
        """Loads the code afresh, and starts one function's allowance of time."""
        if self._worker and self._worker.fatal:
            self.close()
        self._worker = self._worker or RemoteWorker(self._launcher, self._limits)
        self._worker.begin(Begin(self.program.code(), self._limits.cpu_seconds, recorded, mendings))

    def run(self, calls: Sequence[Call]) -> list[Outcome]:
        assert self._worker, "begin() comes first"
        return self._worker.run(calls)

    def close(self) -> None:
        if self._worker:
            worker, self._worker = self._worker, None
            worker.close()
