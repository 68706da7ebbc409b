"""Train a deep network to tell the arms of a spiral apart. The lesson is spiral.md.

Rows are examples, W is (fan_in, fan_out), and the loss is a mean over a batch. `phi_prime` takes
the pre-activation. Take all randomness from `rng`, and leave the other arguments unchanged.
You may import from your other files, as in `from optimizers import minibatches`.
"""

from collections.abc import Callable

import numpy as np

Activation = Callable[[np.ndarray], np.ndarray]
Layers = list[tuple[np.ndarray, np.ndarray]]


def train_sgd(
    X: np.ndarray,
    y: np.ndarray,
    sizes: list[int],
    phi: Activation,
    phi_prime: Activation,
    epochs: int,
    batch_size: int,
    lr: float,
    rng: np.random.Generator,
) -> Layers:
    """A network of any depth, trained by stochastic gradient descent on the softmax loss.

    Start from Glorot weights and zero biases; for epochs = 0, return that start. phi follows each
    layer but the last, whose outputs are logits. Each epoch shuffles the examples anew and takes
    one step per minibatch, a shorter last one too: every W and b, minus lr times its gradient.
    If you print progress, allow for very few epochs.

    X: (N, sizes[0])
    y: (N,), integer labels from 0 to sizes[-1] - 1
    sizes: the widths from input to output; [2, 16, 16, 3] makes three layers

    Returns a list of (W, b), first layer first.
    """
    raise NotImplementedError
