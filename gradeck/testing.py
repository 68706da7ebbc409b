"""What the tests of other graders use, for a `Check(..., test=...)`.

Each `assert_...` of `nose.tools` is here, as in `from gradeck.testing import assert_equal`.
"""

import functools
import io
import re
import sys
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import Any

import numpy as np

from grader.marking.proxies import getsource as getsource
from grader.marking.proxies import is_subclass as is_subclass

_CASE = unittest.TestCase()
_METHODS = {
    re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name): getattr(_CASE, name)
    for name in dir(_CASE)
    if re.fullmatch("assert[A-Za-z]+", name)
}
_OLD_NAMES = {"eq_": "assert_equal", "ok_": "assert_true"}
_OLD_NAMES |= {f"{name}s": name for name in _METHODS if name.endswith("_equal")}
_OLD_NAMES["assert_raises_regexp"] = "assert_raises_regex"
__all__ = [*_METHODS, *_OLD_NAMES, "raises"]
globals().update(_METHODS | {old: _METHODS[name] for old, name in _OLD_NAMES.items()})


def raises(*kinds: type[BaseException]) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Decorates a function that must raise one of these."""

    def decorate(function: Callable[..., Any]) -> Callable[..., None]:
        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> None:
            _CASE.assertRaises(kinds, function, *args, **kwargs)

        return checked

    return decorate


def shown(value: Any) -> str:
    """What a notebook's cell shows for a value. NumPy's scalars look like Python's."""
    pandas = sys.modules.get("pandas")  # outside a notebook it fits tables to the terminal
    with (
        np.printoptions(legacy="1.25"),
        pandas.option_context("display.max_columns", 20) if pandas else nullcontext(),
    ):
        return repr(value).rstrip()


def summary(value: Any) -> str:
    """What nbgrader's AUTOTEST compares by default: type and text, with floats rounded."""
    name = type(value).__name__
    if name == "DataFrame":
        value = value.reindex(sorted(value.columns), axis=1)
    elif type(value) is set:  # whose order differs from one process to the next
        value = sorted(map(str, value))
    return f"{name}: {round(value, 2) if type(value) is float else value}"


@contextmanager
def prints(expected: str) -> Iterator[None]:
    """Fails unless the block prints this text."""
    with redirect_stdout(io.StringIO()) as printed:
        yield
    if printed.getvalue().rstrip() != expected.rstrip():
        raise AssertionError(f"it prints {printed.getvalue()!r}")


def like(rng: np.random.Generator, **values: Any) -> dict[str, Any]:
    """A case whose float arrays are new, and yet of the same kind as these.

    All entries go through one random rising curve, which keeps signs, zeros, ties and order, and
    makes nothing larger. Rows that sum to 1 still do. Labels, and arrays that are normalised in
    another way, stay as they are.
    """
    speed, phase = rng.uniform(2, 4.5), rng.uniform(0, 2 * np.pi)

    def redrawn(x: Any) -> Any:
        if not (isinstance(x, np.ndarray) and x.dtype.kind == "f" and x.ndim) or _is_special(x):
            return x
        with np.errstate(all="ignore"):
            new = x * np.nan_to_num(0.8 + 0.15 * np.sin(speed * np.log(abs(x)) + phase), nan=1)
        for axis in (-1, 0, None) if (x >= 0).all() else ():
            if np.allclose(x.sum(axis), 1):
                return (new / new.sum(axis, keepdims=True)).astype(x.dtype)
        return np.where((x == 1).all(0) & (x.ndim == 2), x, new).astype(x.dtype)  # a bias column

    return {name: redrawn(value) for name, value in values.items()}


def _is_special(x: np.ndarray) -> bool:
    distinct = np.unique(x)
    if (x == x.round()).all() and (
        abs(distinct).max(initial=0) <= 1 or (x.ndim == 1 and len(distinct) < len(x))
    ):
        return True
    is_mirrored = np.allclose(x, -np.flip(x))  # as from `linspace`, and the curve keeps it centred
    is_centred = any(
        np.allclose(x.mean(axis), 0) and (not is_mirrored or np.allclose(x.std(axis), 1))
        for axis in (0, -1)
    )
    return is_centred or any(np.allclose(np.linalg.norm(x, axis=axis), 1) for axis in (0, -1))
