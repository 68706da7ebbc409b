"""A course's answer key: what the references and the known mistakes give on each case."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from grader.authoring import Check, Mistake, Task
from grader.course.folder import Course
from grader.course.syllabus import PUBLIC, Seed, Signature, Syllabus
from grader.errors import CourseError
from grader.marking.compare import Comparer
from grader.marking.runners import LocalRunner
from grader.marking.runs import Run, Trial, run_trials
from grader.sandbox.worker.messages import Call
from grader.sandbox.worker.plain import Opaque
from grader.sandbox.worker.steps import NOTEBOOK, Notebook
from grader.submission.files import Submission
from grader.submission.sources import Sources
from grader.values import children


@dataclass(frozen=True)
class MistakeRuns:
    """How one known mistake behaves on the public cases."""

    id: str
    cause: str
    hint: str
    card: str | None
    run: Callable[[int], Run]
    """On the public trial of that number. Most mistakes are ruled out by the first."""


class Key(ABC):
    """A whole course has a `LiveKey`, and a handout a `RecordedKey`."""

    def __init__(self, course: Course) -> None:
        self.syllabus = Syllabus(course, self.signature)
        self._trials: dict[tuple[str, Seed], list[Trial]] = {}
        self._variations: dict[str, list[tuple[str, Trial, Call]]] = {}

    def trials(self, task: Task, seed: Seed) -> list[Trial]:
        if (task.name, seed) not in self._trials:
            checks = (check for check in task.checks if not (check.hidden and seed is PUBLIC))
            found = [trial for check in checks for trial in self._plan(task, check, seed)]
            if found and all(trial.call and trial.expected is None for trial in found):
                raise CourseError(
                    f"{self.syllabus.course.reference(self.syllabus.exercise_of(task.name))}: "
                    f"{task.name} returns nothing. To check what it changes, use a scenario."
                )
            self._trials[task.name, seed] = found
        return self._trials[task.name, seed]

    def _plan(self, task: Task, check: Check, seed: Seed) -> list[Trial]:
        cases = self.syllabus.cases(task, check, seed)
        if check.measure or check.test:
            return [
                Trial(task, check, case, None, None, Comparer(task.tolerance, ())) for case in cases
            ]
        calls = [self.syllabus.call_for(task, check, case) for case in cases]
        expected = self.expected(task, check, calls)
        comparer = Comparer(task.tolerance, expected)
        return [
            Trial(task, check, *row, comparer) for row in zip(cases, calls, expected, strict=True)
        ]

    def variations(self, task: Task) -> list[tuple[str, Trial, Call]]:
        """Public calls in which one argument is taken from another case of the same check."""
        if task.name not in self._variations:
            self._variations[task.name] = [
                (
                    name,
                    one,
                    self.syllabus.call_for(task, one.check, {**one.case, name: other.case[name]}),
                )
                for one, other in itertools.pairwise(self.trials(task, PUBLIC))
                if one.check is other.check and one.call
                for name in sorted(one.call.arguments.keys() & other.case.keys())
            ]
        return self._variations[task.name]

    @property
    @abstractmethod
    def references(self) -> Sources | None:
        """The references as a submission, for a worker of their own to load."""

    @abstractmethod
    def signature(self, name: str) -> Signature: ...

    @abstractmethod
    def expected(self, task: Task, check: Check, calls: list[Call]) -> list[Any]: ...

    @abstractmethod
    def confirm(self, task: Task, trial: Trial) -> None:
        """Raises CourseError if the reference itself fails this measured trial."""

    @abstractmethod
    def known_mistakes(self, task: Task) -> list[MistakeRuns]: ...

    @abstractmethod
    def influential(self, task: Task) -> list[str]:
        """The arguments that move the reference's result in `variations`."""


