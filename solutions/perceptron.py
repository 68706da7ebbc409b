"""Rosenblatt's learning rule."""

import numpy as np


def perceptron_epoch(
    X: np.ndarray, y: np.ndarray, w: np.ndarray, b: float, lr: float
) -> tuple[np.ndarray, float]:
    for x, label in zip(X, y, strict=True):
        y_hat = 1 if x @ w + b > 0 else 0
        error = label - y_hat
        w = w + lr * error * x
        b = b + lr * error
    return w, b
