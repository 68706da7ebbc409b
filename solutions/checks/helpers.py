"""Inputs that the checks share: short numbers, and activations to pass as `phi`.

The activations use NumPy's functions rather than `*` and `**`, so that they take whatever a
student hands them: a number, a list or an np.matrix. They refuse complex numbers, with which a
generic trick would stand in for the chain rule that the exercises are about.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

Array = Any
Case = dict[str, Any]
Rng = np.random.Generator
Activation = Callable[[Array], Array]
Pair = tuple[Array, Array]
Triple = tuple[Array, Array, Array]
Layers = list[Pair]


def sizes(rng: Rng, *shape: int, low: float = 0.2, high: float = 1.2) -> Array:
    """Positive numbers with two decimals."""
    return rng.uniform(low, high, shape).round(2)


def numbers(rng: Rng, *shape: int, low: float = 0.2, high: float = 1.2) -> Array:
    """Numbers of either sign. None is near 0, where a missing term would go unnoticed."""
    return rng.choice([-1, 1], shape) * sizes(rng, *shape, low=low, high=high)


def eighths(rng: Rng, *shape: int) -> Array:
    """Different multiples of 1/8 from -1.5 to 1.5, without 0. Sums of them are exact."""
    return rng.choice(np.r_[-12:0, 1:13], shape, replace=False) / 8


def learning_rate(rng: Rng) -> float:
    """Never 1 or 1/2, which would hide a missing factor or pass for another."""
    return float(sizes(rng, low=0.55, high=0.8))


def offspring(rng: Rng, count: int) -> list[Rng]:
    """Other generators that follow from this one, which stays as it is."""
    return [np.random.default_rng(seed) for seed in deepcopy(rng).integers(2**63, size=count)]


def _real(z: Array) -> Array:
    if np.iscomplexobj(z):
        raise TypeError("phi takes real numbers")
    return z


def tanh(z: Array) -> Array:
    return np.tanh(_real(z))


def tanh_slope(z: Array) -> Array:
    return np.square(1 / np.cosh(z))


def sine(z: Array) -> Array:
    return np.sin(_real(z))


def cosine(z: Array) -> Array:
    return np.cos(z)


def leaky_relu(z: Array) -> Array:
    return np.multiply(z, leaky_relu_slope(z))


def leaky_relu_slope(z: Array) -> Array:
    return 0.25 + 0.75 * (_real(z) > np.float64(0))


def triple(z: Array) -> Array:
    return np.multiply(3, _real(z))


def triple_slope(z: Array) -> Array:
    return np.multiply(0, z) + 3


TANH: Case = {"phi": tanh, "phi_prime": tanh_slope}
SINE: Case = {"phi": sine, "phi_prime": cosine}
LEAKY_RELU: Case = {"phi": leaky_relu, "phi_prime": leaky_relu_slope}
LINEAR: Case = {"phi": triple, "phi_prime": triple_slope}
