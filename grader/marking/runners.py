"""Who makes a call: a worker for a student's code, or this process for the course's own."""

import io
import random
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from grader.errors import CourseError, MachineError
from grader.limits import Limits
from grader.sandbox.launcher import Spawner
from grader.sandbox.remote import RemoteWorker
from grader.sandbox.worker.calling import Lookup, make_call
from grader.sandbox.worker.editing import EditedCall
from grader.sandbox.worker.messages import Call, Fault, Load, Loaded, Outcome
from grader.submission.program import Program

_MAX_FATAL_STATEMENTS = 20
_TIME_WITH_STUBS = 3
"""A call through a stub takes far longer than the helper itself would."""


class CallFailed(BaseException):
    """Carries a student's fault out through the course's code, past its `except Exception`."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Runner(Protocol):
    def run(self, calls: Sequence[Call]) -> list[Outcome]: ...


@contextmanager
def generators_kept() -> Iterator[None]:
    """In a notebook, the global generators are the user's own."""
    own: Any = np.random.get_state()
    states = random.getstate(), (own[0], own[1].tolist(), *own[2:])  # a list is set sooner
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


class LocalRunner:
    """For references and known mistakes, which may run beside the judge."""

    def __init__(
        self, lookup: Lookup, setting: Callable[[], AbstractContextManager[None]], seed: int
    ) -> None:
        self._lookup, self._setting, self._seed = lookup, setting, seed

    def run(self, calls: Sequence[Call]) -> list[Outcome]:
        with generators_kept(), self._setting(), redirect_stdout(io.StringIO()):
            return [self._run(call) for call in calls]

    def _run(self, call: Call) -> Outcome:
        packed = call.packed
        try:
            return make_call(packed, self._lookup, self._seed)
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
    references: "WorkerRunner | None" = None
    """Its tasks answer in place of the student's own."""
    loaded: Loaded = field(init=False)
    _worker: RemoteWorker | None = field(default=None, init=False)
    _spare: RemoteWorker | None = field(default=None, init=False)

    @property
    def stubs(self) -> tuple[str, ...]:
        return self.references.program.tasks if self.references else ()

    def begin(self, share: float = 1) -> None:
        """Starts one task's allowance of time, or a share of it."""
        if self._worker and self._worker.fatal:
            self.close()
        if self.references:
            self.references.begin()
        self._worker = self._worker or self._start()
        share *= _TIME_WITH_STUBS if self.references else 1
        self._worker.begin(self.limits.cpu_seconds * share)

    def take_worker_of(self, other: "WorkerRunner") -> None:
        """Loading again in a running worker takes a fifth of the time that a new one does."""
        if not (self._worker or self._spare):
            self._spare, other._worker, other._spare = other._worker or other._spare, None, None

    def run(self, calls: Sequence[Call]) -> list[Outcome]:
        assert self._worker, "begin() comes first"
        return self._worker.run(calls)

    def run_edited(self, calls: Sequence[EditedCall]) -> list[bytes]:
        assert self._worker, "begin() comes first"
        return self._worker.run_edited(calls)

    def including(self, tasks: Collection[str]) -> AbstractContextManager["WorkerRunner"]:
        """A runner that has these tasks too: this one, if it does."""
        if {*tasks} <= {*self.program.tasks}:
            return nullcontext(self)
        return closing(replace(self, program=self.program.including(tasks)))

    def close(self) -> None:
        workers, self._worker, self._spare = (self._worker, self._spare), None, None
        for worker in filter(None, workers):
            worker.close()
        # References with no state may serve the next submission too.
        if self.references and self.references.program.has_state:
            self.references.close()

    def _start(self) -> RemoteWorker:
        """A top-level statement that ends the worker is left out of the next one."""
        fatal = self.program.sources.fatal
        while True:
            timeouts = sum(fault.kind == "timeout" for fault in fatal.values())
            seconds = self.limits.load_seconds / min(2**timeouts, 8)  # many loops would add up
            code = self.program.code(everything=self.thorough)
            worker, self._spare = self._spare or RemoteWorker(self.launcher, self.limits), None
            worker.provide(self.program.course_data)
            request = Load(code, seconds, self.stubs, self.thorough, self.patient and not timeouts)
            if loaded := worker.load(request, self._answer_stub if self.references else None):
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
        assert self.references and self.references._worker
        return self.references._worker.answer_stub(message)
