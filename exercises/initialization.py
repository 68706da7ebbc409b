"""Random starting weights. The lesson is initialization.md.

W is (fan_in, fan_out). Draw its entries independently, from a normal or a uniform distribution.
Take all randomness from `rng`, a numpy.random.Generator, so that a seed repeats a run.
"""

import numpy as np


def glorot(fan_in: int, fan_out: int, rng: np.random.Generator) -> np.ndarray:
    """Weights of shape (fan_in, fan_out), with mean 0 and variance 2 / (fan_in + fan_out)."""
    raise NotImplementedError


def he(fan_in: int, fan_out: int, rng: np.random.Generator) -> np.ndarray:
    """Weights of shape (fan_in, fan_out), with mean 0 and variance 2 / fan_in."""
    raise NotImplementedError
