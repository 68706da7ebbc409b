"""Compares a result with the expected one, part by part and entry by entry."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from grader.authoring import Tolerance
from grader.values import Where, as_array, children, leaves


class Part(NamedTuple):
    """An array, or a number, of the right shape."""

    where: Where
    actual: np.ndarray
    expected: np.ndarray
    is_whole: bool = False
    """Whether integers are expected. Then no tolerance reaches as far as the next one."""


class WrongForm(NamedTuple):
    """Something of the wrong shape, length or type."""

    where: Where
    actual: Any
    expected: Any


def align(actual: Any, expected: Any, where: Where = ()) -> Iterator[Part | WrongForm]:
    if (parts := children(expected)) is not None:
        if _has_the_parts(actual, expected):
            for key, part in parts:
                yield from align(actual[key], part, (*where, key))
        else:
            yield WrongForm(where, actual, expected)
    elif (wanted := as_array(expected)) is not None:
        given = as_array(actual)
        if given is not None and _fits(given, wanted, isinstance(actual, np.matrix)):
            is_whole = type(expected) is int or getattr(expected, "dtype", None) == np.int64
            yield Part(where, given.reshape(wanted.shape), wanted, is_whole)
        else:
            yield WrongForm(where, actual, expected)
    elif type(actual) is not type(expected) or actual != expected:
        yield WrongForm(where, actual, expected)


def _has_the_parts(actual: Any, expected: Any) -> bool:
    if isinstance(expected, dict):
        return isinstance(actual, dict) and actual.keys() == expected.keys()
    if isinstance(actual, np.ndarray):  # equal parts may come stacked
        stacked = as_array(expected)
        return stacked is not None and stacked.shape == actual.shape
    return isinstance(actual, tuple | list) and len(actual) == len(expected)


def _fits(given: np.ndarray, wanted: np.ndarray, is_matrix: bool) -> bool:
    if given.shape == wanted.shape or given.size == wanted.size == 1:
        return True
    return is_matrix and wanted.ndim == 1 and given.shape in ((1, wanted.size), (wanted.size, 1))


class Comparer:
    """Compares with a tolerance that is scaled to the values that one check expects."""

    def __init__(self, tolerance: Tolerance, expected: Iterable[Any]) -> None:
        self.tolerance = tolerance
        self._scales: dict[Where, float] = {}
        for value in expected:
            for where, array in leaves(value):
                largest = float(abs(array[np.isfinite(array)]).max(initial=0))
                self._scales[where] = max(self._scales.get(where, 0), largest)

    @np.errstate(all="ignore")
    def wrong(self, part: Part) -> np.ndarray:
        """Which entries are wrong. Written so that NaN is, and nothing is near to infinity."""
        floor = self.tolerance.floor * self._scales.get(part.where, 0) + self.tolerance.atol
        allowed = self.tolerance.rtol * abs(part.expected) + floor
        if part.is_whole:
            allowed = np.minimum(allowed, max(0.5, self.tolerance.atol))
        near = abs(part.actual - part.expected) < allowed
        return np.asarray(~near & (part.actual != part.expected))

    def differences(self, actual: Any, expected: Any) -> list[Part | WrongForm]:
        return [part for part in align(actual, expected) if self._differs(part)]

    def _differs(self, part: Part | WrongForm) -> bool:
        return isinstance(part, WrongForm) or bool(np.count_nonzero(self.wrong(part)))

    def worst_entry(self, part: Part) -> tuple[int, ...]:
        with np.errstate(all="ignore"):
            error = np.where(self.wrong(part), np.abs(part.actual - part.expected), -1)
        return tuple(map(int, np.unravel_index(error.argmax(), error.shape)))


def same_values(one: Any, other: Any, tolerance: Tolerance) -> bool:
    """Which kind of overflow an entry has is an accident of spelling, so all count as one."""
    comparer = Comparer(tolerance, [other])
    for part in align(one, other):
        if isinstance(part, WrongForm):
            return False
        if (comparer.wrong(part) & (np.isfinite(part.actual) | np.isfinite(part.expected))).any():
            return False
    return True


def is_finite(value: Any) -> bool:
    return all(np.isfinite(array).all() for _, array in leaves(value))
