"""Mends how a student's helper hands its result over. It adds no mathematics, so no answer."""

import functools
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from grader.sandbox.worker.plain import CHANGEABLE


@dataclass(frozen=True)
class Mending:
    """The helper gets copies of its arrays, and `change` is made to what it returns."""

    change: Literal["none", "reverse", "transpose", "flatten"] | tuple[int, ...]
    """A tuple is a new order."""
    part: int | None = None
    """The one part of the result to change."""
    each: bool = False
    """Whether to treat each item of a list as the result."""

    def wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def mended(*args: Any, **kwargs: Any) -> Any:
            result = function(*map(_copy, args), **{k: _copy(v) for k, v in kwargs.items()})
            return list(map(self._mend, result)) if self.each else self._mend(result)

        return mended

    def _mend(self, result: Any) -> Any:
        if self.part is None:
            return self._changed(result)
        return tuple(self._changed(v) if i == self.part else v for i, v in enumerate(result))

    def _changed(self, value: Any) -> Any:
        match self.change:
            case "none":
                return value
            case "reverse":
                return list(value)[::-1]
            case "transpose":
                return np.transpose(value)
            case "flatten":
                return np.ravel(value)
            case order:
                return tuple(value[i] for i in order)


def _copy(argument: Any) -> Any:
    return deepcopy(argument) if isinstance(argument, CHANGEABLE) else argument
