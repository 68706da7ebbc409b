"""Measures that both training functions share.

Any Glorot start is right, so steps are compared with gradient descent from the student's own
start: what their function returns for the same seed and lr = 0. Values are words and counts,
which do not depend on that start.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from checks.descent import Loss, Parameters, descend, flat, logits
from checks.helpers import LINEAR, Activation, Array, Rng, offspring
from checks.randomness import follows_seed, sameness, spread
from gradeck import Measure

RIGHT_STEP = "-lr times its gradient"
NO_MULTIPLE = "something else"


@dataclass(frozen=True)
class Run:
    """One call of a training function. `call` hands it these values."""

    call: Callable[["Run"], Any]
    loss: Loss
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
        return replace(self, **changes)

    def end(self) -> Parameters:
        return [part for W, b in self.call(self) for part in (np.asarray(W, float), _vector(b))]

    def start(self) -> Parameters:
        return self.but(lr=0.0).end()

    def step(self, parameters: Parameters) -> Parameters:
        return descend(parameters, self.loss, self.X, self.y, self.phi, self.lr)


def _vector(b: Any) -> Array:
    single = isinstance(b, np.matrix) or np.size(b) == 1
    return np.asarray(b, float).ravel() if single else np.asarray(b, float)


def names(parameters: Parameters) -> list[str]:
    return [f"{'Wb'[i % 2]}{i // 2 + 1}" for i in range(len(parameters))]


def close(actual: Array, expected: Array, size: float) -> bool:
    """Equal to a thousandth of `size`: the length of a step, which float32 resolves."""
    return bool(np.linalg.norm(actual - expected) <= 1e-3 * size)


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


def form(run: Run) -> Iterator[Measure]:
    """That the result is a network of the right shapes, whose units can differ."""
    result = run.call(run)
    returned = "None" if result is None else "the layers"
    yield Measure(f"the result for epochs = {run.epochs}", returned, "the layers")
    if result is not None:
        parameters = run.but(call=lambda _: result).end()
        shapes = [shape for m, n in pairwise(run.sizes) for shape in ((m, n), (n,))]
        yield Measure("the list of shapes of W1, b1, ...", [p.shape for p in parameters], shapes)
        yield Measure("'the starting weights differ'", bool(np.ptp(parameters[0]) > 0))


def glorot_start(run: Run) -> Iterator[Measure]:
    def values() -> Iterator[Measure]:
        parameters = run.end()
        for name, part in zip(names(parameters), parameters, strict=True):
            if part.ndim == 2:
                yield from spread(f"the starting {name}", part, 2 / sum(part.shape))
            else:
                yield Measure(f"the starting {name}", "not 0" if part.any() else "0", "0")

    return in_stages(form(run), values())


def seeded(run: Run) -> Iterator[Measure]:
    return follows_seed(lambda rng: flat(run.but(rng=rng).end()).tolist(), run.rng)


def first_step(run: Run, of: str, setting: str = "") -> Iterator[Measure]:
    """How the weights ("W"), the biases ("b") or both move in one full-batch step."""
    start, end, N = run.start(), run.end(), len(run.X)
    multiples = {
        1: RIGHT_STEP,
        0: "0",
        -1: "+lr times its gradient",
        1 / run.lr: "-1 times its gradient",
        **{k: f"{k} times the right step" for k in (2, 3, N)},
        **{1 / k: f"1/{k} of the right step" for k in (2, 3, N)},
    }
    for name, before, after, right in zip(names(start), start, end, run.step(start), strict=True):
        if name[0] in of:
            size = float(np.linalg.norm(right - before)) + 1e-3 * run.lr
            found = (
                words
                for k, words in multiples.items()
                if close(after - before, k * (right - before), size)
            )
            yield Measure(
                f"the first step of {name}{setting}", next(found, NO_MULTIPLE), RIGHT_STEP
            )


def first_step_of_all(run: Run) -> Iterator[Measure]:
    return in_stages(form(run), first_step(run, "Wb"))


def first_step_of_biases(run: Run) -> Iterator[Measure]:
    return in_stages(form(run), first_step(run, "b"))


def first_step_of_weights(run: Run) -> Iterator[Measure]:
    return in_stages(form(run), _explained_first_step(run))


def _explained_first_step(run: Run) -> Iterator[Measure]:
    """The weights' first step and, if it is wrong, the same in settings that tell causes apart."""
    measures = list(first_step(run, "W"))
    yield from measures
    if not all(map(holds, measures)):
        yield from first_step(run.but(**LINEAR), "W", " for phi(z) = 3 z")
        yield from first_step(run.but(lr=1e-6), "W", " for lr = 1e-6")
        moved = any(b.any() for b in run.start()[1::2])
        yield Measure("the biases' step for lr = 0", "not 0" if moved else "0", "0")


def step_count(run: Run, name: str, expected: int) -> Iterator[Measure]:
    """How many steps of gradient descent lead from the start to the result."""
    start, end = run.start(), flat(run.end())
    parameters, size = start, float(np.linalg.norm(end - flat(start)))
    found: int | str = "undefined (no number of right steps gives these weights)"
    for count in range(3 * expected):
        if close(end, flat(parameters), size):
            found = count
            break
        parameters = run.step(parameters)
    yield Measure(name, found, expected)
    if found != expected and run.epochs > 1:
        same = np.array_equal(flat(start), flat(run.but(epochs=1).start()))
        yield Measure("with lr = 0, the result of more epochs", sameness(same), "the same")


def several_epochs(run: Run) -> Iterator[Measure]:
    name = f"the number of steps in {run.epochs} full-batch epochs"
    return in_stages(form(run), step_count(run, name, run.epochs))


def learns(run: Run, unseen: Array, is_right: Callable[[Array], Array]) -> Iterator[Measure]:
    """That one of three seeds gets 80% of the unseen points right."""
    rngs = offspring(run.rng, 4)[1:]  # the first has drawn the unseen points
    networks = (run.but(rng=rng).end() for rng in rngs)
    learnt = any(is_right(logits(unseen, net, run.phi)).mean() >= 0.8 for net in networks)
    verdict = "at least 80%" if learnt else "below 80%"
    yield Measure(
        f"the best accuracy of {len(rngs)} runs on unseen points", verdict, "at least 80%"
    )
