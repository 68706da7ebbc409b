"""A smooth ReLU, and its backward pass. The lesson is softplus.md."""

import numpy as np


def softplus(z: np.ndarray) -> np.ndarray:
    """log(1 + exp(z)), entry by entry. It must stay finite for z = 1000."""
    raise NotImplementedError


def softplus_backward(d_out: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The loss's gradient at z, given its gradient d_out at softplus(z). All have one shape."""
    raise NotImplementedError
