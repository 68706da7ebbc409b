"""Gradient descent on the squared error of one neuron."""

from collections.abc import Callable

import numpy as np

Activation = Callable[[np.ndarray], np.ndarray]


def mse(y_hat: np.ndarray, y: np.ndarray) -> float:
    return float(np.sum((y_hat - y) ** 2) / (2 * len(y)))


def delta_rule_gradient(
    X: np.ndarray, y: np.ndarray, w: np.ndarray, b: float, phi: Activation, phi_prime: Activation
) -> tuple[np.ndarray, float]:
    z = X @ w + b
    delta = (phi(z) - y) * phi_prime(z)
    return X.T @ delta / len(X), delta.mean()


def delta_rule_step(
    X: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    b: float,
    phi: Activation,
    phi_prime: Activation,
    lr: float,
) -> tuple[np.ndarray, float]:
    dw, db = delta_rule_gradient(X, y, w, b, phi, phi_prime)
    return w - lr * dw, b - lr * db
