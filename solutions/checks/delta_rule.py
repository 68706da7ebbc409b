from functools import partial
from typing import Any

import numpy as np

from checks.helpers import LINEAR, SINE, TANH, Activation, Case, Rng, learning_rate, numbers, sizes
from checks.neuron import examples
from gradeck import Check, Gradient, Task


def predictions(rng: Rng, shape: tuple[int, ...], scale: float = 1) -> Case:
    y = numbers(rng, *shape)
    return {"y_hat": (scale * (y + numbers(rng, *shape, high=0.9))).round(2), "y": scale * y}


def labelled(rng: Rng, rows: int, inputs: int, activation: Case = TANH) -> Case:
    """The first target lies across 0 from the neuron's output, so that its error is large."""
    case = examples(rng, rows, inputs, activation)
    y = numbers(rng, rows, high=0.9)
    y[0] = -np.sign(case["X"][0] @ case["w"] + case["b"]) * abs(y[0])
    return {**case, "y": y, "lr": learning_rate(rng)}


def large_targets(rng: Rng) -> Case:
    return {**labelled(rng, 6, 3, LINEAR), "y": 1000 * sizes(rng, 6)}


def loss(mse: Any, X: Any, y: Any, w: Any, b: Any, phi: Activation) -> Any:
    return mse(phi(X @ w + b), y)


NEURON_CHECKS = [
    Check("more examples than inputs", partial(labelled, rows=5, inputs=3), weight=3),
    Check("as many examples as inputs", partial(labelled, rows=3, inputs=3)),
    Check("one row", partial(labelled, rows=1, inputs=3), weight=2),
    Check("another activation", partial(labelled, rows=4, inputs=5, activation=SINE), weight=2),
    Check("large errors", large_targets, repeat=2),
]

TASKS = [
    Task(
        "mse",
        3,
        [
            Check("one output", partial(predictions, shape=(5,)), weight=3),
            Check("several outputs", partial(predictions, shape=(4, 3)), repeat=2, weight=3),
            Check("one row", partial(predictions, shape=(1, 3))),
            Check("large errors", partial(predictions, shape=(6,), scale=1000), repeat=2),
        ],
        batch="y",
    ),
    Task(
        "delta_rule_gradient",
        5,
        NEURON_CHECKS,
        returns=("dw", "db"),
        gradient=Gradient(loss, ("w", "b")),
        batch="X",
    ),
    Task("delta_rule_step", 2, NEURON_CHECKS, returns=("w", "b"), batch="X"),
]
