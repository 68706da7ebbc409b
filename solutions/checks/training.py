"""Measures that both training functions share.

Any Glorot start is right, so steps are compared with gradient descent from the student's own
start for the same seed. Values are words and counts, which do not depend on that start.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from checks.descent import flat, logits
from checks.helpers import LINEAR, Array, offspring
from checks.randomness import follows_seed, sameness, spread
from checks.runs import Run, close, holds, in_stages, names
from gradeck import Measure

RIGHT_STEP = "-lr times its gradient"
LAYERS = "a list of (W, b)"


def form(run: Run) -> Iterator[Measure]:
    """That the result is a network of the right shapes, whose units can differ."""
    result = run.call(run)
    yield Measure(f"the result for epochs = {run.epochs}", _kind(result), LAYERS)
    if _kind(result) == LAYERS:
        parameters = run.but(call=lambda _: result).end()
        shapes = [shape for m, n in pairwise(run.sizes) for shape in ((m, n), (n,))]
        yield Measure("the number of layers", len(result), len(run.sizes) - 1)
        for name, part, shape in zip(names(parameters), parameters, shapes, strict=False):
            yield Measure(f"the shape of {name}", str(part.shape), str(shape))
        yield Measure("W1", "varied" if np.ptp(parameters[0]) else "one value throughout", "varied")


def _kind(result: Any) -> str:
    if result is None:
        return "None"
    is_list = isinstance(result, list | tuple)
    pairs = is_list and all(isinstance(item, list | tuple) and len(item) == 2 for item in result)
    if not pairs and isinstance(result, tuple) and result and _kind(result[0]) == LAYERS:
        return "the layers with something else beside them"
    return LAYERS if pairs else "not made of pairs"


def start(run: Run, wide: Run) -> Iterator[Measure]:
    """That no epochs give Glorot weights and zero biases, drawn with `rng`."""

    def values() -> Iterator[Measure]:
        parameters = wide.end()
        for name, part in zip(names(parameters), parameters, strict=True):
            if part.ndim == 2:
                yield from spread(f"the starting {name}", part, 2 / sum(part.shape))
            else:
                yield Measure(f"the starting {name}", "not 0" if part.any() else "0", "0")

    seeded = follows_seed(lambda rng: flat(run.but(rng=rng).end()).tolist(), run.rng)
    return in_stages(form(run), form(wide), values(), seeded)


def first_step(run: Run, of: str, setting: str = "") -> Iterator[Measure]:
    """How the weights ("W"), the biases ("b") or both move in one full-batch step."""
    start, end, N = run.start(), run.end(), len(run.X)
    multiples = {
        1: RIGHT_STEP,
        0: "0",
        -1: "+lr times its gradient",
        1 / run.lr: "-1 times its gradient",
        **{k: f"{k} times the right step" for k in (2, 3, N) if k > 1},
        **{1 / k: f"1/{k} of the right step" for k in (2, 3, N) if k > 1},
    }
    for name, before, after, right in zip(names(start), start, end, run.step(start), strict=True):
        if name[0] in of:
            size = float(np.linalg.norm(right - before)) + 1e-3 * run.lr
            found = (
                words
                for k, words in multiples.items()
                if close(after - before, k * (right - before), size)
            )
            step = next(found, "no simple multiple of its gradient")
            yield Measure(f"the first step of {name}{setting}", step, RIGHT_STEP)


def first_step_of_all(run: Run) -> Iterator[Measure]:
    return in_stages(form(run), first_step(run, "Wb"))


def first_step_of_biases(run: Run) -> Iterator[Measure]:
    return in_stages(form(run), first_step(run, "b"))


def first_step_of_weights(run: Run) -> Iterator[Measure]:
    return in_stages(form(run), _explained_first_step(run))


def repeats(measure: Callable[[Run], Iterable[Measure]]) -> int:
    """A wrong single step is right by chance for a few starts in a hundred, so try three."""
    return 3 if measure in (first_step_of_all, first_step_of_biases, first_step_of_weights) else 1


def _explained_first_step(run: Run) -> Iterator[Measure]:
    """The weights' first step and, if it is wrong, the same in settings that tell causes apart."""
    measures = list(first_step(run, "W"))
    yield from measures
    if not all(map(holds, measures)):
        yield from first_step(run.but(**LINEAR), "W", " for phi(z) = 3 z")
        yield from first_step(run.but(lr=1e-6), "W", " for lr = 1e-6")
        same = np.array_equal(flat(run.but(lr=run.lr / 2).end()), flat(run.end()))
        yield Measure("the result for half the lr", sameness(same), "different")


def step_count(run: Run, name: str, expected: int) -> Iterator[Measure]:
    """How many steps of gradient descent lead from the start to the result."""
    start, end = run.start(), flat(run.end())
    parameters, size = start, float(np.linalg.norm(end - flat(start)))
    found: int | str = "unclear (no number of right steps gives this result)"
    for count in range(3 * expected):
        if close(end, flat(parameters), size):
            found = count
            break
        parameters = run.step(parameters)
    yield Measure(name, found, expected)
    if found != expected and run.epochs > 1:
        same = np.array_equal(flat(start), flat(run.but(epochs=1).start()))
        yield Measure("with a tiny lr, the result of more epochs", sameness(same), "the same")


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
