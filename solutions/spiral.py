"""A classifier of any depth, trained by stochastic gradient descent."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

Activation = Callable[[np.ndarray], np.ndarray]
Layers = list[tuple[np.ndarray, np.ndarray]]


def train_sgd(
    X: np.ndarray,
    y: np.ndarray,
    sizes: list[int],
    phi: Activation,
    phi_prime: Activation,
    epochs: int,
    batch_size: int,
    lr: float,
    rng: np.random.Generator,
) -> Layers:
    layers = [
        (rng.normal(0, np.sqrt(2 / (fan_in + fan_out)), size=(fan_in, fan_out)), np.zeros(fan_out))
        for fan_in, fan_out in pairwise(sizes)
    ]
    for _ in range(epochs):
        order = rng.permutation(len(X))
        for start in range(0, len(X), batch_size):
            batch = order[start : start + batch_size]
            layers = descend(X[batch], y[batch], layers, phi, phi_prime, lr)
    return layers


def descend(
    X: np.ndarray, y: np.ndarray, layers: Layers, phi: Activation, phi_prime: Activation, lr: float
) -> Layers:
    """The layers after one step down the softmax loss of this batch."""
    A, Z = [X], [X @ layers[0][0] + layers[0][1]]
    for W, b in layers[1:]:
        A.append(phi(Z[-1]))
        Z.append(A[-1] @ W + b)

    P = np.exp(Z[-1] - Z[-1].max(axis=1, keepdims=True))
    P /= P.sum(axis=1, keepdims=True)
    one_hot = np.eye(P.shape[1])[y]
    dZ = (P - one_hot) / len(X)

    stepped = []
    for i, (W, b) in reversed(list(enumerate(layers))):
        stepped.append((W - lr * A[i].T @ dZ, b - lr * dZ.sum(axis=0)))
        if i > 0:
            dZ = (dZ @ W.T) * phi_prime(Z[i - 1])
    return stepped[::-1]
