"""Rosenblatt's learning rule. The lesson is perceptron.md.

Rows are examples. Leave the arguments unchanged: return new weights.
"""

import numpy as np


def perceptron_epoch(
    X: np.ndarray, y: np.ndarray, w: np.ndarray, b: float, lr: float
) -> tuple[np.ndarray, float]:
    """One pass over the examples, in row order.

    For each row x, predict with the weights as they are by then: y_hat is 1 if x . w + b > 0 and
    0 if it is below 0 (at exactly 0, either). Then add lr (y - y_hat) x to w, and lr (y - y_hat)
    to b.

    X: (N, d)
    y: (N,), each 0 or 1
    w: (d,)
    b, lr: numbers

    Returns (w, b) after the last row.
    """
    raise NotImplementedError
