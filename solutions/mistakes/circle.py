from typing import Any

import numpy as np
from checks.helpers import Array, Layers
from sigmoid_loss import sigmoid_loss_gradient

from gradeck import mistake
from mistakes import common, training
from mistakes.loop import Loop, instead_of
from mistakes.recipes import Assembled, Inlined, each_way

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


@each_way("train")
def from_earlier_exercises(
    inlined: Inlined,
    *args: Any,
    train: Any,
    glorot: Any,
    dense_forward: Any,
    forward: Any,
    sigmoid: Any,
    sigmoid_loss_gradient: Any,
    dense_backward: Any,
    backprop: Any,
    sgd_step: Any,
) -> Layers:
    return Assembled.of("train", *args).using(
        inlined,
        start=lambda: train(*args[:5], 0, *args[6:]),
        glorot=glorot,
        dense_forward=dense_forward,
        forward=forward,
        probabilities=sigmoid,
        loss_gradient=sigmoid_loss_gradient,
        dense_backward=dense_backward,
        backprop=backprop,
        sgd_step=sgd_step,
    )
