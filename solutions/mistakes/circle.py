from typing import Any

from checks.helpers import Layers

from mistakes import training
from mistakes.recipes import Assembled, Inlined, each_way

MISTAKES = [found for found in training.MISTAKES if found.task == "train"]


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
