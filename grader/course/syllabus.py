"""A course's tasks, and the cases that they are tried on. Each is worked out once, when needed."""

import hashlib
import inspect
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from grader.authoring import CACHE, Case, Check, Task
from grader.course.code import CourseCode
from grader.course.folder import Course
from grader.errors import CourseError
from grader.sandbox.worker.messages import OWN, Call
from grader.submission.files import Submission
from grader.submission.locked import with_locked_cells
from grader.submission.program import Program
from grader.submission.sources import Sources

PUBLIC = None
"""The seed of the cases that students may see. No grading seed can equal it."""
Seed = int | None
NAMES = "notebook"
"""The parameter of a test that gets all of the student's global names, as attributes."""


@dataclass(frozen=True)
class Signature:
    parameters: tuple[str, ...]
    positional: int
    required: tuple[str, ...]
    kind: str = "function"
    """Or "class", or "variable"."""

    @staticmethod
    def of(definition: Any) -> "Signature":
        if inspect.isclass(definition) or not callable(definition):
            return Signature((), 0, (), "class" if callable(definition) else "variable")
        return Signature._of_function(definition)

    @staticmethod
    @lru_cache(maxsize=512)
    def _of_function(function: Callable[..., Any]) -> "Signature":
        found = inspect.signature(function).parameters.values()
        named = [p for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        return Signature(
            tuple(p.name for p in named),
            sum(p.kind != p.KEYWORD_ONLY for p in named),
            tuple(p.name for p in named if p.default is p.empty),
        )


class Syllabus:
    """The public side of a course: all that `solutions/checks/` says."""

    def __init__(self, course: Course, signature: Callable[[str], Signature]) -> None:
        self.course = course
        self.code = CourseCode(course)
        self.signature = cache(signature)
        self._tasks: dict[str, list[Task]] = {}
        self._by_name: dict[str, tuple[str, Task]] = {}
        self._starters = {name: course.starter(name) for name in course.exercises}
        self._companions: dict[str, tuple[str, ...]] = {}
        self._checks_text = cache(self._read_checks)

    def tasks(self, exercise: str) -> list[Task]:
        if exercise not in self._tasks:
            path = self.code.path(f"checks.{exercise}")
            tasks = getattr(self.code.module(f"checks.{exercise}"), "TASKS", None)
            is_by_hand = exercise in self.course.settings.get("questions", ())
            if not (isinstance(tasks, list | tuple) and (tasks or is_by_hand)):
                raise CourseError(f"{path}: add TASKS = [Task(...), ...], one for each task.")
            hidden, found = self._hidden_checks(exercise), dict[str, tuple[str, Task]]()
            for task in tasks:
                if isinstance(task, Task) and isinstance(task.checks, list | tuple):
                    task = replace(task, checks=[*task.checks, *hidden.pop(task.name, ())])
                if problem := self._problem(task, self._by_name | found):
                    raise CourseError(f"{path}: {problem}.")
                found[task.name] = exercise, task
            if hidden:
                path = self.code.path(f"hidden.{exercise}")
                raise CourseError(f"{path}: {min(hidden)!r} is not a task of this exercise.")
            self._by_name |= found
            self._tasks[exercise] = [task for _, task in found.values()]
        return self._tasks[exercise]

    def has_hidden_checks(self, exercises: Iterable[str]) -> bool:
        return any(check.hidden for e in exercises for t in self.tasks(e) for check in t.checks)

    def _hidden_checks(self, exercise: str) -> dict[str, list[Check]]:
        path = self.code.path(f"hidden.{exercise}")
        if not path.is_file():
            return {}
        table = getattr(self.code.module(f"hidden.{exercise}"), "CHECKS", None)
        try:
            found = {name: list(map(replace, checks)) for name, checks in table.items()}  # type: ignore[union-attr]
        except (AttributeError, TypeError):
            raise CourseError(f'{path}: add CHECKS = {{"task": [Check(...), ...]}}.') from None
        for check in (check for checks in found.values() for check in checks):
            object.__setattr__(check, "hidden", True)
        return found

    def all_tasks(self) -> list[Task]:
        return [task for exercise in self.course.exercises for task in self.tasks(exercise)]

    def knows(self, name: str) -> bool:
        return name in self._by_name or any(task.name == name for task in self.all_tasks())

    def exercise_of(self, name: str) -> str:
        if not self.knows(name):
            raise CourseError(
                f"{self.code.root}: a Gradient uses {name!r}, which is no Task's name."
            )
        return self._by_name[name][0]

    def task(self, name: str) -> Task:
        self.exercise_of(name)
        return self._by_name[name][1]

    def checks_file(self, name: str) -> Path:
        return self.code.path(f"checks.{self.exercise_of(name)}")

    def starter(self, name: str) -> Path | None:
        """None for a name that is no task's."""
        return self._starters[self.exercise_of(name)] if self.knows(name) else None

    def sources(self, submission: Submission) -> Sources:
        exercises = {starter: name for name, starter in self._starters.items()}
        submission = with_locked_cells(
            submission, exercises, lambda s: any(t.has_tests for t in self.tasks(exercises[s]))
        )
        return Sources(submission, self.course.support, self.course.starters.values())

    def program(self, sources: Sources, names: Iterable[str]) -> Program:
        seeding = self.course.settings.get("before_each_cell", {})
        return Program(
            sources, names, self.starter, self.companions, self.places, seeding, self._tests_text
        )

    def _tests_text(self, name: str) -> str:
        has_tests = self.knows(name) and self.task(name).has_tests
        return self._checks_text(self.exercise_of(name)) if has_tests else ""

    def _read_checks(self, exercise: str) -> str:
        files = self.code.path(f"checks.{exercise}"), self.code.path(f"hidden.{exercise}")
        return "".join(file.read_text("utf-8-sig") for file in files if file.is_file())

    def companions(self, name: str) -> tuple[str, ...]:
        """The other definitions that a task's checks use: a forward pass, or a scenario's names."""
        if name not in self._companions:
            task, found = self.task(name), [self.forward_pass(name) or name]
            for check in task.checks:
                if check.scenario:
                    found += self.call_for(
                        task, check, self.cases(task, check, PUBLIC)[0]
                    ).definitions
            found += [tested for names in self.places(name).values() for tested in names]
            self._companions[name] = tuple(dict.fromkeys(n for n in found if n not in (name, OWN)))
        return self._companions[name]

    def places(self, name: str) -> dict[str, tuple[str, ...]]:
        """The places of a task's tests, each with the student's names that are tested there."""
        found: dict[str, tuple[str, ...]] = {}
        for check in self.task(name).checks:
            if check.test:
                wanted = Signature.of(check.test).required
                if NAMES in wanted:  # then it may use any name that it spells
                    wanted += check.test.__code__.co_names
                names = (*found.get(check.at, ()), *wanted)
                found[check.at] = tuple(dict.fromkeys(n for n in names if n != NAMES))
        return found

    def forward_pass(self, name: str) -> str | None:
        """The task whose CACHE this one takes."""
        gradient = self.task(name).gradient
        forward = gradient.of if gradient and isinstance(gradient.of, str) else None
        return forward if forward and CACHE in self.signature(name).parameters else None

    def cases(self, task: Task, check: Check, seed: Seed) -> list[Case]:
        if not check.case:
            return [{}]
        cases = []
        for number in range(check.repeat):
            # Hashed, so that a generator that reaches a worker says nothing of other cases.
            digest = hashlib.sha256(repr((seed, task.name, check.name, number)).encode()).digest()
            with self.code.blamed(self.checks_file(task.name)):
                case = check.case(np.random.default_rng(int.from_bytes(digest)))
                if not isinstance(case, Mapping):
                    raise TypeError(f"the case of {check.name!r} must be a dict of arguments")
            cases.append(case)
        return cases

    def call_for(self, task: Task, check: Check, case: Case) -> Call:
        if not check.scenario:
            return self.call(task.name, case)
        signature = Signature.of(check.scenario)
        values = {name: case[name] for name in signature.parameters if name in case}
        definitions = tuple(name for name in signature.required if name not in case)
        return Call(task.name, values, 0, scenario=check.scenario, definitions=definitions)

    def call(self, name: str, case: Case) -> Call:
        """Calls `name` with the values of `case` that its parameters name."""
        task, signature = self.task(name), self.signature(name)
        if signature.kind == "class":
            raise CourseError(f"{self.checks_file(name)}: give each check of {name} a `scenario`.")
        if signature.kind == "variable":
            return Call(name, {}, None)
        cache_from = None
        if (forward := self.forward_pass(name)) and CACHE not in case:
            cache_from, case = self.call(forward, case), {**case, CACHE: None}
            if cache_from.cache_at is None:
                raise CourseError(
                    f'{self.checks_file(name)}: give {forward} returns=("out", CACHE), '
                    f"since {name} takes its cache."
                )
        if missing := [p for p in signature.required if p not in case]:
            raise CourseError(
                f"{self.checks_file(name)}: a case for {name} has no {missing[0]!r}. "
                f"Name its values as the reference's parameters: {', '.join(signature.parameters)}."
                + (f" One that takes a cache must be called {CACHE}." if task.gradient else "")
            )
        arguments = {p: case[p] for p in signature.parameters if p in case}
        in_order = zip(arguments, signature.parameters[: signature.positional], strict=False)
        cache_at = task.returns.index(CACHE) if CACHE in task.returns else None
        return Call(name, arguments, sum(a == b for a, b in in_order), cache_at, cache_from)

    def bind(self, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Call:
        named = zip(self.signature(name).parameters, args, strict=False)
        return self.call(name, {**dict(named), **kwargs})

    def _problem(self, task: Any, others: Container[str]) -> str | None:
        if not isinstance(task, Task):
            return f"TASKS holds {task!r}, which is not a Task"
        if task.name in others:
            return f"two tasks are named {task.name}; they are found by name, so rename one"
        checks = task.checks
        if not (isinstance(checks, list) and all(isinstance(check, Check) for check in checks)):
            return f"give {task.name} a list of Checks"
        # A test may be there for its feedback alone.
        may_be_free = task.has_tests or (self.course.is_handout and not checks)
        points = task.points if isinstance(task.points, int | float) else -1
        if not (points > 0 or (may_be_free and points == 0)):
            return f"give {task.name} more than 0 points, as in Task(name, points, checks)"
        if not (checks or self.course.is_handout):  # there, all may be hidden
            return f"give {task.name} at least one Check"
        if isinstance(task.forbidden, str):
            return f'make `forbidden` of {task.name} a list, as in ["{task.forbidden}"]'
        if not all(callable(c.scenario) for c in checks if c.scenario):
            return f"each scenario of {task.name} must be a function that yields pairs"
        if not all(Signature.of(c.case).parameters for c in checks if c.case is not None):
            return f"each case of {task.name} must be a function that takes `rng`"
        if len({check.name for check in checks}) < len(checks):
            return f"two checks of {task.name} have one name; rename one"
        if any(
            check.repeat < 1 or check.weight < 0 or not (check.weight or task.has_tests)
            for check in checks
        ):
            return f"each check of {task.name} needs a repeat and a weight above 0"
        wholes = {"", *(check.name for check in checks if not check.part_of)}
        if stray := [check.part_of for check in checks if check.part_of not in wholes]:
            return f"{task.name} has no check {stray[0]!r} for another to be `part_of`"
        return None
