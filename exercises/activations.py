"""Activation functions and their derivatives. The lesson is activations.md.

Every function works on each entry of an array of any shape, returns an array of that shape and
leaves `z` unchanged. Results must be finite for z = 1000 and z = -1000.
A derivative takes the pre-activation z, not the activation's output.
"""

import numpy as np


def sigmoid(z: np.ndarray) -> np.ndarray:
    """sigmoid(z) = 1 / (1 + exp(-z)), shaped like z."""
    raise NotImplementedError


def sigmoid_prime(z: np.ndarray) -> np.ndarray:
    """The slope of the sigmoid at z: sigmoid(z) (1 - sigmoid(z)), shaped like z."""
    raise NotImplementedError


def tanh_prime(z: np.ndarray) -> np.ndarray:
    """The slope of tanh at z: 1 - tanh(z)^2, shaped like z. NumPy has tanh itself."""
    raise NotImplementedError


def relu(z: np.ndarray) -> np.ndarray:
    """z where it is positive and 0 elsewhere, shaped like z."""
    raise NotImplementedError


def relu_prime(z: np.ndarray) -> np.ndarray:
    """The slope of ReLU at z: 1 where z > 0 and 0 where z < 0. At 0, choose what you like."""
    raise NotImplementedError
