from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from checks.helpers import Case, Rng
from checks.randomness import follows_seed, spread
from gradeck import Check, Measure, Task


def fans(rng: Rng, fan_in: int, fan_out: int) -> Case:
    return {"fan_in": fan_in, "fan_out": fan_out, "rng": rng}


def weights(W: Any, shape: tuple[int, int], variance: float) -> Iterator[Measure]:
    yield Measure("the shape of W", np.shape(W), shape)
    yield from spread("W", np.asarray(W, float), variance)


def glorot_spread(glorot: Any, fan_in: int, fan_out: int, rng: Rng) -> Iterator[Measure]:
    return weights(glorot(fan_in, fan_out, rng), (fan_in, fan_out), 2 / (fan_in + fan_out))


def he_spread(he: Any, fan_in: int, fan_out: int, rng: Rng) -> Iterator[Measure]:
    return weights(he(fan_in, fan_out, rng), (fan_in, fan_out), 2 / fan_in)


def seeded(draw: Any, fan_in: int, fan_out: int, rng: Rng) -> Iterator[Measure]:
    return follows_seed(lambda rng: np.ravel(draw(fan_in, fan_out, rng)).tolist(), rng)


def glorot_seeded(glorot: Any, fan_in: int, fan_out: int, rng: Rng) -> Iterator[Measure]:
    return seeded(glorot, fan_in, fan_out, rng)


def he_seeded(he: Any, fan_in: int, fan_out: int, rng: Rng) -> Iterator[Measure]:
    return seeded(he, fan_in, fan_out, rng)


def checks(variance: Callable[..., Any], seed: Callable[..., Any]) -> list[Check]:
    def check(name: str, m: int, n: int, measure: Callable[..., Any], weight: float) -> Check:
        case = partial(fans, fan_in=m, fan_out=n)
        return Check(name, case, repeat=1, weight=weight, measure=measure)

    return [
        check("a narrowing layer", 160, 80, variance, weight=3),
        check("a widening layer", 40, 200, variance, weight=3),
        check("a square layer", 70, 70, variance, weight=2),
        check("all randomness comes from rng", 2, 3, seed, weight=1),
    ]


TASKS = [
    Task("glorot", 2, checks(glorot_spread, glorot_seeded)),
    Task("he", 2, checks(he_spread, he_seeded)),
]
