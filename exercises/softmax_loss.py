"""Softmax and cross-entropy, from logits. The lesson is softmax_loss.md.

Rows are examples and columns are classes. One batch may hold a row near 1000 and a row near
-1000. The loss is a mean over the N examples. Leave the arguments unchanged.
"""

import numpy as np


def softmax(Z: np.ndarray) -> np.ndarray:
    """Each row of logits as probabilities: P[n, k] = exp(Z[n, k]) / sum_j exp(Z[n, j]).

    Z: (N, K)

    Returns an array of shape (N, K).
    """
    raise NotImplementedError


def softmax_loss(Z: np.ndarray, y: np.ndarray) -> float:
    """The mean of -log P[n, y[n]] over the examples, with the natural logarithm.

    Z: (N, K), logits; those of one row lie within 60 of each other, so P may be tiny but is not 0
    y: (N,), integer labels from 0 to K - 1

    Returns a number.
    """
    raise NotImplementedError


def softmax_loss_gradient(Z: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The gradient of softmax_loss with respect to Z: (P - Y) / N.

    Row n of Y is 1 in column y[n] and 0 elsewhere.

    Returns an array of shape (N, K).
    """
    raise NotImplementedError
