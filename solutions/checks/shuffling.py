"""Reads the order of the examples off a trained network.

Take one layer, batches of one, and the unit vectors as examples, all of class 0. Example i alone
moves row i of W, by lr times the probability that was then left for class 1. That gives away the
bias at its turn, and the bias grows from turn to turn.
"""

from collections.abc import Iterator

import numpy as np

from checks.descent import Parameters, flat
from checks.helpers import offspring
from checks.randomness import sameness
from checks.runs import Run, close, in_stages
from checks.training import first_step_of_all
from gradeck import Measure

EXAMPLES = 12  # two shuffles of them agree once in 479 million


def order_of(run: Run) -> list[int] | None:
    """None if no order of right steps gives the result."""
    start, end = run.start(), run.end()
    left = (end[0] - start[0])[:, 0] / run.lr
    bias = np.log((1 - left) / left) - (start[0][:, 0] - start[0][:, 1])
    order: list[int] = np.argsort(bias).tolist()
    return order if leads_to(start, end, run, order) else None


def leads_to(start: Parameters, end: Parameters, run: Run, order: list[int]) -> bool:
    parameters = start
    for i in order:
        parameters = run.but(X=run.X[[i]], y=run.y[[i]]).step(parameters)
    return close(flat(end), flat(parameters), float(np.linalg.norm(flat(end) - flat(start))))


def shuffles(run: Run) -> Iterator[Measure]:
    X, y = np.eye(EXAMPLES), np.zeros(EXAMPLES, int)
    singly = run.but(X=X, y=y, sizes=[EXAMPLES, 2], epochs=1, batch_size=1, lr=0.1)
    return in_stages(first_step_of_all(run), _orders(singly))


def _orders(run: Run) -> Iterator[Measure]:
    name, order = "the order of the examples", order_of(run)
    if order is None:
        yield Measure(name, "unclear (no order of right steps gives this result)", "shuffled")
        return
    yield Measure(name, "as given" if order == sorted(order) else "shuffled", "shuffled")
    yield Measure("a second order from the same seed", sameness(order == order_of(run)), "the same")
    other = order_of(run.but(rng=offspring(run.rng, 1)[0]))
    yield Measure("the order from another seed", sameness(order == other), "different")
    twice = run.but(epochs=2)
    repeated = leads_to(twice.start(), twice.end(), run, order * 2)
    yield Measure("the second epoch's order", sameness(repeated), "different")
