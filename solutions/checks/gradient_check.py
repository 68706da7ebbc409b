"""h is large, so that one-sided differences show, and a power of 2, so that nudges undo exactly."""

from functools import partial

import numpy as np

from checks.helpers import Array, Case, Rng, eighths, numbers, sizes
from gradeck import Check, Task


def cubes_plus_squared_sums(x: Array) -> float:
    """Its entries interact, so a nudge that is left in place spoils the others' slopes."""
    return float(np.sum(np.power(x, 3)) + np.sum(np.square(np.sum(x, axis=0))))


def point(rng: Rng, shape: tuple[int, ...], h: float = 0.125) -> Case:
    return {"f": cubes_plus_squared_sums, "x": eighths(rng, *shape), "h": h}


def integer_point(rng: Rng) -> Case:
    return {"f": cubes_plus_squared_sums, "x": rng.permutation(6)[:3] + 1, "h": 0.25}


def pair(rng: Rng, shape: tuple[int, ...], scale: float = 1) -> Case:
    return {"a": scale * numbers(rng, *shape), "b": scale * numbers(rng, *shape, low=1.3, high=2)}


def zeros(rng: Rng) -> Case:
    size = rng.integers(2, 5)
    return {"a": np.zeros(size), "b": np.zeros(size)}


def one_zero(rng: Rng, name: str) -> Case:
    return {**pair(rng, (3,)), name: np.zeros(3)}


def cancelling(rng: Rng) -> Case:
    """Neither an entry of 0 nor a sum of 0 makes an array zero."""
    return {"a": sizes(rng) * np.array([1, 0, -1]), "b": sizes(rng) * np.array([0, 1, -1])}


def nearly_equal(rng: Rng) -> Case:
    """As for a right gradient. Both arrays are exact in float32."""
    a = eighths(rng, 3)
    return {"a": a, "b": a * (1 + 2.0**-18)}


def tiny(rng: Rng) -> Case:
    """As behind a saturated sigmoid. An epsilon of 1e-10 or more in the denominator shows here."""
    case = pair(rng, (3,))
    scale = 3e-7 / sum(map(np.linalg.norm, case.values()))
    return {name: scale * array for name, array in case.items()}


TASKS = [
    Task(
        "numerical_gradient",
        5,
        [
            Check("a vector", partial(point, shape=(3,)), weight=3),
            Check("a matrix", partial(point, shape=(2, 3), h=0.25), repeat=2, weight=2),
            Check("one row", partial(point, shape=(1, 3)), repeat=2),
            Check("one entry", partial(point, shape=(1,))),
            Check("x holds integers", integer_point, repeat=2, weight=2),
        ],
    ),
    Task(
        "relative_error",
        2,
        [
            Check("vectors", partial(pair, shape=(3,)), weight=6),
            Check("matrices", partial(pair, shape=(2, 3)), weight=6),
            Check("small entries", partial(pair, shape=(4,), scale=0.01), weight=6),
            Check("tiny entries", tiny, repeat=1),
            Check("nearly equal", nearly_equal, repeat=1, weight=2),
            Check("entries that cancel", cancelling, repeat=1),
            Check("a is zero", partial(one_zero, name="a"), repeat=1),
            Check("b is zero", partial(one_zero, name="b"), repeat=1),
            Check("both are zero", zeros, repeat=1),
        ],
    ),
]
