"""A student's functions as ordinary callables. They still run in a worker."""

from collections.abc import Callable
from typing import Any

from grader.course.syllabus import Syllabus
from grader.diagnosis.faults import describe_fault
from grader.errors import GraderError
from grader.marking.runners import WorkerRunner
from grader.marking.runs import Caller, CallFailed


class Functions:
    def __init__(self, syllabus: Syllabus, runner: WorkerRunner) -> None:
        self._syllabus, self._runner = syllabus, runner

    def __getitem__(self, name: str) -> Callable[..., Any]:
        """Raises GraderError if the function is not written, as the callable does if it fails."""
        if not self._runner.program.is_started(name):
            exercise = self._syllabus.exercise_of(name)
            raise GraderError(f"This needs your {name}, from {exercise}.py. Write that first.")

        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                return Caller(self._syllabus, self._runner).function(name)(*args, **kwargs)
            except CallFailed as failed:
                place = self._runner.program.sources.locate(failed.fault.file, failed.fault.line)
                line = f"\n  {place}: {place.text}" if place else ""
                said = describe_fault(failed.fault).message
                raise GraderError(f"Your {name} failed. {said}{line}") from None

        return call
