"""One artificial neuron."""

from collections.abc import Callable

import numpy as np

Activation = Callable[[np.ndarray], np.ndarray]


def neuron(X: np.ndarray, w: np.ndarray, b: float, phi: Activation) -> np.ndarray:
    z = X @ w + b
    return phi(z)
