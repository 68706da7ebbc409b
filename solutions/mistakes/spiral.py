from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any

import numpy as np
from checks.helpers import Array, Layers

from gradeck import mistake
from mistakes import common, training
from mistakes.loop import Loop, instead_of

TASK = "train_sgd"
MISTAKES = [found for found in training.MISTAKES if found.task == TASK]


def in_loop(part: str, mark: Any) -> Callable[[Callable[..., Any]], list[Any]]:
    return lambda code: common.with_any_generator(mark(instead_of(part, code, TASK)))


@in_loop("batches", common.remainder_lost(TASK))
def full_batches_only(loop: Loop) -> list[Array]:
    return [rows for rows in loop.batches() if len(rows) == loop.batch_size]


@in_loop("batches", common.not_shuffled(TASK))
def in_order(loop: Loop) -> list[Array]:
    ends = np.cumsum([len(rows) for rows in loop.batches()])
    return np.split(np.arange(len(loop.X)), ends[:-1])


@in_loop(
    "batches",
    mistake(
        TASK,
        "shuffled-once",
        cause="you shuffle once, so every epoch has the same minibatches",
        hint="Check which loop the shuffle is in.",
        card="shuffle-every-epoch",
    ),
)
def same_batches(loop: Loop) -> Iterable[Array]:
    return deepcopy(loop).batches()


@in_loop("run", common.rng_ignored(TASK))
def own_shuffle(loop: Loop, seed: int | None) -> Layers:
    layers, loop.rng = loop.start(), np.random.default_rng(seed)
    for _ in range(loop.epochs):
        layers = loop.epoch(layers)
    return layers


@in_loop(
    "batches",
    mistake(
        TASK,
        "one-step-per-epoch",
        cause="an epoch takes a single step, where it should take one for each minibatch",
        hint="Check that batch_size is used, and that the update is inside the loop over batches.",
        card="steps-per-epoch",
    ),
)
def one_batch(loop: Loop) -> list[Array]:
    return [loop.rng.permutation(len(loop.X))]


@in_loop(
    "batches",
    mistake(
        TASK,
        "minibatch-ignored",
        cause="every step uses all the examples, whichever indices its minibatch holds",
        hint="Pick the minibatch's rows from X and from y, and use only those.",
        card="steps-per-epoch",
    ),
)
def all_rows(loop: Loop) -> list[Array]:
    return [np.arange(len(loop.X)) for _ in loop.batches()]


@in_loop(
    "run",
    mistake(
        TASK,
        "return-in-loop",
        cause="training ends after the first minibatch",
        hint="Check how far the `return` is indented.",
        card="return-after-loop",
        variants={"also_after": [False, True]},
    ),
)
def one_step(loop: Loop, also_after: bool) -> Layers | None:
    layers = loop.start()
    if loop.epochs:
        rows = next(iter(loop.batches()))
        return loop.step(layers, loop.X[rows], loop.y[rows])
    return layers if also_after else None


@in_loop(
    "loss_gradient",
    mistake(
        TASK,
        "batch-mean",
        cause="a minibatch's gradient is not divided by the number of examples in that minibatch",
        hint="That number is neither the size of the data set nor, for the last batch, batch_size.",
        card="batch-mean",
        variants={"count": [lambda loop: loop.batch_size, lambda loop: len(loop.X)]},
    ),
)
def other_count(loop: Loop, Z: Array, y: Array, count: Callable[[Loop], int]) -> Array:
    return loop.loss_gradient(Z, y) * len(Z) / count(loop)


@in_loop(
    "epoch",
    mistake(
        TASK,
        "labels-shuffled-apart",
        cause="the examples and the labels are not shuffled together, so they no longer match",
        hint="Draw one order, and use it for both.",
        card="shuffle-together",
    ),
)
def inputs_only(loop: Loop, layers: Layers) -> Layers:
    loop.X = loop.rng.permutation(loop.X)
    return loop.epoch(layers)
