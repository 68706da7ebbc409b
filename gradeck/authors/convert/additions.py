"""Finds what a course can have that its master lacks: secret cases, and gradients.

A secret case must not cost a right answer points. So a call becomes one only if its test pins the
result down, which is found out by running the test on results that are a little wrong.
"""

import inspect
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gradeck.authors.convert.master import Step, Test
from gradeck.authors.convert.running import Run
from gradeck.testing import like
from grader.authoring import CACHE, Gradient, Tolerance
from grader.marking.compare import is_finite, same_values
from grader.marking.runners import CallFailed
from grader.marking.tests import limited
from grader.sandbox.worker.calling import seed_globals
from grader.sandbox.worker.plain import to_plain
from grader.values import Where, children, leaves, part_at, replaced

_ERRORS = {1e-6: Tolerance(), 1e-4: Tolerance(1e-3, 1e-3), 1e-2: Tolerance(0.05, 0.05)}
"""For the smallest relative error that a test notices, a tolerance that is looser than its own."""
_MAX_SECONDS, _MAX_ENTRIES, _MAX_CALLS, _DRAWS = 0.3, 50_000, 4, 30


@dataclass(frozen=True)
class _Call:
    name: str
    arguments: dict[str, Any]
    result: Any
    forward: "_Call | None"
    """The call whose cache it was given."""


@dataclass
class Secret:
    """Cases like one call of a test."""

    test: Test
    function: str
    values: dict[str, Any]
    is_hidden: bool
    tolerance: Tolerance
    cache_at: int | None
    """Which part of the result is each student's own business."""
    parts: int
    is_positional: bool
    """Whether the values are the first parameters, which students may then rename."""
    counts: bool = True
    """False where the test only holds the student's results against each other."""
    gradient: Gradient | None = None
    """Its `of` is a function's name."""
    forward_arguments: tuple[str, ...] = ()
    """The values that `of` takes, if its parameters have other names."""
    forward_returns: tuple[int, int] | None = None
    """The number of parts of the forward pass's result, and which of them is this one's cache."""


class Additions:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.secrets: list[Secret] = []

    def look_at(self, test: Test) -> None:
        """Call this where the test belongs, while the master runs."""
        run, whole = self._run, self._run.master.steps_of(test)
        at = run.master.steps.index(whole[0]) if whole else 0
        answers = [s for s in run.master.steps[:at] if s.is_solution and s.statement.is_definition]
        functions = {
            n: run.names[n] for s in answers for n in s.sets if inspect.isfunction(run.names.get(n))
        }
        reads = {name for step in whole for name in step.reads}
        reads |= {n for step in run.needs(reads, at) if not step.is_solution for n in step.reads}
        if not (test.whole or test).points or reads.isdisjoint(functions):
            return
        # The arguments may hold the answer to another question, which students must not get.
        solved = (step.statement for step in run.needs(reads, at) if step.is_solution)
        tells = not all(statement.is_definition or statement.is_import for statement in solved)
        done = set[str]()
        for steps, is_hidden in ((test.visible, False), (whole, test.is_hidden)):
            replay = _Replay(run, test, steps or [], functions, reads)
            for number, call in replay.candidates():
                if call.name not in done and (secret := self._secret(replay, number, call)):
                    done.add(call.name)
                    self.secrets.append(replace(secret, is_hidden=is_hidden or tells))

    def _secret(self, replay: "_Replay", number: int, call: _Call) -> Secret | None:
        with suppress(Exception), replay.undone():  # the reference may refuse any new case
            values = (
                {**call.forward.arguments, **call.arguments} if call.forward else call.arguments
            )
            values = {name: v for name, v in values.items() if not (call.forward and name == CACHE)}
            cache_at = replay.cache_at(call)
            compute = replay.computation(call)
            compared = lambda case: _without(compute(case), cache_at)  # noqa: E731
            if not (_is_literal(values) and _is_well_behaved(compared, values)):
                return None
            places = [where for where, _ in leaves(_without(call.result, cache_at))]
            if not (tolerance := replay.tolerance(number, places)):
                return None
            parts = len(call.result) if cache_at is not None else 0
            first = list(inspect.signature(replay.functions[call.name]).parameters)[: len(values)]
            secret = Secret(
                replay.test,
                call.name,
                values,
                False,
                tolerance,
                cache_at,
                parts,
                first == list(values),
            )
            _find_gradient(secret, call, compute, replay)
            secret.counts = not replay.is_relative(number)
            return secret if secret.gradient or (secret.counts and not call.forward) else None
        return None


