"""Measures that both training functions share.

Any Glorot start is right, so steps are judged from the student's own start for the same
seed. Values are words and counts, which do not depend on that start.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from checks.helpers import LINEAR, Array, offspring
from checks.landscape import accuracy, right_shadows, shadows
from checks.randomness import follows_seed, sameness, spread
from checks.runs import Parameters, Run, close, flat, holds, in_stages, length, names
from gradeck import Measure

RIGHT_STEP = "-lr times its gradient"
LAYERS = "a list of (W, b)"
UNCLEAR = "unclear (no number of right steps gives this result)"
ROUND_OFF = 1e-6  # what float32 may lose of a small network in a few steps


def form(run: Run) -> Iterator[Measure]:
    """That the result is a network of the right shapes, whose units can differ."""
    result = run.result
    yield Measure(f"the result for epochs = {run.epochs}", _kind(result), LAYERS)
    if _kind(result) == LAYERS:
        parameters = run.end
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
    """That no epochs give Glorot weights and zero biases, drawn with `rng`.

    It is the start of nothing unless `run`, which has epochs, returns a network too.
    """
    unstarted = run.but(epochs=0)

    def values() -> Iterator[Measure]:
        parameters = wide.end
        for name, part in zip(names(parameters), parameters, strict=True):
            if part.ndim == 2:
                yield from spread(f"the starting {name}", part, 2 / sum(part.shape))
            else:
                yield Measure(f"the starting {name}", "not 0" if part.any() else "0", "0")

    seeded = follows_seed(lambda rng: flat(unstarted.but(rng=rng).end).tolist(), run.rng)
    return in_stages(form(unstarted), form(wide), values(), seeded, form(run))


def first_step(run: Run, of: str, setting: str = "") -> Iterator[Measure]:
    """How the weights ("W"), the biases ("b") or both move in one full-batch step."""
    start, N = run.start, len(run.X)
    multiples = {
        1: RIGHT_STEP,
        0: "0",
        -1: "+lr times its gradient",
        1 / run.lr: "-1 times its gradient",
        **{k: f"{k} times the right step" for k in (2, 3, N) if k > 1},
        **{1 / k: f"1/{k} of the right step" for k in (2, 3, N) if k > 1},
    }
    moves = zip(names(start), shadows(start, run.end), right_shadows(run, start), strict=True)
    for name, moved, right in moves:
        if name[0] in of:
            size = length(right) + 1e-3 * run.lr
            found = (words for k, words in multiples.items() if close(moved, k * right, size))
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
        slow = run.but(lr=1e-6)
        yield from first_step(slow, "W", " for lr = 1e-6")
        same = np.array_equal(flat(slow.end), flat(run.end))
        yield Measure("the result for another lr", sameness(same), "different")


def _is_step(run: Run, before: Parameters, after: Parameters) -> bool:
    right = right_shadows(run, before)
    return close(shadows(before, after), right, length(right) + 1e-3)


def step_count(run: Run) -> int | str:
    """With a small lr all steps are nearly alike, so the distance covered counts them."""
    slow = run.but(lr=2e-4)
    moved, step = shadows(slow.start, slow.end), right_shadows(slow, slow.start)
    slack = 0.03 * length(step) + ROUND_OFF
    count = next((k for k in range(9) if length(moved - k * step) <= slack), UNCLEAR)
    # Several short steps can add up to the length of one.
    return UNCLEAR if count == 1 and not _is_step(run, run.start, run.end) else count


def several_epochs(run: Run) -> Iterator[Measure]:
    return in_stages(form(run), _one_step_per_epoch(run))


def _one_step_per_epoch(run: Run) -> Iterator[Measure]:
    """The results for fewer epochs are the stops on the way, if they have the same start."""
    name = f"the number of steps in {run.epochs} full-batch epochs"
    shorter = [run.but(epochs=epochs) for epochs in range(1, run.epochs)]
    stops = [run.start, *(one.end for one in shorter), run.end]
    if all(_is_step(run, before, after) for before, after in pairwise(stops)):
        yield Measure(name, run.epochs, run.epochs)
        return
    same = np.array_equal(flat(run.start), flat(shorter[0].start))
    if not same and _bends_with_the_loss(run.but(lr=0.01)):
        yield Measure(name, run.epochs, run.epochs)
        return
    count = step_count(run)
    yield Measure(name, UNCLEAR if count == run.epochs else count, run.epochs)
    yield Measure("with a tiny lr, the result of more epochs", sameness(same), "the same")


def _bends_with_the_loss(run: Run) -> bool:
    """For code that draws all its shuffles first, so that its start depends on `epochs`.

    Short steps stop close to the straight line from start to end. The slopes there must explain
    nearly all that sets the whole move apart from repeats of the first step.
    """
    ends = list(zip(run.start, run.end, strict=True))
    stops = ([a + (b - a) * k / run.epochs for a, b in ends] for k in range(run.epochs))
    steps = [right_shadows(run, stop) for stop in stops]
    bend = length(sum(steps) - run.epochs * steps[0])
    return length(shadows(run.start, run.end) - sum(steps)) <= 0.05 * bend + ROUND_OFF


def learns(run: Run, unseen: Array, labels: Array) -> Iterator[Measure]:
    """That one of three seeds gets 80% of the unseen points right."""
    rngs = offspring(run.rng, 4)[1:]  # the first has drawn the unseen points
    networks = (run.but(rng=rng).end for rng in rngs)
    learnt = any(accuracy(run.but(X=unseen, y=labels), net) >= 0.8 for net in networks)
    verdict = "at least 80%" if learnt else "below 80%"
    yield Measure(
        f"the best accuracy of {len(rngs)} runs on unseen points", verdict, "at least 80%"
    )
