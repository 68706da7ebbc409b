"""Measures of random results. They ask nothing of the distribution or the order of the draws."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from checks.helpers import Array, Rng, offspring
from gradeck import Measure

# A right answer lies this many standard errors from its target less than once in 10^8 draws.
STANDARD_ERRORS = 7


def spread(name: str, W: Array, variance: float) -> Iterator[Measure]:
    """That the entries are independent draws with mean 0 and this variance."""
    varied = np.count_nonzero(np.diff(np.sort(W, axis=None)) > 0) >= W.size / 2
    yield Measure(f"the number of different values in {name}", _many(varied), _many(True))
    if not varied:
        return
    error = STANDARD_ERRORS / np.sqrt(W.size)
    yield Measure(f"the share of negative entries in {name}", np.mean(W < 0), 0.5, error / 2)
    yield Measure(f"the mean of {name}", W.mean(), 0, error * W.std())
    # Relative to the student's own variance, so that two tiny wrong ones are still told apart.
    yield Measure(f"the variance of {name}", W.var(), variance, error * np.sqrt(2) * W.var())


def follows_seed(draw: Callable[[Rng], Any], rng: Rng) -> Iterator[Measure]:
    """`draw` returns something that `==` compares as a whole."""
    first, other = draw(rng), draw(*offspring(rng, 1))
    yield Measure("a second result from the same seed", sameness(first == draw(rng)), "the same")
    yield Measure("the seed of rng", "ignored" if first == other else "followed", "followed")


def sameness(same: bool) -> str:
    return "the same" if same else "different"


def _many(varied: bool) -> str:
    return "about one per entry" if varied else "small"
