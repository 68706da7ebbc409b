"""Writes down what a `RecordedKey` reads."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from grader.authoring import Recipe, Task
from grader.course.folder import RECORDED, Course
from grader.course.keys.live import LiveKey
from grader.course.keys.recorded import FORMAT
from grader.course.syllabus import PUBLIC
from grader.marking.attempts import Attempt, attempt
from grader.sandbox.worker.plain import encode, to_plain


def recorded_files(course: Course, exercise: str) -> dict[Path, bytes]:
    """One file for each function, by its path in the course."""
    key = LiveKey(course)
    return {
        RECORDED / f"{task.name}.key": zlib.compress(encode(_record(key, task)))
        for task in key.syllabus.tasks(exercise)
    }


def _record(key: LiveKey, task: Task) -> dict[str, Any]:
    trials = key.trials(task, PUBLIC)
    checks: dict[str, tuple[list[Any], list[Any]]] = {}
    for trial in trials:
        key.vouch_for(task, trial)
        if trial.call:
            arguments, expected = checks.setdefault(trial.check.name, ([], []))
            arguments.append(to_plain(trial.call.arguments))
            expected.append(trial.expected)

    def rows(behaviour: Callable[[int], Attempt]) -> list[Any]:
        return [_row(behaviour(number)) for number in range(len(trials))]

    return {
        "format": FORMAT,
        "numpy": np.__version__,
        "signature": astuple(key.signature(task.name)),
        "checks": checks,
        "mistakes": [
            (m.id, m.cause, m.hint, m.card, rows(m.attempt)) for m in key.lookalikes(task)
        ],
        "helpers": key.helpers(task),
        "knock_on": [
            (name, rows(key.behaviour(task, code))) for name, code in _knock_on(key, task)
        ],
        "influential": key.influential(task),
    }


def _knock_on(key: LiveKey, task: Task) -> Iterator[tuple[str, Callable[..., Any]]]:
    """Each recipe with one helper that makes a known mistake."""
    covered: set[str] = set()
    for recipe in key.recipes(task):
        right = {name: key.reference(name) for name in key.ingredients(recipe)}
        for helper in sorted(_helpers_called(key, task, recipe) - covered):
            for _, code in key.mistakes(key.syllabus.task(helper)):
                yield helper, partial(recipe.code, **{**right, helper: code})
            # Measures are slow, and too coarse to tell one recipe from the next.
            if all(check.measure for check in task.checks):
                covered.add(helper)


def _helpers_called(key: LiveKey, task: Task, recipe: Recipe) -> set[str]:
    called = set()

    def noted(name: str, /, *args: Any, **kwargs: Any) -> Any:
        called.add(name)
        return key.reference(name)(*args, **kwargs)

    helpers = {name: partial(noted, name) for name in key.ingredients(recipe)}
    subject = key.subject(**{task.name: partial(recipe.code, **helpers)})
    attempt(key.syllabus, key.trials(task, PUBLIC), subject)
    return called - {task.name}


def _row(attempt: Attempt) -> tuple[Any, ...]:
    measures = [to_plain(astuple(measure)) for measure in attempt.measures]
    value = attempt.value if attempt.trial.call else None
    fault = attempt.fault and attempt.fault.text
    return value, fault, measures, attempt.passed, sorted(attempt.changed)