class LiveKey(Key):
    """Runs the course's private code, when a result is first asked for."""

    def __init__(self, course: Course) -> None:
        super().__init__(course)
        self._declared: dict[str, list[Mistake]] = {}
        self._known: dict[str, list[MistakeRuns]] = {}
        self._influential: dict[str, list[str]] = {}
        self._confirmed: set[int] = set()

    @cached_property
    def references(self) -> Sources:
        others = {file.name: file for file in self.syllabus.code.root.glob("*.py")}
        for exercise in self.syllabus.course.exercises:
            others.pop(f"{exercise}.py", None)
        files = {name: file.read_bytes() for name, file in others.items()}
        return self.syllabus.sources(Submission({**files, **self.model_answer().files}))

    def model_answer(self) -> Submission:
        """The references as a student would hand them in: each in the place of its starter."""
        course = self.syllabus.course
        paths = {
            course.module_name(name).replace(".", "/"): course.reference(name)
            for name in course.exercises
        }
        return Submission(
            {f"{stem}.py": p.read_bytes() for stem, p in paths.items() if p.is_file()}
        )

    def reference(self, name: str, task: str | None = None) -> Any:
        """A name that is no task's is looked for beside the reference of `task`."""
        is_beside = task and (self.syllabus.task(task).has_tests or not self.syllabus.knows(name))
        exercise = self.syllabus.exercise_of(task if task and is_beside else name)
        defined = vars(self.syllabus.code.reference(exercise))
        if name not in defined:
            advice = "" if task in (None, name) else f", or give it to the cases of {task}"
            raise CourseError(
                f"{self.syllabus.course.reference(exercise)}: define {name} here{advice}."
            )
        return defined[name]

    def runner(self, seed: int = 0, /, **replacements: Any) -> LocalRunner:
        """Runs the references, but for those replaced. `seed` is for the global generators."""

        def lookup(name: str, task: str) -> Any:
            if name == NOTEBOOK:
                module = self.syllabus.code.reference(self.syllabus.exercise_of(task))
                return Notebook({**vars(module), **replacements})
            return replacements[name] if name in replacements else self.reference(name, task)

        return LocalRunner(lookup, self.syllabus.code.near_data, seed)

    def signature(self, name: str) -> Signature:
        task, others = (
            self.syllabus.task(name),
            self.syllabus.tasks(self.syllabus.exercise_of(name)),
        )
        is_called = not all(check.test or check.scenario for check in task.checks)
        if task.has_tests and not (is_called or any(_is_forward(name, other) for other in others)):
            return Signature((), 0, (), "answer")  # which spares the judge the reference's import
        return Signature.of(self.reference(name))

    def expected(self, task: Task, check: Check, calls: list[Call]) -> list[Any]:
        with self.syllabus.code.blamed(self.syllabus.checks_file(task.name)):
            outcomes = self.runner().run(calls)
        for outcome in outcomes:
            if outcome.fault:
                raise self._unsound(task, check, outcome.fault.text)
            if check.scenario and not outcome.value:
                raise self._unsound(task, check, "the scenario yields nothing")
            if opaque := _opaque(outcome.value):
                problem = f"{opaque} cannot be compared. Use arrays, a CACHE or a scenario"
                raise self._unsound(task, check, problem)
            if changed := set(outcome.changed) - set(task.may_change):
                raise self._unsound(task, check, f"it changes {min(changed)}; see may_change")
        return [outcome.value for outcome in outcomes]

    def confirm(self, task: Task, trial: Trial) -> None:
        # A test needs the reference as it is at its place, so `verify` proves it in a worker.
        if trial.check.measure and id(trial) not in self._confirmed:
            (run,) = run_trials(self.syllabus, [trial], self.runner())
            if not run.passed:
                raise self._unsound(task, trial.check, run.shortfall())
            self._confirmed.add(id(trial))

    def _unsound(self, task: Task, check: Check, problem: str) -> CourseError:
        reference = self.syllabus.course.reference(self.syllabus.exercise_of(task.name))
        return CourseError(
            f"{reference}: {task.name} fails its own check {check.name!r}: {problem}. "
            f"Fix the reference, or the check in {self.syllabus.checks_file(task.name)}."
        )

    def mistakes_file(self, exercise: str) -> Path:
        return self.syllabus.code.path(f"mistakes.{exercise}")

    def declared_mistakes(self, exercise: str) -> list[Mistake]:
        if exercise not in self._declared and self.mistakes_file(exercise).is_file():
            values = vars(self.syllabus.code.module(f"mistakes.{exercise}")).values()
            groups = (value if isinstance(value, list | tuple) else [value] for value in values)
            found = {id(v): v for group in groups for v in group if isinstance(v, Mistake)}
            self._declared[exercise] = list(found.values())
        return self._declared.get(exercise, [])

    def mistakes(self, task: Task) -> Iterator[tuple[Mistake, Callable[..., Any]]]:
        """Each known mistake with each of its variants."""
        for found in self.declared_mistakes(self.syllabus.exercise_of(task.name)):
            if found.task == task.name:
                for keywords in _combinations(found.variants):
                    yield found, partial(found.code, **keywords) if keywords else found.code

    def known_mistakes(self, task: Task) -> list[MistakeRuns]:
        def runs(code: Callable[..., Any]) -> Callable[[int], Run]:
            trials, runner = self.trials(task, PUBLIC), self.runner(**{task.name: code})
            return cache(lambda number: run_trials(self.syllabus, [trials[number]], runner)[0])

        if task.name not in self._known:
            self._known[task.name] = [
                MistakeRuns(m.id, m.cause, m.hint, m.card, runs(code))
                for m, code in self.mistakes(task)
            ]
        return self._known[task.name]

    def influential(self, task: Task) -> list[str]:
        if task.name not in self._influential:
            moved = self._influential[task.name] = []
            for name, trial, call in self.variations(task):
                if name not in moved:
                    (outcome,) = self.runner().run([call])
                    if not outcome.fault and trial.comparer.differences(
                        outcome.value, trial.expected
                    ):
                        moved.append(name)
        return self._influential[task.name]


def _is_forward(name: str, task: Task) -> bool:
    of = task.gradient and task.gradient.of
    return name in Signature.of(of).parameters if callable(of) else name == of


def _opaque(value: Any) -> Opaque | None:
    inside = (_opaque(part) for _, part in children(value) or ())
    return value if isinstance(value, Opaque) else next(filter(None, inside), None)


def _combinations(variants: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for values in itertools.product(*variants.values()):
        yield dict(zip(variants, values, strict=True))
