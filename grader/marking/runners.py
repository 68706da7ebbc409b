"""Who makes a call: a worker for a student's code, or this process for the course's own."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, replace
from typing import Protocol

from grader.errors import CourseError, MachineError
from grader.limits import Limits
from grader.sandbox.launcher import Spawner
from grader.sandbox.remote import RemoteWorker
from grader.sandbox.worker.calling import Lookup, make_call
from grader.sandbox.worker.messages import Call, Fault, Load, Loaded, Outcome
from grader.submission.program import Program

_MAX_FATAL_STATEMENTS = 20
_TIME_WITH_STUBS = 3
"""A call through a stub takes far longer than the helper itself would."""


class Runner(Protocol):
    def run(self, calls: Sequence[Call]) -> list[Outcome]: ...


class LocalRunner:
    """For references and known mistakes, which may run beside the judge."""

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


@dataclass
class WorkerRunner:
    """Starts a worker when a task begins, and again after it has died or was closed."""

    launcher: Spawner
    limits: Limits
    program: Program
    thorough: bool = False
    """Whether to load without shortcuts, and with real libraries in place of stand-ins."""
    patient: bool = False
    """Whether even top-level code that seems unneeded runs to its end."""
    references: Program | None = None
    """The tasks of this program answer in place of the student's own."""
    loaded: Loaded = field(init=False)
    _worker: RemoteWorker | None = field(default=None, init=False)
    _reference: "WorkerRunner | None" = field(default=None, init=False)

    def begin(self) -> None:
        """Starts one task's allowance of time."""
        if self._worker and self._worker.fatal:
            self.close()
        if self.references:
            self._reference = self._reference or WorkerRunner(
                self.launcher, self.limits, self.references
            )
            self._reference.begin()
        self._worker = self._worker or self._start()
        self._worker.begin(self.limits.cpu_seconds * (_TIME_WITH_STUBS if self.references else 1))

    def run(self, calls: Sequence[Call]) -> list[Outcome]:
        assert self._worker, "begin() comes first"
        return self._worker.run(calls)

    def including(self, tasks: Collection[str]) -> AbstractContextManager["WorkerRunner"]:
        """A runner that has these tasks too: this one, if it does."""
        if {*tasks} <= {*self.program.tasks}:
            return nullcontext(self)
        return closing(replace(self, program=self.program.including(tasks)))

    def close(self) -> None:
        if self._reference:
            self._reference.close()
        if self._worker:
            worker, self._worker = self._worker, None
            worker.close()

    def _start(self) -> RemoteWorker:
        """A top-level statement that ends the worker is left out of the next one."""
        fatal = self.program.sources.fatal
        stubs = self.references.tasks if self.references else ()
        while True:
            timeouts = sum(fault.kind == "timeout" for fault in fatal.values())
            seconds = self.limits.load_seconds / min(2**timeouts, 8)  # many loops would add up
            code = self.program.code(everything=self.thorough)
            worker = RemoteWorker(self.launcher, self.limits, self._answer_stub if stubs else None)
            request = Load(code, seconds, stubs, self.thorough, self.patient and not timeouts)
            if loaded := worker.load(request):
                self.loaded = loaded
                return worker
            worker.close()
            assert worker.fatal
            if worker.at is None or worker.at in fatal or len(fatal) >= _MAX_FATAL_STATEMENTS:
                raise MachineError(
                    f"The top-level code cannot be loaded: it {worker.fatal.text}. Move what the "
                    'tasks do not need under `if __name__ == "__main__":`, or raise the course\'s '
                    "[limits]."
                )
            fatal[worker.at] = worker.fatal

    def _answer_stub(self, message: bytes) -> bytes:
        assert self._reference and self._reference._worker
        return self._reference._worker.answer_stub(message)
