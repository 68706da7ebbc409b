"""What can be seen of a network from outside: which points it gets right, and how its loss slopes.

Students get these files, so nothing here works out a gradient. A step is judged by its shadows on
a few fixed directions instead: along each, a right step moves by -lr times the loss's slope.
"""

from functools import cache

import numpy as np

from checks.helpers import Array
from checks.runs import Parameters, Run

DIRECTIONS = 4
NUDGE = 1e-8  # so short that it hardly ever crosses a kink


def _leads(run: Run, parameters: Parameters) -> Array:
    """How far each class is ahead of the label, as (..., N, K). Networks may come stacked."""
    signal = run.X
    for i in range(0, len(parameters), 2):
        signal = (run.phi(signal) if i else signal) @ parameters[i]
        signal = signal + parameters[i + 1][..., np.newaxis, :]
    if signal.shape[-1] == 1:  # a lone output is the lead of class 1 over class 0
        signal = signal * [0, 1]
    return signal - signal[..., np.arange(len(run.y)), run.y, np.newaxis]


def accuracy(run: Run, parameters: Parameters) -> float:
    return float(np.mean(np.sum(_leads(run, parameters) >= 0, axis=-1) == 1))


@cache
def _directions(shape: tuple[int, ...]) -> Array:
    """Scaled so that an array's shadows are about as long as it is."""
    return np.random.default_rng(0).normal(0, DIRECTIONS**-0.5, (DIRECTIONS, *shape))


def shadows(before: Parameters, after: Parameters) -> Array:
    """How far each W and b has moved along each of its directions, one row for each."""
    moves = (new - old for old, new in zip(before, after, strict=True))
    return np.array([_directions(m.shape).reshape(DIRECTIONS, -1) @ m.ravel() for m in moves])


def right_shadows(run: Run, parameters: Parameters) -> Array:
    """The shadows that one full-batch step from here must have."""
    stacks = []
    for i, part in enumerate(parameters):
        nudges = np.zeros((len(parameters), DIRECTIONS, *part.shape))
        nudges[i] = NUDGE * _directions(part.shape)
        stacks.append(np.array([part - nudges, part + nudges]))
    behind, ahead = np.log(np.exp(_leads(run, stacks)).sum(axis=-1)).mean(axis=-1)
    return run.lr * (behind - ahead) / (2 * NUDGE)
