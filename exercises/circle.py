"""Train a network to tell the inside of a circle from the outside. The lesson is circle.md.

Rows are examples, W is (fan_in, fan_out), and the loss is a mean over the examples. `phi_prime`
takes the pre-activation. Take all randomness from `rng`, and leave the other arguments unchanged.
You may import from your other files, as in `from backprop import backprop, forward`.
"""

from collections.abc import Callable

import numpy as np

Activation = Callable[[np.ndarray], np.ndarray]
Layers = list[tuple[np.ndarray, np.ndarray]]


def train(
    X: np.ndarray,
    y: np.ndarray,
    hidden: int,
    phi: Activation,
    phi_prime: Activation,
    epochs: int,
    lr: float,
    rng: np.random.Generator,
) -> Layers:
    """A 2-hidden-1 network, trained by full-batch gradient descent on the sigmoid loss.

    Start from Glorot weights and zero biases; for epochs = 0, return that start. phi follows the
    hidden layer, and the output is a logit. Each epoch is one step on all the examples: every W
    and b, minus lr times its gradient. If you print progress, allow for very few epochs.

    X: (N, 2)
    y: (N,), each 0 or 1

    Returns [(W1, b1), (W2, b2)], with the shapes (2, hidden), (hidden,), (hidden, 1) and (1,).
    """
    raise NotImplementedError
