"""Binary cross-entropy, from logits. The lesson is sigmoid_loss.md.

Both functions take logits z, not probabilities, and must be right at z = 1000 and z = -1000.
The loss is a mean over the N examples. Leave the arguments unchanged.
You may import from your other files, as in `from activations import sigmoid`.
"""

import numpy as np


def sigmoid_loss(z: np.ndarray, y: np.ndarray) -> float:
    """The mean of -y log(p) - (1 - y) log(1 - p), where p = sigmoid(z).

    Computed as written, this takes log(0) for large logits. The lesson has a form that does not.

    z: (N,)
    y: (N,), each 0 or 1

    Returns a number.
    """
    raise NotImplementedError


def sigmoid_loss_gradient(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The gradient of sigmoid_loss with respect to z: (p - y) / N.

    Returns an array of shape (N,).
    """
    raise NotImplementedError
