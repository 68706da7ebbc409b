"""Reads the order of the examples off a trained network.

Take one layer, batches of one, and the unit vectors as examples, all of class 0. Example i alone
moves row i of W, by lr times the probability that was then left for class 1. That gives away the
bias at its turn, and the bias grows from turn to turn.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from checks.helpers import Array, offspring
from checks.randomness import sameness
from checks.runs import Run, close, flat, in_stages, length
from checks.training import first_step_of_all
from gradeck import Measure

EXAMPLES = 12  # two shuffles of them agree once in 479 million


def order_of(run: Run) -> list[int] | None:
    """None if no order of right steps gives the result."""
    start, end = run.start, run.end
    left = (end[0] - start[0])[:, 0] / run.lr
    bias = np.log((1 - left) / left) - (start[0][:, 0] - start[0][:, 1])
    order: list[int] = np.argsort(bias).tolist()
    return order if leads_to(run, order) else None


def leads_to(run: Run, batches: Sequence[Array]) -> bool:
    """A batch is one index, or several. Class 1 loses whatever class 0 gains."""
    W, b = run.start
    lead, gains = W[:, 0] - W[:, 1] + b[0] - b[1], np.zeros(EXAMPLES)
    for rows in batches:
        odds = np.exp(lead[rows] + 2 * (gains[rows] + gains.sum()))
        gains[rows] += run.lr / np.size(rows) / (1 + odds)
    moved = flat(run.end) - flat(run.start)
    return close(moved, np.outer([*gains, gains.sum()], [1, -1]).ravel(), length(moved))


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
    elif leads_to(run, [np.arange(EXAMPLES)] * EXAMPLES):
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
    again = order_of(run.but(rng=run.rng))
    yield Measure("a second order from the same seed", sameness(order == again), "the same")
    other = order_of(run.but(rng=offspring(run.rng, 1)[0]))
    yield Measure("the order from another seed", sameness(order == other), "different")
    repeated = leads_to(run.but(epochs=2), order * 2)
    yield Measure("the second epoch's order", sameness(repeated), "different")
