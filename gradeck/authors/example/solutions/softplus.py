import numpy as np


def softplus(z: np.ndarray) -> np.ndarray:
    return np.asarray(np.logaddexp(0, z))


def softplus_backward(d_out: np.ndarray, z: np.ndarray) -> np.ndarray:
    sigmoid = np.exp(-np.logaddexp(0, -z))
    return np.asarray(d_out * sigmoid)
