"""One artificial neuron. The lesson is neuron.md.

Rows are examples. Leave the arguments unchanged.
"""

from collections.abc import Callable

import numpy as np

Activation = Callable[[np.ndarray], np.ndarray]


def neuron(X: np.ndarray, w: np.ndarray, b: float, phi: Activation) -> np.ndarray:
    """The neuron's output for each example: phi(X w + b).

    X: (N, d), N examples with d inputs each
    w: (d,), one weight per input
    b: a number, the bias
    phi: the activation, a function that works on each entry of an array

    Returns an array of shape (N,).
    """
    raise NotImplementedError
