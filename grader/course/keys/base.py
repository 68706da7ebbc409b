"""What the judge asks of an answer key."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from grader.authoring import Check, Task
from grader.course.folder import Course
from grader.course.syllabus import PUBLIC, Seed, Signature, Syllabus
from grader.marking.attempts import Attempt, Trial
from grader.marking.compare import Ruler
from grader.marking.subjects import Subject
from grader.sandbox.worker.messages import Call


@dataclass(frozen=True)
class Lookalike:
    """How one known mistake behaves on the public cases."""

    id: str
    cause: str
    hint: str
    card: str | None
    attempt: Callable[[int], Attempt]
    """On the public trial of that number. Most mistakes are ruled out by the first."""


class Key(ABC):
    def __init__(self, course: Course) -> None:
        self.syllabus = Syllabus(course, self.signature)
        self._trials: dict[tuple[str, Seed], list[Trial]] = {}
        self._variations: dict[str, list[tuple[str, Trial, Call]]] = {}

    def trials(self, task: Task, seed: Seed) -> list[Trial]:
        if (task.name, seed) not in self._trials:
            found = [trial for check in task.checks for trial in self._plan(task, check, seed)]
            self._trials[task.name, seed] = found
        return self._trials[task.name, seed]

    def _plan(self, task: Task, check: Check, seed: Seed) -> list[Trial]:
        cases = self.syllabus.cases(task, check, seed)
        if check.measure:
            return [Trial(check, case, None, None, Ruler(task.tolerance, ())) for case in cases]
        calls = [self.syllabus.call(task.name, case) for case in cases]
        expected = self.expected(task, check, calls)
        ruler = Ruler(task.tolerance, expected)
        return [Trial(check, *row, ruler) for row in zip(cases, calls, expected, strict=True)]

    @abstractmethod
    def signature(self, name: str) -> Signature: ...

    @abstractmethod
    def expected(self, task: Task, check: Check, calls: list[Call]) -> list[Any]: ...

    @abstractmethod
    def vouch_for(self, task: Task, trial: Trial) -> None:
        """Raises CourseError if a measured case that a student failed is itself at fault."""

    @abstractmethod
    def lookalikes(self, task: Task) -> list[Lookalike]: ...

    @abstractmethod
    def helpers(self, task: Task) -> tuple[str, ...]:
        """The functions that this one may be built on."""

    @abstractmethod
    def excused(
        self, task: Task, attempts: list[Attempt], student: Subject, wrong: Collection[str]
    ) -> set[str]:
        """The failed checks that only the `wrong` helpers are to blame for."""

    @abstractmethod
    def influential(self, task: Task) -> list[str]:
        """The arguments that move the reference's result in `variations`."""

    def variations(self, task: Task) -> list[tuple[str, Trial, Call]]:
        """Public calls in which one argument is taken from another case of the same check."""
        if task.name not in self._variations:
            self._variations[task.name] = [
                (name, one, self.syllabus.call(task.name, {**one.case, name: other.case[name]}))
                for one, other in itertools.pairwise(self.trials(task, PUBLIC))
                if one.check is other.check and one.call
                for name in sorted(one.call.arguments.keys() & other.case.keys())
            ]
        return self._variations[task.name]
