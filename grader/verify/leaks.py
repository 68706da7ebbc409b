"""The checks, which go to students, hold no solution."""

import gc
import inspect
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any

import numpy as np

from grader.authoring import Task
from grader.course.code import PREFIX
from grader.course.syllabus import PUBLIC
from grader.errors import CourseError
from grader.marking.key import LiveKey
from grader.marking.runs import Run, Trial, run_trials
from grader.values import leaves

Function = Callable[..., Any]


def leak_problems(key: LiveKey, exercise: str) -> Iterator[str]:
    for task in key.syllabus.tasks(exercise):
        yield from _leaks(key, task)


def _leaks(key: LiveKey, task: Task) -> Iterator[str]:
    if task.has_tests:  # students could read them before, with all that they work out
        return
    with warnings.catch_warnings(action="ignore"):  # functions get arguments not meant for them
        found = dict.fromkeys(_computing(key, task), "works out the result of")
        found |= {function.__code__: "passes as" for function in _passing(key, task)}
    for code, does in found.items():
        path = key.syllabus.code.path(code.co_filename.removeprefix(PREFIX))
        yield (
            f"{path}, line {code.co_firstlineno}: {code.co_name} {does} {task.name}, and students "
            "get this file. Compare with the reference, or measure a property of the result."
        )


def _tried(key: LiveKey, task: Task, trial: Trial, function: Function) -> Run:
    return run_trials(key.syllabus, [trial], key.runner(**{task.name: function}))[0]


def _is_public(code: CodeType) -> bool:
    return code.co_filename.startswith(f"{PREFIX}checks.")


def _passing(key: LiveKey, task: Task) -> Iterator[Function]:
    """The functions that earn half of the points or more, as one easy check proves nothing."""
    trials, names = key.trials(task, PUBLIC), key.signature(task.name).parameters
    checks = [check for check in task.checks if not check.hidden]
    for function in _public_functions(key) if checks and names else ():
        spare = sum(check.weight for check in checks) / 2
        if not (answer := _as_answer(function, names)):
            continue
        for check in checks:
            if not all(_tried(key, task, t, answer).passed for t in trials if t.check is check):
                spare -= check.weight
            if spare < 0:
                break
        if spare >= 0 and not _is_input(key, task, function):
            yield function


def _public_functions(key: LiveKey) -> list[Function]:
    """From every file, used or not: the functions at its top level and in its classes."""
    code, values = key.syllabus.code, list[Any]()
    for path in sorted((code.root / "checks").rglob("*.py")):
        with suppress(CourseError):  # it is reported if a check needs the file
            name = ".".join(path.relative_to(code.root).with_suffix("").parts)
            values += vars(code.module(name)).values()
    values += [member for v in values if inspect.isclass(v) for member in vars(v).values()]
    values = [inspect.unwrap(v.pyfunc if isinstance(v, np.vectorize) else v) for v in values]
    return list(
        dict.fromkeys(v for v in values if inspect.isfunction(v) and _is_public(v.__code__))
    )


def _as_answer(function: Function, names: tuple[str, ...]) -> Function | None:
    """Hands it a task's arguments by name if it has those names, and otherwise in order."""
    signature = inspect.signature(function)
    with suppress(TypeError):
        signature.bind(**dict.fromkeys(names))
        return lambda *args, **named: function(**dict(zip(names, args, strict=False)), **named)
    with suppress(TypeError):
        signature.bind(*names)
        return lambda *args, **named: function(*args, *named.values())
    return None


def _is_input(key: LiveKey, task: Task, function: Function) -> bool:
    """A function that another task takes as an argument is part of that question, like a number."""
    others = (other for other in key.syllabus.all_tasks() if other is not task)
    return any(
        trial.case.get(name) is function
        for other in others
        for trial in key.trials(other, PUBLIC)
        for name in key.signature(other.name).parameters
    )


def _computing(key: LiveKey, task: Task) -> Iterator[CodeType]:
    """The functions that, while the reference is measured, arrive at its result by themselves."""
    reference = key.reference(task.name)
    for trial in (
        {t.check.name: t for t in key.trials(task, PUBLIC) if t.check.measure}.values()
        if key.signature(task.name).kind == "function"
        else ()
    ):
        results = [_numbers(out.value) for _, out in _tried(key, task, trial, reference).calls]
        # Whole numbers, such as counts and indices, agree by chance.
        watch = _Watch(reference, [result for result in results if (result % 1).any()])
        profiler = sys.getprofile()
        sys.setprofile(watch.see)
        try:
            _tried(key, task, trial, watch.answer)
        finally:
            sys.setprofile(profiler)
        yield from watch.found


class _Watch:
    """Finds calls that return one of `results`, though they neither got it nor asked for it."""

    def __init__(self, reference: Function, results: list[np.ndarray]) -> None:
        self._reference, self._results = reference, results
        self._arguments: dict[FrameType, list[Any]] = {}
        self.found: list[CodeType] = []

    def answer(self, *args: Any, **named: Any) -> Any:
        self._arguments.clear()  # every call under way is asking for it
        sys.setprofile(None)
        try:
            return self._reference(*args, **named)
        finally:
            sys.setprofile(self.see)

    def see(self, frame: FrameType, event: str, value: Any) -> None:
        if event == "call" and _is_public(frame.f_code):
            self._arguments[frame] = list(frame.f_locals.values())
        elif event == "return" and (arguments := self._arguments.pop(frame, None)) is not None:
            numbers = _numbers(value)
            alike = (r.size == numbers.size and np.allclose(r, numbers) for r in self._results)
            if any(alike) and not _may_hold(arguments, numbers):
                self.found.append(frame.f_code)


def _numbers(value: Any) -> np.ndarray:
    return np.concatenate([np.empty(0), *(array.ravel() for _, array in leaves(value))])


def _may_hold(arguments: list[Any], numbers: np.ndarray) -> bool:
    """Looks a few references deep, into containers, objects and closures."""
    held, level = [], arguments
    for _ in range(6):
        if any(isinstance(value, Iterator) for value in level):
            return True  # what it held is gone
        held += [value for value in level if isinstance(value, np.ndarray | float | int)]
        level = [part for value in level for part in _parts(value)]
    return bool(np.isin(numbers.round(6), _numbers(held).round(6)).all())


def _parts(value: Any) -> list[Any]:
    if inspect.isfunction(value):
        cells = value.__closure__ if _is_public(value.__code__) else None
        return [part for cell in cells or () for part in gc.get_referents(cell)]
    if isinstance(value, list | tuple):
        return list(value)
    return list((value if isinstance(value, dict) else getattr(value, "__dict__", {})).values())
