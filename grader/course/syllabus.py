"""A course's tasks, and the cases that they are tried on. Each is worked out once, when needed."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from grader.authoring import CACHE, Case, Check, Task
from grader.course.code import CourseCode
from grader.course.folder import Course
from grader.errors import CourseError
from grader.sandbox.worker.messages import Call

PUBLIC = None
"""The seed of the cases that students may see. No grading seed can equal it."""
Seed = int | None


@dataclass(frozen=True)
class Signature:
    parameters: tuple[str, ...]
    positional: int
    required: tuple[str, ...]

    @staticmethod
    @lru_cache(maxsize=512)
    def of(function: Callable[..., Any]) -> "Signature":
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
        self.code = CourseCode(course.root / "solutions")
        self._signature = signature
        self._tasks: dict[str, list[Task]] = {}
        self._by_name: dict[str, tuple[str, Task]] = {}

    def tasks(self, exercise: str) -> list[Task]:
        if exercise not in self._tasks:
            path = self.code.path(f"checks.{exercise}")
            tasks = getattr(self.code.module(f"checks.{exercise}"), "TASKS", None)
            if not (isinstance(tasks, list | tuple) and tasks):
                raise CourseError(f"{path}: add TASKS = [Task(...), ...], one for each function.")
            for task in tasks:
                if problem := self._problem(task):
                    raise CourseError(f"{path}: {problem}.")
                self._by_name[task.name] = exercise, task
            self._tasks[exercise] = list(tasks)
        return self._tasks[exercise]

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

    def starter(self, name: str) -> Path:
        return self.course.starter(self.exercise_of(name))

    def cases(self, task: Task, check: Check, seed: Seed) -> list[Case]:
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

    def call(self, name: str, case: Case) -> Call:
        """Calls `name` with the values of `case` that its parameters name."""
        task, signature = self.task(name), self._signature(name)
        cache_from = None
        forward = task.gradient and task.gradient.of
        if isinstance(forward, str) and CACHE in signature.parameters and CACHE not in case:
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
                + (f" One that takes a cache must be called {CACHE}." if forward else "")
            )
        arguments = {p: case[p] for p in signature.parameters if p in case}
        in_order = zip(arguments, signature.parameters[: signature.positional], strict=False)
        cache_at = task.returns.index(CACHE) if CACHE in task.returns else None
        return Call(name, arguments, sum(a == b for a, b in in_order), cache_at, cache_from)

    def bind(self, name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Call:
        named = zip(self._signature(name).parameters, args, strict=False)
        return self.call(name, {**dict(named), **kwargs})

    def _problem(self, task: Any) -> str | None:
        if not isinstance(task, Task):
            return f"TASKS holds {task!r}, which is not a Task"
        if self._by_name.get(task.name, ("", task))[1] is not task:
            return f"two tasks are named {task.name}; functions are found by name, so rename one"
        if not (isinstance(task.points, int | float) and task.points > 0):
            return f"give {task.name} more than 0 points, as in Task(name, points, checks)"
        checks = task.checks if isinstance(task.checks, list | tuple) else ()
        if not (checks and all(isinstance(check, Check) for check in checks)):
            return f"give {task.name} a list of at least one Check"
        if not all(callable(c.case) and Signature.of(c.case).parameters for c in checks):
            return f"each case of {task.name} must be a function that takes `rng`"
        if len({check.name for check in checks}) < len(checks):
            return f"two checks of {task.name} have one name; rename one"
        if any(check.repeat < 1 or check.weight <= 0 for check in checks):
            return f"each check of {task.name} needs a repeat and a weight above 0"
        return None
