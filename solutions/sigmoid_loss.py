"""Binary cross-entropy, from logits."""

import numpy as np


def sigmoid_loss(z: np.ndarray, y: np.ndarray) -> float:
    softplus = np.logaddexp(0, z)  # log(1 + e^z), without overflow
    return float(np.mean(softplus - y * z))


def sigmoid_loss_gradient(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    p = np.exp(-np.logaddexp(0, -z))  # the sigmoid, without overflow
    dz: np.ndarray = (p - y) / len(z)
    return dz