class _Replay:
    """Runs a test again and again, with one result of the reference changed."""

    def __init__(
        self, run: Run, test: Test, steps: list[Step], functions: dict[str, Any], reads: set[str]
    ) -> None:
        self._run, self._steps, self._reads = run, steps, reads
        self.test, self.functions, self._calls = test, functions, list[_Call]()
        self._used, started = set[str](), time.process_time()
        self._outcome = self._play() if steps else None
        self.calls, self._is_quick = self._calls, time.process_time() - started < _MAX_SECONDS

    def candidates(self) -> Iterator[tuple[int, _Call]]:
        counts = dict.fromkeys(self.functions, 0)
        for number, call in enumerate(self.calls if self._outcome and self._is_quick else ()):
            arrays = [a for a in call.arguments.values() if _is_floats(a)]
            # An input beside what was computed from it: new values of the two would not fit.
            is_tied = not call.forward and any(
                _shares(arrays, other.result) and _shares(arrays, other.arguments)
                for other in self.calls[max(number - 20, 0) : number]
                if other.name != call.name
            )
            if arrays and not is_tied and counts[call.name] < _MAX_CALLS:
                counts[call.name] += 1
                yield number, call

    def undone(self) -> Any:
        return self._run.undone(self._reads)

    def _play(
        self, change: Callable[[Any], Any] | None = None, at: int | str | None = None
    ) -> str | None:
        """What the test shows, or None if it fails.

        `change` gets the result of each of the test's calls, or that of the call with the number
        `at`, or all those of the function with the name `at`, whoever calls it.
        """
        calls, depth = list[_Call](), 0

        def watched(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
            def call(*args: Any, **kwargs: Any) -> Any:
                nonlocal depth
                self._used.add(name)
                if depth:
                    result = function(*args, **kwargs)
                    return change(result) if change and name == at else result
                given = inspect.signature(function).bind(*args, **kwargs).arguments
                caches = (
                    c
                    for c in calls
                    if any(part is given.get(CACHE, calls) for _, part in children(c.result) or ())
                )
                forward, depth = next(caches, None), 1
                try:
                    before, result = deepcopy(dict(given)), function(*args, **kwargs)
                finally:
                    depth = 0
                calls.append(_Call(name, before, result, forward))
                return change(result) if change and at in (None, name, len(calls) - 1) else result

            return call

        last = None
        with self.undone(), suppress(CallFailed):
            self._run.names.update({n: watched(n, f) for n, f in self.functions.items()})
            with limited(3 * _MAX_SECONDS) if change else nullcontext():  # it may not converge now
                last = self._run.rehearse(self._steps)
        self._calls = calls
        is_compared = self.test.output is not None or self.test.may_give_points
        if last is None or not is_compared:
            return "passed" if last else None
        return f"{last.printed if self.test.output is not None else ''} {last.value!r}"

    def tolerance(self, number: int, places: list[Where]) -> Tolerance | None:
        """None if the test lets another result pass, as one that checks only a shape does."""

        def notices(where: Where, change: Callable[[np.ndarray], Any]) -> bool:
            def changed(result: Any) -> Any:
                old = np.asarray(part_at(result, where))
                return replaced(result, where, change(old)[()])

            old = np.asarray(part_at(self.calls[number].result, where))
            return np.array_equal(change(old), old) or self._play(changed, number) != self._outcome

        reversals = (np.negative, np.flip, lambda x: np.roll(x, 1))
        if not 0 < len(places) <= 12 or not all(notices(w, c) for w in places for c in reversals):
            return None
        for error, tolerance in _ERRORS.items():
            if all(notices(w, partial(_scaled, e)) for w in places for e in (error, -error)):
                return tolerance
        return None

    def is_relative(self, number: int) -> bool:
        """Whether the test passes with another result, if all functions or one are scaled."""

        def scaled(factor: int, result: Any) -> Any:
            for where, array in leaves(result):
                result = replaced(result, where, factor * array[()])
            return result

        call = self.calls[number]
        return any(
            self._play(partial(scaled, factor), at) == self._outcome
            and (
                at in (None, call.name)
                or not same_values(self._calls[number].result, call.result, Tolerance())
            )
            for at in (None, *self._used)
            for factor in (2, -1)
        )

    def cache_at(self, call: _Call) -> int | None:
        parts: tuple[Any, ...] = call.result if type(call.result) is tuple else ()
        taken = [other.arguments[CACHE] for other in self.calls if other.forward is call]
        for index, part in reversed(list(enumerate(parts))):
            if children(part) is not None or any(
                same_values(to_plain(part), to_plain(t), Tolerance()) for t in taken
            ):
                return int(index)
        return None

    def computation(self, call: _Call) -> Callable[[dict[str, Any]], Any]:
        """From a case to the reference's result. It raises if the reference changes the case."""

        def compute(case: dict[str, Any]) -> Any:
            given = deepcopy({name: case[name] for name in call.arguments if name in case})
            copy, cache = deepcopy(given), {}
            if call.forward:
                cache = {CACHE: self.computation(call.forward)(case)[self.cache_at(call.forward)]}
            result = self.functions[call.name](**given, **cache)
            if not same_values(given, copy, Tolerance(0, 0, 0)):
                raise ValueError("it changes its arguments")
            return result

        return compute


def _is_floats(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype.kind == "f" and value.ndim > 0


def _shares(arrays: list[np.ndarray], value: Any) -> bool:
    return any(np.array_equal(array, part) for array in arrays for _, part in leaves(value))


def _without(result: Any, cache_at: int | None) -> Any:
    return result if cache_at is None else replaced(result, (cache_at,), None)


def _is_literal(value: Any) -> bool:
    if type(value) in (dict, list, tuple):
        return len(value) <= 30 and all(_is_literal(part) for _, part in children(value) or ())
    if type(value) is np.ndarray or isinstance(value, np.generic | float):
        array = np.asarray(value)
        return array.dtype.kind in "bif" and 0 < array.size <= _MAX_ENTRIES and is_finite(array)
    return value is None or type(value) in (bool, int, str)


def _is_well_behaved(compute: Callable[[dict[str, Any]], Any], values: dict[str, Any]) -> bool:
    """On new cases its results are finite, new, not random, and not swayed by round-off."""
    strict, original = Tolerance(1e-5, 1e-6), compute(values)
    shapes = [(where, array.shape) for where, array in leaves(original)]
    is_plain = all(
        type(part_at(original, where)).__module__ in ("builtins", "numpy") for where, _ in shapes
    )
    moved, started = set[str](), time.process_time()
    for seed in range(_DRAWS if is_plain else 0):
        case = like(np.random.default_rng(seed), **values)
        new = [n for n in case if _is_floats(case[n]) and not np.array_equal(case[n], values[n])]
        result = compute(case)
        seed_globals(seed)
        rounded = {name: case[name].astype("f4").astype(case[name].dtype) for name in new}
        if not (new and is_finite(result) and same_values(compute(case | rounded), result, strict)):
            return False
        if time.process_time() - started > _DRAWS * _MAX_SECONDS / 3:
            return False
        # An array that the reference ignores may be one that other right answers rely on.
        moved |= {
            n
            for n in new
            if n not in moved and not same_values(compute(values | {n: case[n]}), original, strict)
        }
    return is_plain and moved == set(new)


def _find_gradient(
    secret: Secret, call: _Call, compute: Callable[[dict[str, Any]], Any], replay: _Replay
) -> None:
    """Tries each other function as the forward pass, and each spare array as the upstream."""
    case = like(np.random.default_rng(0), **secret.values)
    claimed = compute(case)
    parts = list(claimed) if type(claimed) is tuple else [claimed]
    arrays = [name for name in case if _is_floats(case[name])]
    forwards = [call.forward.name] if call.forward else replay.functions.keys() - {call.name}
    for name, upstream in itertools.product(sorted(forwards), [None, *arrays]):
        with suppress(Exception):
            wanted = inspect.signature(replay.functions[name]).parameters
            required = [p for p in wanted if wanted[p].default is inspect.Parameter.empty]
            spare = [n for n in case if n != upstream]
            by_name = set(required) <= set(spare)
            used = [n for n in wanted if n in spare] if by_name else spare[: len(required)]
            cache_at = replay.cache_at(call.forward) if call.forward else None

            passed = dict(zip(used if by_name else required, used, strict=True))
            surface = partial(_surface, replay.functions[name], passed, cache_at, upstream)
            wrt = [next(n for n in used if _is_slope(surface, case, n, part)) for part in parts]
            secret.gradient = Gradient(
                name, tuple(wrt) if type(claimed) is tuple else wrt[0], upstream
            )
            secret.forward_arguments = () if by_name else tuple(used)
            if call.forward and cache_at is not None:
                secret.forward_returns = len(call.forward.result), cache_at
            return


def _surface(
    forward: Callable[..., Any],
    passed: dict[str, str],
    cache_at: int | None,
    upstream: str | None,
    case: dict[str, Any],
) -> float:
    out = forward(**deepcopy({parameter: case[name] for parameter, name in passed.items()}))
    out = out if cache_at is None else out[1 - cache_at]
    return float(np.sum(np.asarray(out) * (case[upstream] if upstream else 1)))


def _scaled(error: float, x: np.ndarray) -> Any:
    return x * (1 + error) if x.any() else x + error


def _is_slope(
    surface: Callable[[dict[str, Any]], float], case: dict[str, Any], name: str, claimed: Any
) -> bool:
    if not (_is_floats(case[name]) or isinstance(case[name], float)) or np.shape(
        claimed
    ) != np.shape(case[name]):
        return False
    for direction in np.random.default_rng(0).normal(size=(2, *np.shape(claimed))):
        ahead, behind = (surface(case | {name: case[name] + h * direction}) for h in (1e-6, -1e-6))
        slope = float(np.sum(claimed * direction))
        if not abs(slope - (ahead - behind) / 2e-6) < 1e-4 * abs(slope):
            return False
    return True
