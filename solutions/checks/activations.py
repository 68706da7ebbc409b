"""Every array mixes signs and sizes, so that no constant and no copy of z passes a check."""

from functools import partial

import numpy as np

from checks.helpers import Case, Rng, sizes
from gradeck import Check, Gradient, Task


def with_signs(rng: Rng, signs: list[int] | list[list[int]]) -> Case:
    shape = np.shape(signs)
    small, large = sizes(rng, *shape, low=0.3, high=0.9), sizes(rng, *shape, low=1.1, high=2.9)
    return {"z": np.sign(signs) * np.where(np.abs(signs) == 1, small, large)}


def far_out(rng: Rng, low: float, high: float) -> Case:
    """The entries near 0 set the scale: the tails must be right, but only to float32's digits."""
    left, right = sizes(rng, 2, low=low, high=high)
    return {"z": np.array([-left, *with_signs(rng, [-1, 1, 2])["z"], right])}


# 1 stands for a number below 1, and 2 for one above.
CHECKS = [
    Check("a vector", partial(with_signs, signs=[-2, -1, 1, 2]), repeat=2, weight=3),
    Check("a matrix", partial(with_signs, signs=[[1, -2, 2], [-1, 2, -2]]), repeat=1, weight=2),
    Check("one row", partial(with_signs, signs=[[2, -1, 1]]), repeat=1),
    Check("z = ±1000", partial(far_out, low=1000, high=1000), repeat=1, weight=2),
]
SIGMOID_TAILS = Check("the flat tails", partial(far_out, low=10, high=12), repeat=1)
TANH_TAILS = Check("the flat tails", partial(far_out, low=5, high=6), repeat=1)

TASKS = [
    Task("sigmoid", 2, [*CHECKS, SIGMOID_TAILS]),
    Task("sigmoid_prime", 2, [*CHECKS, SIGMOID_TAILS], gradient=Gradient("sigmoid", "z")),
    Task("tanh_prime", 2, [*CHECKS, TANH_TAILS], gradient=Gradient(lambda z: np.tanh(z), "z")),
    Task("relu", 2, CHECKS),
    Task("relu_prime", 2, CHECKS, gradient=Gradient("relu", "z")),
]
