"""Calls of a training function, and what it takes to compare their results."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from checks.helpers import Activation, Array, Rng
from gradeck import Measure

Parameters = list[Array]
"""W1, b1, W2, b2, and so on."""


@dataclass(frozen=True)
class Run:
    """One call of a training function. `call` hands it these values, when first needed."""

    call: Callable[["Run"], Any]
    X: Array
    y: Array
    sizes: list[int]
    phi: Activation
    phi_prime: Activation
    epochs: int
    batch_size: int
    lr: float
    rng: Rng

    def but(self, **changes: Any) -> Self:
        other = replace(self, **changes)
        if "start" in vars(self) and changes.keys() <= {"lr", "phi", "phi_prime"}:
            vars(other)["start"] = self.start  # these do not move it, which saves a call
        return other

    @cached_property
    def result(self) -> Any:
        return self.call(self)

    @cached_property
    def end(self) -> Parameters:
        return [part for W, b in self.result for part in (np.asarray(W, float), _vector(b))]

    @cached_property
    def start(self) -> Parameters:
        """Code may draw other numbers for no epochs, and may refuse lr = 0.

        So ask for steps too small to count, unless that moves the biases.
        """
        idle = [part * (np.abs(part) > 1e-20) for part in self.but(lr=1e-30).end]
        moved, unstarted = any(b.any() for b in idle[1::2]), self.but(epochs=0)
        return unstarted.end if moved and unstarted.result is not None else idle


def _vector(b: Any) -> Array:
    single = isinstance(b, np.matrix) or np.size(b) == 1
    return np.asarray(b, float).ravel() if single else np.asarray(b, float)


def flat(parameters: Parameters) -> Array:
    return np.concatenate([np.ravel(part) for part in parameters])


def length(array: Array) -> float:
    return float(np.linalg.norm(array))


def names(parameters: Parameters) -> list[str]:
    return [f"{'Wb'[i % 2]}{i // 2 + 1}" for i in range(len(parameters))]


def close(actual: Array, expected: Array, size: float) -> bool:
    """Equal to a thousandth of `size`: the length of a step, which float32 resolves."""
    return length(actual - expected) <= 1e-3 * size


def in_stages(*stages: Iterable[Measure]) -> Iterator[Measure]:
    """Stops after the first stage that fails, since the later ones would say nothing."""
    for stage in stages:
        measures = list(stage)
        yield from measures
        if not all(map(holds, measures)):
            return


def holds(measure: Measure) -> bool:
    if measure.within:
        return bool(abs(measure.value - measure.expected) <= measure.within)
    return bool(measure.value == measure.expected)
