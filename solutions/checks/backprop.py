"""Weights are of order 1 and no bias is 0: with tiny weights, a missing phi' hardly shows."""

from functools import partial
from itertools import pairwise

import numpy as np

from checks.helpers import SINE, TANH, Case, Rng, numbers
from gradeck import Check, Gradient, Task


def layer(rng: Rng, rows: int, fan_in: int, fan_out: int, scale: float = 1) -> Case:
    """The first row's outputs have both signs, so that a stray ReLU always shows."""
    A, W, b = numbers(rng, rows, fan_in), numbers(rng, fan_in, fan_out), numbers(rng, fan_out)
    flip = np.where(A[0] @ W + b > 0, 1, -1) * (-1) ** np.arange(fan_out)
    return {"A": scale * A, "W": flip * W, "b": scale * flip * b, "dZ": numbers(rng, rows, fan_out)}


def network(rng: Rng, rows: int, widths: list[int], activation: Case = TANH) -> Case:
    return {
        "X": numbers(rng, rows, widths[0]),
        "layers": [(numbers(rng, m, n), numbers(rng, n)) for m, n in pairwise(widths)],
        "d_out": numbers(rng, rows, widths[-1]),
        **activation,
    }


LAYER_CHECKS = [
    Check("all sizes differ", partial(layer, rows=5, fan_in=2, fan_out=3), repeat=2, weight=3),
    Check("square matrices", partial(layer, rows=3, fan_in=3, fan_out=3), repeat=2),
    Check("one row", partial(layer, rows=1, fan_in=3, fan_out=2), repeat=2, weight=2),
    Check("large inputs", partial(layer, rows=6, fan_in=3, fan_out=2, scale=1000), repeat=2),
]
NETWORK_CHECKS = [
    Check("one layer", partial(network, rows=4, widths=[2, 3]), repeat=2),
    Check("two layers", partial(network, rows=5, widths=[2, 3, 1]), repeat=2, weight=3),
    Check("four layers", partial(network, rows=5, widths=[2, 4, 3, 4, 2]), repeat=2, weight=3),
    Check("square matrices", partial(network, rows=3, widths=[3, 3, 3, 3]), repeat=1),
    Check("one row", partial(network, rows=1, widths=[2, 3, 2])),
    Check(
        "another activation",
        partial(network, rows=4, widths=[3, 2, 2], activation=SINE),
        repeat=2,
        weight=2,
    ),
]

TASKS = [
    Task("dense_forward", 2, LAYER_CHECKS, batch="A"),
    Task(
        "dense_backward",
        4,
        LAYER_CHECKS,
        returns=("dA", "dW", "db"),
        gradient=Gradient("dense_forward", ("A", "W", "b"), upstream="dZ"),
        batch="A",
    ),
    Task("forward", 4, NETWORK_CHECKS, batch="X"),
    Task(
        "backprop",
        8,
        NETWORK_CHECKS,
        each=("dW", "db"),
        gradient=Gradient("forward", "layers", upstream="d_out"),
        batch="X",
    ),
]
