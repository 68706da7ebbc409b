"""Minibatches, and three ways to turn a gradient into a step. The lesson is optimizers.md.

`theta` is an array of parameters of any shape; `grad`, `m` and `v` have the same shape.
Leave the arguments unchanged: return new arrays.
"""

import numpy as np


def minibatches(n: int, batch_size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The indices 0 to n - 1, shuffled with `rng` and cut into batches.

    Each index appears once. Every batch has batch_size indices, but for a shorter last one where
    batch_size does not divide n. `rng` is a numpy.random.Generator.

    Returns a list of integer arrays.
    """
    raise NotImplementedError


def sgd_step(theta: np.ndarray, grad: np.ndarray, lr: float) -> np.ndarray:
    """Returns theta - lr grad."""
    raise NotImplementedError


def momentum_step(
    theta: np.ndarray, v: np.ndarray, grad: np.ndarray, lr: float, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    """First v becomes beta v + grad. Then theta becomes theta - lr v.

    Returns the new (theta, v).
    """
    raise NotImplementedError


def adam_step(
    theta: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    grad: np.ndarray,
    t: int,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Step number t of Adam. The first step has t = 1.

    m becomes beta1 m + (1 - beta1) grad, and m_hat = m / (1 - beta1^t).
    v becomes beta2 v + (1 - beta2) grad^2, and v_hat = v / (1 - beta2^t).
    theta becomes theta - lr m_hat / (sqrt(v_hat) + eps).

    Returns the new (theta, m, v): m and v, not m_hat and v_hat.
    """
    raise NotImplementedError
