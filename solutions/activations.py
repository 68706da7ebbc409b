"""Activation functions and their derivatives."""

import numpy as np


def sigmoid(z: np.ndarray) -> np.ndarray:
    # 1 / (1 + e^-z), with the denominator kept as a logarithm so that nothing overflows.
    a: np.ndarray = np.exp(-np.logaddexp(0, -z))
    return a


def sigmoid_prime(z: np.ndarray) -> np.ndarray:
    a = sigmoid(z)
    slope: np.ndarray = a * (1 - a)
    return slope


def tanh_prime(z: np.ndarray) -> np.ndarray:
    slope: np.ndarray = 1 - np.tanh(z) ** 2
    return slope


def relu(z: np.ndarray) -> np.ndarray:
    return np.where(z > 0, z, 0.0)


def relu_prime(z: np.ndarray) -> np.ndarray:
    return np.where(z > 0, 1.0, 0.0)
