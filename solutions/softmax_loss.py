"""Softmax and cross-entropy, from logits."""

import numpy as np


def log_softmax(Z: np.ndarray) -> np.ndarray:
    shifted = Z - Z.max(axis=1, keepdims=True)
    log_P: np.ndarray = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return log_P


def softmax(Z: np.ndarray) -> np.ndarray:
    P: np.ndarray = np.exp(log_softmax(Z))
    return P


def softmax_loss(Z: np.ndarray, y: np.ndarray) -> float:
    rows = np.arange(len(Z))
    return float(-log_softmax(Z)[rows, y].mean())


def softmax_loss_gradient(Z: np.ndarray, y: np.ndarray) -> np.ndarray:
    N, K = Z.shape
    one_hot = np.eye(K)[y]
    dZ: np.ndarray = (softmax(Z) - one_hot) / N
    return dZ
