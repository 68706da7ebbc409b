from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from checks.helpers import Activation, Array
from gradient_check import numerical_gradient, relative_error

from gradeck import mistake
from mistakes.common import argument_changed

TASK = "numerical_gradient"
Function = Callable[[Array], float]


def nudged(x: Array, index: Any, h: float) -> Array:
    """A copy of x, of its type, with one entry moved."""
    moved = x.copy()
    moved[index] += h
    return moved


def each_entry(x: Array, slope: Callable[[Any], float], dtype: Any = float) -> Array:
    return np.array([slope(index) for index in np.ndindex(x.shape)], dtype).reshape(x.shape)


def central(f: Function, x: Array, h: float, index: Any) -> float:
    return (f(nudged(x, index, h)) - f(nudged(x, index, -h))) / (2 * h)


def by_offset(f: Function, x: Array, h: float, index: Any) -> float:
    offset = nudged(np.zeros_like(x), index, h)
    return (f(x + offset) - f(x - offset)) / (2 * h)


def there_and_back(f: Function, x: Array, h: float, index: Any, undo: float = 1) -> float:
    x[index] += h
    above = f(x)
    x[index] -= 2 * h
    below = f(x)
    x[index] += undo * h
    return (above - below) / (2 * h)


@mistake(
    TASK,
    "integer-nudge",
    cause="x holds integers, and an array of its type cuts off the decimals of the nudge",
    hint="`x.copy()` and `np.zeros_like(x)` have the type of x. Work in floats from the start.",
    card="integer-arrays",
    variants={"slope": [central, by_offset, there_and_back], "floats": [True, False]},
)
def keeps_type(f: Function, x: Array, h: float, slope: Any, floats: bool) -> Array:
    x = x.copy()
    return each_entry(x, lambda index: slope(f, x, h, index), float if floats else x.dtype)


@mistake(
    TASK,
    "integer-gradient",
    cause="x holds integers, and an array of its type cuts off the decimals of your slopes",
    hint="`np.zeros_like(x)` has the type of x.",
    card="zeros-like-type",
)
def stored_as_integers(f: Function, x: Array, h: float) -> Array:
    return numerical_gradient(f, x, h).astype(x.dtype)


@mistake(
    TASK,
    "division-brackets",
    cause="you multiply by h where you mean to divide by it, as `/ 2 * h` does",
    hint="`/` and `*` go from left to right.",
    card="division-brackets",
)
def times_h(f: Function, x: Array, h: float) -> Array:
    return numerical_gradient(f, x, h) * h**2


@mistake(
    TASK,
    "distance-is-2h",
    cause="you divide by h, but your two points lie 2h apart",
    hint="A slope is the rise divided by the whole run.",
    card="central-difference",
)
def over_h(f: Function, x: Array, h: float) -> Array:
    return 2 * numerical_gradient(f, x, h)


@mistake(
    TASK,
    "step-fixed",
    cause="you nudge by a small step of your own, whichever h the caller passes",
    hint="With a large h, the estimate should be visibly off.",
    card="central-difference",
)
def own_step(f: Function, x: Array, h: float) -> Array:
    return numerical_gradient(f, x, 1e-5)


@mistake(
    TASK,
    "one-sided",
    cause="one of your two points is x itself, so the difference is one-sided",
    hint="The points should lie on either side of x. Up by h and down by h only returns to x.",
    card="central-beats-one-sided",
    variants={"side": [1, -1], "run": [1, 2]},
)
def one_side(f: Function, x: Array, h: float, side: int, run: int) -> Array:
    x, h = x.astype(float), side * h
    return each_entry(x, lambda index: (f(nudged(x, index, h)) - f(x)) / (run * h))


@mistake(
    TASK,
    "nudge-not-undone",
    cause="an entry stays nudged after its turn, so the later slopes are taken at another point",
    hint="Before you go on to the next entry, x must be what it was.",
    card="undo-the-nudge",
    variants={"undo": [0, 2, -1]},
)
def drifting(f: Function, x: Array, h: float, undo: float) -> Array:
    x = x.astype(float)
    return each_entry(x, lambda index: there_and_back(f, x, h, index, undo))


@mistake(
    TASK,
    "nudge-not-undone",
    cause="an entry stays nudged after its turn, so the later slopes are taken at another point",
    hint="Each entry needs a fresh nudge: look at what you create before the loop.",
    card="undo-the-nudge",
)
def piling_up(f: Function, x: Array, h: float) -> Array:
    offset = np.zeros(x.shape)

    def slope(index: Any) -> float:
        offset[index] = h
        return (f(x + offset) - f(x - offset)) / (2 * h)

    return each_entry(x, slope)


vectors_only = partial(
    mistake,
    TASK,
    "vectors-only",
    cause="your code takes x for a vector, but it may have any shape",
    hint="An entry of a matrix has two indices, and `x[i]` is a whole row. Visit each entry once.",
    card="every-entry",
)


