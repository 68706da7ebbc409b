from collections.abc import Iterator
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from checks.helpers import Case, Rng, learning_rate, numbers, sizes
from checks.randomness import follows_seed
from gradeck import Check, Measure, Task


def split(rng: Rng, n: int, batch_size: int) -> Case:
    return {"n": n, "batch_size": batch_size, "rng": rng}


def as_indices(batch: Any) -> list[Any]:
    """A boolean mask selects examples as well as their numbers do."""
    array = np.ravel(batch)
    return list((np.flatnonzero(array) if array.dtype == bool else array).tolist())


def covers(minibatches: Any, n: int, batch_size: int, rng: Rng) -> Iterator[Measure]:
    """The examples may also be spread evenly over the batches, as np.array_split does."""
    batches = [as_indices(batch) for batch in minibatches(n, batch_size, rng)]
    indices = [index for batch in batches for index in batch]
    yield Measure("the number of indices in all batches", len(indices), n)
    yield Measure("the number of batches", len(batches), ceil(n / batch_size))
    too_long = sum(len(batch) > batch_size for batch in batches)
    yield Measure("the number of batches longer than batch_size", too_long, 0)
    valid = all(type(index) is int and 0 <= index < n for index in indices)
    yield Measure("the number of indices that are no integer in range(n)", _any(not valid), "0")
    yield Measure("the number of repeated indices", _any(len(set(indices)) < len(indices)), "0")


def shuffles(minibatches: Any, n: int, batch_size: int, rng: Rng) -> Iterator[Measure]:
    def draw(rng: Rng) -> list[list[int]]:
        return [as_indices(batch) for batch in minibatches(n, batch_size, rng)]

    batches = draw(rng)
    indices = [index for batch in batches for index in batch]
    yield Measure("the order of the indices", _order(indices == sorted(indices)), _order(False))
    mixed = any(max(batch) - min(batch) >= len(batch) for batch in batches if batch)
    yield Measure("each batch", "a mix" if mixed else "a run of neighbours", "a mix")
    yield from follows_seed(draw, rng)


def _any(found: bool) -> str:
    return "above 0" if found else "0"


def _order(ascending: bool) -> str:
    return "ascending" if ascending else "shuffled"


def state(rng: Rng, shape: tuple[int, ...], t: int = 3, scale: float = 1) -> Case:
    """Before step 1, m and v are 0. The betas are low and eps is large, so that each matters."""
    history = 0.0 if t == 1 else scale
    return {
        "theta": numbers(rng, *shape),
        "grad": scale * numbers(rng, *shape),
        "m": history * numbers(rng, *shape) + 0.0,
        "v": history * scale * sizes(rng, *shape),
        "t": t,
        "lr": learning_rate(rng),
        "beta": float(sizes(rng, low=0.82, high=0.92)),
        "beta1": float(sizes(rng, low=0.7, high=0.85)),
        "beta2": float(sizes(rng, low=0.92, high=0.97)),
        "eps": 0.01,
    }


def moving(rng: Rng, shape: tuple[int, ...], t: int = 3, scale: float = 1) -> Case:
    """Momentum's v is a velocity, of either sign."""
    case = state(rng, shape, t, scale)
    return {**case, "v": case["m"]}


def step_checks(case: Any) -> list[Check]:
    return [
        Check("a vector", partial(case, shape=(3,)), repeat=2, weight=3),
        Check("a matrix", partial(case, shape=(2, 3), t=2), repeat=2, weight=2),
        Check("large gradients", partial(case, shape=(3,), t=5, scale=1000), repeat=2),
    ]


TASKS = [
    Task(
        "minibatches",
        2,
        [
            Check("full batches", partial(split, n=20, batch_size=5), repeat=1, measure=covers),
            Check(
                "a shorter last batch",
                partial(split, n=23, batch_size=4),
                repeat=1,
                weight=2,
                measure=covers,
            ),
            Check("one short batch", partial(split, n=20, batch_size=32), repeat=1, measure=covers),
            Check(
                "shuffled by rng",
                partial(split, n=48, batch_size=12),
                repeat=1,
                weight=2,
                measure=shuffles,
            ),
        ],
    ),
    Task("sgd_step", 1, step_checks(state)),
    Task(
        "momentum_step",
        2,
        [*step_checks(moving), Check("from rest", partial(moving, shape=(2,), t=1), repeat=2)],
        returns=("theta", "v"),
    ),
    Task(
        "adam_step",
        4,
        [
            *step_checks(state),
            Check("the first step", partial(state, shape=(2,), t=1), repeat=2, weight=2),
            Check("gradients as small as eps", partial(state, shape=(3,), scale=0.01), repeat=2),
        ],
        returns=("theta", "m", "v"),
    ),
]
