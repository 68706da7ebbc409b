"""Random starting weights that keep a signal's size from layer to layer."""

import numpy as np


def glorot(fan_in: int, fan_out: int, rng: np.random.Generator) -> np.ndarray:
    variance = 2 / (fan_in + fan_out)
    return rng.normal(0, np.sqrt(variance), size=(fan_in, fan_out))


def he(fan_in: int, fan_out: int, rng: np.random.Generator) -> np.ndarray:
    variance = 2 / fan_in
    return rng.normal(0, np.sqrt(variance), size=(fan_in, fan_out))
