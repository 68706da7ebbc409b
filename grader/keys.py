"""The answer key: what the reference and the known mistakes return on each case."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from grader.attempts import Attempt, Trial, attempt
from grader.authoring import Check, Mistake, Recipe, Task
from grader.compare import Ruler
from grader.course import Course
from grader.errors import CourseError
from grader.subjects import Trusted
from grader.syllabus import PUBLIC, Seed, Signature, Syllabus
from grader.worker.messages import Call


@dataclass(frozen=True)
class Lookalike:
    """How one known mistake behaves on the public cases."""

    id: str
    cause: str
    hint: str
    card: str | None
    attempts: list[Attempt]


class Key(ABC):
    def __init__(self, course: Course) -> None:
        self.syllabus = Syllabus(course, self.signature)
        self._trials: dict[tuple[str, Seed], list[Trial]] = {}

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
        expected = self.expected(task, check, calls, seed)
        ruler = Ruler(task.tolerance, expected)
        return [Trial(check, *row, ruler) for row in zip(cases, calls, expected, strict=True)]

    @abstractmethod
    def signature(self, name: str) -> Signature: ...

    @abstractmethod
    def expected(self, task: Task, check: Check, calls: list[Call], seed: Seed) -> list[Any]: ...

    @abstractmethod
    def vouch_for(self, task: Task, trial: Trial) -> None:
        """Raises CourseError if a measured case that a student failed is itself at fault."""

    @abstractmethod
    def lookalikes(self, task: Task) -> list[Lookalike]: ...

    @abstractmethod
    def helpers(self, task: Task) -> tuple[str, ...]:
        """The functions that this one may be built on."""

    @abstractmethod
    def influential(self, task: Task) -> list[str]:
        """The arguments that move the reference's result in `variations`."""

    def variations(self, task: Task) -> Iterator[tuple[str, Trial, Call]]:
        """Public calls in which one argument is taken from another case of the same check."""
        trials = [trial for trial in self.trials(task, PUBLIC) if trial.call]
        for one, other in itertools.pairwise(trials):
            if one.check is other.check and one.call:
                for name in one.call.arguments.keys() & other.case.keys():
                    case = {**one.case, name: other.case[name]}
                    yield name, one, self.syllabus.call(task.name, case)


class LiveKey(Key):
    """Works from the course's private code."""

    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self._signatures: dict[str, Signature] = {}
        self._lookalikes: dict[str, list[Lookalike]] = {}
        self._vouched: set[int] = set()

    def reference(self, name: str) -> Callable[..., Any]:
        exercise = self.syllabus.exercise_of(name)
        function = getattr(self.syllabus.code.module(exercise), name, None)
        if not callable(function):
            raise CourseError(f"{self.syllabus.course.reference(exercise)}: define {name} here.")
        return function  # type: ignore[no-any-return]

    def subject(self, **replacements: Callable[..., Any]) -> Trusted:
        """The references, but for some."""
        return Trusted(lambda name: replacements.get(name) or self.reference(name))

    def signature(self, name: str) -> Signature:
        if name not in self._signatures:
            self._signatures[name] = Signature.of(self.reference(name))
        return self._signatures[name]

    def expected(self, task: Task, check: Check, calls: list[Call], seed: Seed) -> list[Any]:
        with self.syllabus.code.blamed(self.syllabus.checks_file(task.name)):
            outcomes = self.subject().run(calls)
        for outcome in outcomes:
            if outcome.fault or outcome.value is None:
                problem = outcome.fault.text if outcome.fault else "it returns nothing"
                raise self._unsound(task, check, problem)
            if changed := set(outcome.changed) - set(task.may_change):
                raise self._unsound(task, check, f"it changes {min(changed)}; see may_change")
        return [outcome.value for outcome in outcomes]

    def vouch_for(self, task: Task, trial: Trial) -> None:
        if trial.call is None and id(trial) not in self._vouched:
            (result,) = attempt(self.syllabus, [trial], self.subject())
            if not result.passed:
                raise self._unsound(task, trial.check, result.shortfall())
            self._vouched.add(id(trial))

    def _unsound(self, task: Task, check: Check, problem: str) -> CourseError:
        reference = self.syllabus.course.reference(self.syllabus.exercise_of(task.name))
        return CourseError(
            f"{reference}: {task.name} fails its own check {check.name!r}: {problem}. "
            f"Fix the reference, or the check in {self.syllabus.checks_file(task.name)}."
        )

    def mistakes(self, task: Task) -> Iterator[tuple[Mistake, Callable[..., Any]]]:
        """Each known mistake with each of its variants."""
        for found in self.private(self.syllabus.exercise_of(task.name)):
            if isinstance(found, Mistake) and found.task == task.name:
                for keywords in _combinations(found.variants):
                    yield found, partial(found.code, **keywords)

    def recipes(self, task: Task) -> list[Recipe]:
        found = self.private(self.syllabus.exercise_of(task.name))
        return [item for item in found if isinstance(item, Recipe) and item.task == task.name]

    def private(self, exercise: str) -> list[Mistake | Recipe]:
        code, name = self.syllabus.code, f"mistakes.{exercise}"
        values = vars(code.module(name)).values() if code.path(name).is_file() else ()
        return [value for value in values if isinstance(value, Mistake | Recipe)]

    def lookalikes(self, task: Task) -> list[Lookalike]:
        if task.name not in self._lookalikes:
            trials = self.trials(task, PUBLIC)
            self._lookalikes[task.name] = [
                Lookalike(m.id, m.cause, m.hint, m.card, attempt(self.syllabus, trials, subject))
                for m, code in self.mistakes(task)
                for subject in [self.subject(**{task.name: code})]
            ]
        return self._lookalikes[task.name]

    def helpers(self, task: Task) -> tuple[str, ...]:
        named = {name for recipe in self.recipes(task) for name in self.ingredients(recipe)}
        return tuple(sorted(named - {task.name}))

    def ingredients(self, recipe: Recipe) -> list[str]:
        signature, own = Signature.of(recipe.code), self.signature(recipe.task).parameters
        return [name for name in signature.parameters[signature.positional :] if name not in own]

    def influential(self, task: Task) -> list[str]:
        moved: set[str] = set()
        for name, trial, call in self.variations(task):
            if name not in moved:
                (outcome,) = self.subject().run([call])
                if not outcome.fault and trial.ruler.faults(outcome.value, trial.expected):
                    moved.add(name)
        return sorted(moved)


def _combinations(variants: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for values in itertools.product(*variants.values()):
        yield dict(zip(variants, values, strict=True))
