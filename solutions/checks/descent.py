"""Gradient descent without backpropagation, to compare a training function's steps with.

A loss is analytic, so nudging a parameter by a tiny imaginary amount puts its slope into the
imaginary part of the loss, exact to rounding. Each parameter is nudged in a copy of the network,
and the copies are stacked along a first axis.
"""

from collections.abc import Callable

import numpy as np

from checks.helpers import Activation, Array

Parameters = list[Array]
"""W1, b1, W2, b2, and so on."""

Loss = Callable[[Array, Array], Array]
"""From logits (..., N, K) and labels (N,) to each example's loss (..., N)."""

NUDGE = 1e-20


def logits(X: Array, parameters: Parameters, phi: Activation) -> Array:
    *earlier, W, b = parameters
    inputs = phi(logits(X, earlier, phi)) if earlier else X
    return inputs @ W + b[..., np.newaxis, :]


def flat(parameters: Parameters) -> Array:
    return np.concatenate([np.ravel(part) for part in parameters])


def descend(
    parameters: Parameters, loss: Loss, X: Array, y: Array, phi: Activation, lr: float
) -> Parameters:
    """The parameters after one step."""

    def unflatten(theta: Array) -> Parameters:
        ends = np.cumsum([part.size for part in parameters])
        return [
            theta[..., end - part.size : end].reshape(theta.shape[:-1] + part.shape)
            for part, end in zip(parameters, ends, strict=True)
        ]

    theta = flat(parameters)
    copies = unflatten(theta + 1j * NUDGE * np.eye(theta.size))
    gradient = loss(logits(X, copies, phi), y).mean(axis=-1).imag / NUDGE
    return unflatten(theta - lr * gradient)