@vectors_only(variants={"count": [len, np.size]})
def along_unit_vectors(f: Function, x: Array, h: float, count: Any) -> Array:
    return [(f(x + h * e) - f(x - h * e)) / (2 * h) for e in np.eye(count(x))]


@vectors_only()
def one_axis(f: Function, x: Array, h: float) -> Array:
    (_,) = x.shape
    return numerical_gradient(f, x, h)


@vectors_only(variants={"shape": [np.shape, len], "count": [len, np.size], "dtype": [float, None]})
def row_by_row(f: Function, x: Array, h: float, shape: Any, count: Any, dtype: Any) -> Array:
    gradient = np.zeros(shape(x))
    for i in range(count(x)):
        gradient[i] = central(f, np.array(x, dtype), h, i)
    return gradient


@mistake(
    TASK,
    "all-entries-nudged",
    cause="you nudge all entries at once, which measures one slope instead of one for each entry",
    hint="A partial derivative moves one entry and holds the others still.",
    card="undo-the-nudge",
    variants={"spread": [lambda x: 1, np.ones_like]},
)
def all_at_once(f: Function, x: Array, h: float, spread: Activation) -> Array:
    return (f(x + h) - f(x - h)) / (2 * h) * spread(x)


@argument_changed(TASK)
def left_nudged(f: Function, x: Array, h: float) -> Array:
    gradient = numerical_gradient(f, x, h)
    x[...] = x - h
    return gradient


def error_by(norm: Activation, a: Array, b: Array) -> Array:
    return norm(a - b) / (norm(a) + norm(b)) if a.any() or b.any() else 0.0


@mistake(
    "relative_error",
    "zero-over-zero",
    cause="two arrays of zeros make you divide 0 by 0",
    hint="They agree perfectly. Treat that case before you divide.",
    card="relative-error-zero",
    variants={"number": [np.float64, float]},
)
def unguarded(a: Array, b: Array, number: Activation) -> Array:
    return number(np.linalg.norm(a - b)) / number(np.linalg.norm(a) + np.linalg.norm(b))


@mistake(
    "relative_error",
    "zero-too-soon",
    cause="you return 0 for arrays that differ, but only two arrays of zeros are a special case",
    hint="An all-zero gradient is as wrong as one can be, and a small error is still an error.",
    card="relative-error-zero",
    variants={
        "special": [
            lambda a, b: not (a.any() and b.any()),
            lambda a, b: not (a.all() or b.all()),
            lambda a, b: a.sum() == b.sum() == 0,
            np.allclose,
        ]
    },
)
def zero_for_more(a: Array, b: Array, special: Callable[[Array, Array], bool]) -> Array:
    return 0.0 if special(a, b) else relative_error(a, b)


@mistake(
    "relative_error",
    "epsilon-added",
    cause="the small number in your denominator hides the error between two tiny gradients",
    hint="Only two arrays of zeros need a guard. Treat that case before you divide.",
    card="relative-error-zero",
    variants={"eps": [1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10]},
)
def padded(a: Array, b: Array, eps: float) -> Array:
    return np.linalg.norm(a - b) / (np.linalg.norm(a) + np.linalg.norm(b) + eps)


@mistake(
    "relative_error",
    "other-norm",
    cause="your norm is not the square root of the sum of all squared entries",
    hint="Check the root, and what `ord` means for a matrix.",
    card="relative-error-formula",
    variants={
        "norm": [
            lambda a: np.sum(a**2),
            lambda a: np.abs(a).sum(),
            lambda a: np.abs(a).max(),
            lambda a: np.linalg.norm(a, 2),
        ]
    },
)
def other_norm(a: Array, b: Array, norm: Activation) -> Array:
    return error_by(norm, a, b)


@mistake(
    "relative_error",
    "entry-by-entry",
    cause="you compare entry by entry, but the formula takes norms of the whole arrays",
    hint="There is just one division, of one number by another.",
    card="relative-error-formula",
    variants={"combine": [np.asarray, np.max, np.mean, np.sum]},
)
def per_entry(a: Array, b: Array, combine: Activation) -> Array:
    return combine(error_by(np.abs, a, b))


@mistake(
    "relative_error",
    "other-denominator",
    cause="your denominator is not the sum of the two arrays' norms",
    hint="Take each array's norm first. For b = -a the error should be exactly 1.",
    card="relative-error-formula",
    variants={
        "size": [
            lambda a, b: np.linalg.norm(a + b),
            lambda a, b: max(np.linalg.norm(a), np.linalg.norm(b)),
            lambda a, b: np.linalg.norm(a),
            lambda a, b: np.linalg.norm(b),
        ]
    },
)
def other_size(a: Array, b: Array, size: Callable[[Array, Array], float]) -> Array:
    return relative_error(a, b) and np.linalg.norm(a - b) / size(a, b)
