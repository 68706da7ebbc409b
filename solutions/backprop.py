"""The forward and backward pass of a network of dense layers."""

from collections.abc import Callable

import numpy as np

Activation = Callable[[np.ndarray], np.ndarray]
Layers = list[tuple[np.ndarray, np.ndarray]]


def dense_forward(A: np.ndarray, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    Z: np.ndarray = A @ W + b
    return Z


def dense_backward(
    dZ: np.ndarray, A: np.ndarray, W: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    dA = dZ @ W.T
    dW = A.T @ dZ
    db = dZ.sum(axis=0)
    return dA, dW, db


def forward(X: np.ndarray, layers: Layers, phi: Activation) -> np.ndarray:
    A = X
    for W, b in layers[:-1]:
        A = phi(dense_forward(A, W, b))
    return dense_forward(A, *layers[-1])


def backprop(
    X: np.ndarray, layers: Layers, phi: Activation, phi_prime: Activation, d_out: np.ndarray
) -> Layers:
    # Layer i reads A[i]. If it is hidden, it makes Z[i], and A[i + 1] = phi(Z[i]).
    A, Z = [X], []
    for W, b in layers[:-1]:
        Z.append(dense_forward(A[-1], W, b))
        A.append(phi(Z[-1]))

    gradients = []
    dZ = d_out
    for i, (W, _) in reversed(list(enumerate(layers))):
        dA, dW, db = dense_backward(dZ, A[i], W)
        gradients.append((dW, db))
        if i > 0:
            dZ = dA * phi_prime(Z[i - 1])
    return gradients[::-1]
