"""Notes what a student's helpers were given and what they returned, for the judge to replay."""

import functools
import inspect
from collections.abc import Iterator
from typing import Any

from grader.sandbox.worker.plain import Opaque, to_plain

MAX_CALLS = 300
HelperCall = tuple[str, tuple[Any, ...], Any]


class Recorder:
    def __init__(self, helpers: tuple[str, ...]) -> None:
        self._helpers = helpers
        self.calls: list[HelperCall] = []

    def is_full(self) -> bool:
        return len(self.calls) > MAX_CALLS

    def summary(self) -> tuple[HelperCall, ...]:
        """Every call or, if there were too many to replay, one for each helper."""
        return tuple(
            {call[0]: call for call in self.calls}.values() if self.is_full() else self.calls
        )

    def wrap(self, name: str, function: Any) -> Any:
        if name not in self._helpers or not callable(function):
            return function

        @functools.wraps(function)
        def recording(*args: Any, **kwargs: Any) -> Any:
            if self.is_full():
                return function(*args, **kwargs)
            given = tuple(map(_snapshot, _in_order(function, args, kwargs)))
            result = function(*args, **kwargs)
            if isinstance(result, Iterator):
                return self._passing_on(name, given, result)
            self.calls.append((name, given, _snapshot(result)))
            return result

        return recording

    def _passing_on(self, name: str, given: tuple[Any, ...], items: Iterator[Any]) -> Iterator[Any]:
        seen: list[Any] = []
        self.calls.append((name, given, seen))
        for item in items:
            seen.append(_snapshot(item))
            yield item


def _in_order(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    try:
        return inspect.signature(function).bind(*args, **kwargs).args if kwargs else args
    except (TypeError, ValueError):
        return args


def _snapshot(value: Any) -> Any:
    """Never uses up an iterator, and never fails where the student's code would not."""
    try:
        return to_plain(value, drain=False)
    except Exception:
        return Opaque(type(value).__name__)
