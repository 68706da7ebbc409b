"""Reads the order of the examples off a trained network.

Take one layer, batches of one, and the unit vectors as examples, all of class 0. Example i alone
moves row i of W, by lr times the probability that was then left for class 1. That gives away the
bias at its turn, and the bias grows from turn to turn.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from checks.descent import Parameters, flat
from checks.helpers import Array, offspring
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


def leads_to(start: Parameters, end: Parameters, run: Run, batches: Sequence[Array]) -> bool:
    """A batch is one index, or several."""
    parameters = start
    for rows in map(np.atleast_1d, batches):
        parameters = run.but(X=run.X[rows], y=run.y[rows]).step(parameters)
    return close(flat(end), flat(parameters), float(np.linalg.norm(flat(end) - flat(start))))


def _singly(run: Run) -> Run:
    X, y = np.eye(EXAMPLES), np.zeros(EXAMPLES, int)
    return run.but(X=X, y=y, sizes=[EXAMPLES, 2], epochs=1, batch_size=1, lr=0.1)


def each_example_once(run: Run) -> Iterator[Measure]:
    singly = _singly(run)
    yield _data_used(singly, order_of(singly))


def _data_used(run: Run, order: list[int] | None) -> Measure:
    right = "one minibatch, with each example in just one"
    if order is not None:
        data = right
    elif leads_to(run.start(), run.end(), run, [np.arange(EXAMPLES)] * EXAMPLES):
        data = "all of X"
    else:
        data = "unclear (no order of the examples gives this result)"
    return Measure("the data for each step", data, right)


def shuffles(run: Run) -> Iterator[Measure]:
    return in_stages(first_step_of_all(run), _orders(_singly(run)))


def _orders(run: Run) -> Iterator[Measure]:
    name, order = "the order of the examples", order_of(run)
    yield _data_used(run, order)
    if order is None:
        return
    yield Measure(name, "as given" if order == sorted(order) else "shuffled", "shuffled")
    yield Measure("a second order from the same seed", sameness(order == order_of(run)), "the same")
    other = order_of(run.but(rng=offspring(run.rng, 1)[0]))
    yield Measure("the order from another seed", sameness(order == other), "different")
    twice = run.but(epochs=2)
    repeated = leads_to(twice.start(), twice.end(), run, order * 2)
    yield Measure("the second epoch's order", sameness(repeated), "different")
