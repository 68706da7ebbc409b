"""General causes that take more calls to see: state, another convention, an ignored argument."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, product
from typing import Any

import numpy as np

from grader.authoring import Task
from grader.diagnosis.findings import Finding
from grader.marking.compare import WrongForm, align, same_values
from grader.marking.key import Key
from grader.marking.runners import Runner
from grader.marking.runs import Run
from grader.sandbox.worker.messages import Call, Outcome
from grader.sandbox.worker.plain import is_tensor
from grader.values import as_array, leaves, listing, part_at, replaced

Change = Callable[[dict[str, Any]], dict[str, Any]]
_MAX_LAYOUTS = 72
_LAYOUTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "transposed": lambda a: a.T if a.ndim == 2 else a,
    "transposed, with biases as columns": lambda a: a.T if a.ndim == 2 else a.reshape(-1, 1),
    "as a column": lambda a: a.reshape(-1, 1),
    "as a row": lambda a: a.reshape(1, -1),
}


def kept_state(failed: Run, runner: Runner) -> Finding | None:
    if not failed.trial.call:
        return None
    first, second = runner.run([failed.trial.call] * 2)
    if first.fault or same_values(second.value, first.value, failed.trial.comparer.tolerance):
        return None
    hint = "Look for a global, or a default argument such as `[]`, that each call changes."
    return Finding("state-kept", "the same input gives another result the second time", hint=hint)


def other_convention(task: Task, runs: list[Run], runner: Runner) -> Finding | None:
    failed = [a for a in runs if not a.passed and a.trial.call and a.is_finite]
    if len(failed) < 2 or any(c.cache_from or c.scenario for a in failed for c, _ in a.calls):
        return None
    arguments = failed[0].calls[0][0].arguments
    changes = list(islice(_layouts(task, dict(arguments)), _MAX_LAYOUTS))
    changes.sort(key=lambda change: change[0].id != "samples-as-columns")  # the commonest
    # Nearly all are ruled out by the first case, so that one is tried for all at once.
    outcomes = runner.run([_changed(failed[0], change) for _, change in changes])
    for (finding, change), outcome in zip(changes, outcomes, strict=True):
        if _is_right(failed[0], outcome):
            others = runner.run([_changed(run, change) for run in failed])
            if all(_is_right(*pair) for pair in zip(failed, others, strict=True)):
                return finding
    return None


def _layouts(task: Task, arguments: dict[str, Any]) -> Iterator[tuple[Finding, Change]]:
    options: dict[str, list[str | None]] = {}
    for name, value in arguments.items():
        ranks = {array.ndim for _, array in leaves(value)}
        if 2 in ranks:
            options[name] = [None, *list(_LAYOUTS)[: 1 + (1 in ranks)]]
        elif ranks == {1}:
            options[name] = [None, "as a column", "as a row"]
    choices = sorted(product(*options.values()), key=lambda choice: -choice.count(None))
    for choice in choices[1:]:
        layout = {name: how for name, how in zip(options, choice, strict=True) if how}
        seen = f"it is right when given {listing([f'{n} {how}' for n, how in layout.items()])}"
        if layout.get(task.batch or "", "").startswith("transposed"):
            cause = "your code has one example per column, but here each row is an example"
            finding = Finding("samples-as-columns", seen, cause)
        else:
            finding = Finding(
                "other-layout", seen, "your code expects other shapes than it is given"
            )
        yield (
            replace(finding, hint="The starter's docstring gives each shape."),
            _laid_out(layout),
        )


def _laid_out(layout: dict[str, str]) -> Change:
    def change(arguments: dict[str, Any]) -> dict[str, Any]:
        for where, array in leaves(arguments):
            if where[0] in layout and array.ndim:
                given, turned = part_at(arguments, where), _LAYOUTS[layout[where[0]]](array)
                # It keeps its type, so that labels stay whole.
                typed = given.new_tensor(turned) if is_tensor(given) else turned.astype(given.dtype)
                arguments = replaced(arguments, where, typed)
        return arguments

    return change


def _changed(run: Run, change: Change) -> Call:
    call = run.calls[0][0]
    return replace(call, arguments=change(dict(call.arguments)))


def _is_right(run: Run, outcome: Outcome) -> bool:
    if outcome.fault:
        return False
    trial, value = run.trial, outcome.value
    for difference in trial.comparer.differences(value, trial.expected):
        array = as_array(difference.actual)
        if array is not None and array.ndim == 2:
            is_vector = (
                isinstance(difference, WrongForm) and getattr(difference.expected, "ndim", 0) == 1
            )
            value = replaced(value, difference.where, array.ravel() if is_vector else array.T)
    return not trial.comparer.differences(value, trial.expected)


def ignored_argument(task: Task, runs: list[Run], runner: Runner, key: Key) -> Finding | None:
    before = {id(run.trial): run for run in runs}
    influential, tried, used = key.influential(task), set(), set()
    for name, trial, call in key.variations(task):
        run = before.get(id(trial))
        if run and name in influential and name not in used and not run.fault and run.is_finite:
            (outcome,) = runner.run([call])
            tried.add(name)
            if outcome.fault or not _identical(outcome.value, run.value):
                used.add(name)
    ignored = [
        name
        for name in dict.fromkeys(n for run in runs for n in run.trial.case)
        if name in tried - used
    ]
    if not ignored:
        return None
    seen = f"{listing(ignored)} {'has' if len(ignored) == 1 else 'have'} no effect on the result"
    hint = f"Find where {ignored[0]} belongs in the formula, and check that you use it there."
    return Finding("argument-ignored", seen, hint=hint)


def _identical(one: Any, other: Any) -> bool:
    parts = align(one, other)
    return all(not isinstance(p, WrongForm) and np.array_equal(p.actual, p.expected) for p in parts)
