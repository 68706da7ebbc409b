"""The answer key of a whole course: it runs the references and the known mistakes."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from grader.authoring import Check, Mistake, Recipe, Task
from grader.course.folder import Course
from grader.course.keys.base import Key, Lookalike
from grader.course.keys.replay import excused_checks
from grader.course.syllabus import PUBLIC, Signature
from grader.errors import CourseError
from grader.marking.attempts import Attempt, Trial, attempt
from grader.marking.subjects import Subject, Trusted
from grader.sandbox.worker.messages import Call


class LiveKey(Key):
    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self._private: dict[str, list[Mistake | Recipe]] = {}
        self._lookalikes: dict[str, list[Lookalike]] = {}
        self._influential: dict[str, list[str]] = {}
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
        return Signature.of(self.reference(name))

    def expected(self, task: Task, check: Check, calls: list[Call]) -> list[Any]:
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

    def mistakes_file(self, exercise: str) -> Path:
        return self.syllabus.code.path(f"mistakes.{exercise}")

    def private(self, exercise: str) -> list[Mistake | Recipe]:
        if exercise not in self._private and self.mistakes_file(exercise).is_file():
            values = vars(self.syllabus.code.module(f"mistakes.{exercise}")).values()
            groups = (value if isinstance(value, list | tuple) else [value] for value in values)
            found = {id(v): v for group in groups for v in group if isinstance(v, Mistake | Recipe)}
            self._private[exercise] = list(found.values())
        return self._private.get(exercise, [])

    def lookalikes(self, task: Task) -> list[Lookalike]:
        if task.name not in self._lookalikes:
            self._lookalikes[task.name] = [
                Lookalike(m.id, m.cause, m.hint, m.card, self.behaviour(task, code))
                for m, code in self.mistakes(task)
            ]
        return self._lookalikes[task.name]

    def behaviour(self, task: Task, code: Callable[..., Any]) -> Callable[[int], Attempt]:
        """What `code` does on each public trial, worked out when first asked."""
        trials, subject = self.trials(task, PUBLIC), self.subject(**{task.name: code})
        return cache(lambda number: attempt(self.syllabus, [trials[number]], subject)[0])

    def excused(
        self, task: Task, attempts: list[Attempt], student: Subject, wrong: Collection[str]
    ) -> set[str]:
        return excused_checks(self, task, attempts, student, wrong)

    def helpers(self, task: Task) -> tuple[str, ...]:
        named = {name for recipe in self.recipes(task) for name in self.ingredients(recipe)}
        return tuple(sorted(named - {task.name}))

    def ingredients(self, recipe: Recipe) -> list[str]:
        signature, own = Signature.of(recipe.code), self.signature(recipe.task).parameters
        return [name for name in signature.parameters[signature.positional :] if name not in own]

    def influential(self, task: Task) -> list[str]:
        if task.name not in self._influential:
            moved = self._influential[task.name] = []
            for name, trial, call in self.variations(task):
                if name not in moved:
                    (outcome,) = self.subject().run([call])
                    if not outcome.fault and trial.ruler.faults(outcome.value, trial.expected):
                        moved.append(name)
        return self._influential[task.name]


def _combinations(variants: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for values in itertools.product(*variants.values()):
        yield dict(zip(variants, values, strict=True))
