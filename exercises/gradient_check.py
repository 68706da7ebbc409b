"""Checking a gradient against finite differences. The lesson is gradient_check.md.

Leave the arguments unchanged.
"""

from collections.abc import Callable

import numpy as np


def numerical_gradient(f: Callable[[np.ndarray], float], x: np.ndarray, h: float) -> np.ndarray:
    """The gradient of f at x, by central differences.

    Entry i is (f(x + h e_i) - f(x - h e_i)) / (2 h), where e_i is 1 at i and 0 elsewhere.

    f: takes an array shaped like x, and returns a number
    x: any shape; it may hold integers
    h: the size of the nudge

    Returns an array of floats, shaped like x.
    """
    raise NotImplementedError


def relative_error(a: np.ndarray, b: np.ndarray) -> float:
    """||a - b|| / (||a|| + ||b||), and 0 when both arrays are all zeros.

    ||a|| is the square root of the sum of all squared entries.

    a, b: the same shape, which may be any

    Returns a number from 0 to 1.
    """
    raise NotImplementedError
