from functools import partial

import numpy as np

from checks.helpers import Case, Rng, sizes
from gradeck import Check, Gradient, Task


def logits(rng: Rng, signs: list[int], y: list[int]) -> Case:
    """The signs are fixed, since they decide which terms of a formula matter."""
    return {"z": signs * sizes(rng, len(y), low=1.1, high=2.5), "y": np.array(y)}


def confident(rng: Rng, size: float, y: list[int]) -> Case:
    """The ordinary examples keep the loss and its gradient away from 0."""
    ordinary = -sizes(rng, 3, low=1.1, high=2.5)
    return {"z": np.array([size, -size, *ordinary]), "y": np.array([*y, 1, 1, 1])}


CHECKS = [
    Check("both labels", partial(logits, signs=[-1, 1, -1, 1], y=[1, 0, 0, 1]), weight=4),
    Check("one example, label 1", partial(logits, signs=[-1], y=[1])),
    Check("one example, label 0", partial(logits, signs=[1], y=[0])),
    Check("wrong at z = ±50", partial(confident, size=50, y=[0, 1]), repeat=2),
    Check("right at z = ±1000", partial(confident, size=1000, y=[1, 0]), repeat=2),
    Check("wrong at z = ±1000", partial(confident, size=1000, y=[0, 1]), repeat=2),
]

TASKS = [
    Task("sigmoid_loss", 5, CHECKS, batch="z"),
    Task("sigmoid_loss_gradient", 3, CHECKS, gradient=Gradient("sigmoid_loss", "z"), batch="z"),
]
