"""A network with one hidden layer, trained by full-batch gradient descent."""

from collections.abc import Callable

import numpy as np

Activation = Callable[[np.ndarray], np.ndarray]
Layers = list[tuple[np.ndarray, np.ndarray]]


def train(
    X: np.ndarray,
    y: np.ndarray,
    hidden: int,
    phi: Activation,
    phi_prime: Activation,
    epochs: int,
    lr: float,
    rng: np.random.Generator,
) -> Layers:
    W1, b1 = rng.normal(0, np.sqrt(2 / (2 + hidden)), size=(2, hidden)), np.zeros(hidden)
    W2, b2 = rng.normal(0, np.sqrt(2 / (hidden + 1)), size=(hidden, 1)), np.zeros(1)

    for _ in range(epochs):
        Z1 = X @ W1 + b1
        A1 = phi(Z1)
        Z2 = A1 @ W2 + b2
        p = np.exp(-np.logaddexp(0, -Z2))  # the sigmoid, without overflow

        dZ2 = (p - y[:, np.newaxis]) / len(X)
        dZ1 = (dZ2 @ W2.T) * phi_prime(Z1)

        W2 -= lr * A1.T @ dZ2
        b2 -= lr * dZ2.sum(axis=0)
        W1 -= lr * X.T @ dZ1
        b1 -= lr * dZ1.sum(axis=0)
    return [(W1, b1), (W2, b2)]
