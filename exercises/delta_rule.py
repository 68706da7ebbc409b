"""Gradient descent on the squared error of one neuron. The lesson is delta_rule.md.

Rows are examples, and the loss is a mean over them. `phi` and `phi_prime` work on each entry of
an array, and both take the pre-activation z. Leave the arguments unchanged.
You may import from your other files, as in `from neuron import neuron`.
"""

from collections.abc import Callable

import numpy as np

Activation = Callable[[np.ndarray], np.ndarray]


def mse(y_hat: np.ndarray, y: np.ndarray) -> float:
    """The sum of all squared errors (y_hat - y)^2, divided by 2 N.

    y_hat, y: both (N,) or both (N, K). N counts examples, not entries.

    Returns a number.
    """
    raise NotImplementedError


def delta_rule_gradient(
    X: np.ndarray, y: np.ndarray, w: np.ndarray, b: float, phi: Activation, phi_prime: Activation
) -> tuple[np.ndarray, float]:
    """The gradient of mse(phi(X w + b), y) with respect to w and b.

    With z = X w + b, example n has delta_n = (phi(z_n) - y_n) phi'(z_n).
    dw is the mean of delta_n x_n over the examples, and db is the mean of delta_n.

    X: (N, d)
    y: (N,)
    w: (d,)
    b: a number

    Returns (dw, db): an array of shape (d,) and a number.
    """
    raise NotImplementedError


def delta_rule_step(
    X: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    b: float,
    phi: Activation,
    phi_prime: Activation,
    lr: float,
) -> tuple[np.ndarray, float]:
    """One step of gradient descent on the whole batch: each parameter minus lr times its gradient.

    The shapes are those of delta_rule_gradient.

    Returns the new (w, b).
    """
    raise NotImplementedError
