from typing import Any

import numpy as np
from checks.helpers import Array, Layers
from sigmoid_loss import sigmoid_loss_gradient

from gradeck import mistake
from mistakes import common, training
from mistakes.loop import Loop, instead_of

MISTAKES = [found for found in training.MISTAKES if found.task == "train"]


@common.with_any_generator
@mistake(
    "train",
    "column-broadcast",
    cause="the logits are a column (N, 1) and y is (N,), so their difference is (N, N)",
    hint="Print the shape of the loss's gradient. It must be that of the network's output.",
    card="broadcast-column",
    variants={"product": [np.matmul, np.dot]},
)
def all_pairs(*args: Any, product: Any) -> Layers:
    def gradient(loop: Loop, Z: Array, y: Array) -> Array:
        dZ = sigmoid_loss_gradient(Z, y)
        product(dZ, np.ones((1, loop.sizes[1])))  # fails as the student's next product does
        return dZ

    return instead_of("loss_gradient", gradient, "train")(*args)
