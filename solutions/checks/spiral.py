from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from checks import training
from checks.helpers import LEAKY_RELU, TANH, Array, Case, Rng, learning_rate, numbers, offspring
from checks.runs import Run, in_stages
from checks.shuffling import each_example_once, shuffles
from gradeck import Check, Measure, Task


def spiral(rng: Rng, n: int) -> tuple[Array, Array]:
    """Points on three arms, each labelled with its arm."""
    y, radius = np.arange(n) % 3, rng.uniform(0.5, 3, n)
    angle = 2 * np.pi * y / 3 + 1.3 * radius + rng.normal(0, 0.12, n)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]).round(2), y


def few_points(rng: Rng, epochs: int, sizes: list[int], activation: Case = TANH) -> Case:
    """The labels are lopsided, so that the last biases have far to go."""
    return {
        "X": numbers(rng, 11, sizes[0], low=0.5, high=2),
        "y": rng.permutation([0] * 7 + [1, 1, 2, 2]),
        "sizes": sizes,
        "epochs": epochs,
        "batch_size": 11,
        "lr": learning_rate(rng),
        "rng": rng,
        **activation,
    }


def many_points(rng: Rng) -> Case:
    X, y = spiral(rng, 120)
    settings = {"sizes": [2, 16, 3], "epochs": 35, "batch_size": 32, "lr": 0.7}
    return {"X": X, "y": y, **settings, "rng": rng, **TANH}


def start(run: Run) -> Iterator[Measure]:
    """Wide layers have enough weights to show their variance."""
    wide = run.but(X=np.resize(run.X, (len(run.X), 30)), sizes=[30, 120, 40], epochs=0)
    return training.start(run, wide)


def steps_per_epoch(run: Run) -> Iterator[Measure]:
    return in_stages(training.form(run), _steps_on_copies(run), each_example_once(run))


def _steps_on_copies(run: Run) -> Iterator[Measure]:
    """On copies of one example every batch has the same gradient, whatever the shuffle.

    The example is short and the network has one layer, so that gradient is never near 0.
    """
    X, y = np.tile(run.X[0] / 2, (11, 1)), np.full(11, 2)
    copies = run.but(X=X, y=y, sizes=[2, 3], epochs=1, batch_size=4)
    name = "the number of steps in one epoch over 11 examples in batches of 4"
    yield Measure(name, training.step_count(copies), 3)


def learns_spiral(run: Run) -> Iterator[Measure]:
    unseen, labels = spiral(offspring(run.rng, 1)[0], 300)
    few = run.but(X=run.X[:7], y=run.y[:7], sizes=[2, 4, 3], epochs=3, batch_size=7, lr=0.3)
    learning = training.learns(run, unseen, labels)
    return in_stages(start(few), training.several_epochs(few), steps_per_epoch(few), learning)


def check(
    name: str, case: Callable[[Rng], Case], measure: Callable[[Run], Iterable[Measure]], weight: int
) -> Check:
    def measure_run(
        train_sgd: Any,
        X: Any,
        y: Any,
        sizes: list[int],
        phi: Any,
        phi_prime: Any,
        epochs: int,
        batch_size: int,
        lr: float,
        rng: Rng,
    ) -> Iterable[Measure]:
        def call(r: Run) -> Any:
            return train_sgd(
                r.X, r.y, r.sizes, r.phi, r.phi_prime, r.epochs, r.batch_size, r.lr, r.rng
            )

        return measure(Run(call, X, y, sizes, phi, phi_prime, epochs, batch_size, lr, rng))

    repeat = training.repeats(measure)
    return Check(name, case, repeat=repeat, weight=weight, measure=measure_run)


ONE_EPOCH = partial(few_points, epochs=1, sizes=[2, 4, 3])
DEEP = partial(few_points, epochs=1, sizes=[3, 5, 4, 3], activation=LEAKY_RELU)
THREE_EPOCHS = partial(few_points, epochs=3, sizes=[2, 4, 3])

TASKS = [
    Task(
        "train_sgd",
        6,
        [
            check("the start", ONE_EPOCH, start, 2),
            check("the weights' first step", ONE_EPOCH, training.first_step_of_weights, 2),
            check("the biases' first step", ONE_EPOCH, training.first_step_of_biases, 1),
            check("three layers and another activation", DEEP, training.first_step_of_all, 2),
            check("several epochs", THREE_EPOCHS, training.several_epochs, 3),
            check("one step per minibatch", ONE_EPOCH, steps_per_epoch, 2),
            check("shuffled by rng", ONE_EPOCH, shuffles, 1),
            check("that start and those steps learn the spiral", many_points, learns_spiral, 3),
        ],
        batch="X",
    )
]
