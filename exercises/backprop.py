"""The forward and backward pass of a network of dense layers. The lesson is backprop.md.

Rows are examples, and W is (fan_in, fan_out). `dZ` is the gradient of the loss with respect to
Z, and has its shape; so too dA, dW and db. `phi` and `phi_prime` work on each entry of an array,
and both take the pre-activation Z. Leave the arguments unchanged.
"""

from collections.abc import Callable

import numpy as np

Activation = Callable[[np.ndarray], np.ndarray]
Layers = list[tuple[np.ndarray, np.ndarray]]


def dense_forward(A: np.ndarray, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Z = A W + b.

    A: (N, fan_in)
    W: (fan_in, fan_out)
    b: (fan_out,)

    Returns an array of shape (N, fan_out).
    """
    raise NotImplementedError


def dense_backward(
    dZ: np.ndarray, A: np.ndarray, W: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The chain rule through Z = A W + b: dA = dZ W^T, dW = A^T dZ, db = the sum of dZ's rows.

    dZ: (N, fan_out); it already holds the loss's factor 1 / N
    A: (N, fan_in)
    W: (fan_in, fan_out)

    Returns (dA, dW, db), with the shapes (N, fan_in), (fan_in, fan_out) and (fan_out,).
    """
    raise NotImplementedError


def forward(X: np.ndarray, layers: Layers, phi: Activation) -> np.ndarray:
    """The network's output. phi follows each layer but the last.

    X: (N, d)
    layers: a list of one or more (W, b), first layer first

    Returns an array of shape (N, fan_out of the last layer).
    """
    raise NotImplementedError


def backprop(
    X: np.ndarray, layers: Layers, phi: Activation, phi_prime: Activation, d_out: np.ndarray
) -> Layers:
    """The gradient of a loss with respect to every W and b.

    The last layer's dZ is d_out. A hidden layer's dZ is dA * phi'(Z), where Z is its own
    pre-activation and dA comes from the layer after it.

    X, layers, phi: as for forward
    d_out: the loss's gradient at forward's output, and of that shape; it already holds 1 / N

    Returns a list of (dW, db), in the order and with the shapes of `layers`.
    """
    raise NotImplementedError
