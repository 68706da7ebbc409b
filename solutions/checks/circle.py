from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from checks import training
from checks.helpers import LEAKY_RELU, TANH, Array, Case, Rng, learning_rate, numbers, offspring
from checks.runs import Run, in_stages
from gradeck import Check, Measure, Task


def circle(rng: Rng, n: int) -> tuple[Array, Array]:
    """Points of a square, labelled 1 in the disc that covers half of it."""
    X = rng.uniform(-2, 2, (n, 2)).round(2)
    return X, (np.sum(X**2, axis=1) < 8 / np.pi).astype(int)


def few_points(rng: Rng, epochs: int, hidden: int = 3, activation: Case = TANH) -> Case:
    """The labels are lopsided, so that the last bias has far to go."""
    return {
        "X": numbers(rng, 5, 2, low=0.5, high=2),
        "y": rng.permutation([1, 1, 1, 1, 0]),
        "hidden": hidden,
        "epochs": epochs,
        "lr": learning_rate(rng),
        "rng": rng,
        **activation,
    }


def one_point(rng: Rng) -> Case:
    case = few_points(rng, epochs=1)
    return {**case, "X": case["X"][:1], "y": case["y"][:1]}


def many_points(rng: Rng) -> Case:
    X, y = circle(rng, 200)
    return {"X": X, "y": y, "hidden": 8, "epochs": 150, "lr": 1.5, "rng": rng, **TANH}


def start(run: Run) -> Iterator[Measure]:
    """A wide layer has enough weights to show their variance."""
    wide = run.but(sizes=[2, 1500, 1], epochs=0)
    return training.start(run, wide)


def learns_circle(run: Run) -> Iterator[Measure]:
    unseen, labels = circle(offspring(run.rng, 1)[0], 300)
    few = run.but(X=run.X[:5], y=run.y[:5], sizes=[2, 3, 1], epochs=3, lr=0.3)
    learning = training.learns(run, unseen, labels)
    return in_stages(start(few), training.several_epochs(few), learning)


def check(
    name: str, case: Callable[[Rng], Case], measure: Callable[[Run], Iterable[Measure]], weight: int
) -> Check:
    def measure_run(
        train: Any,
        X: Any,
        y: Any,
        hidden: int,
        phi: Any,
        phi_prime: Any,
        epochs: int,
        lr: float,
        rng: Rng,
    ) -> Iterable[Measure]:
        def call(r: Run) -> Any:
            return train(r.X, r.y, r.sizes[1], r.phi, r.phi_prime, r.epochs, r.lr, r.rng)

        return measure(Run(call, X, y, [2, hidden, 1], phi, phi_prime, epochs, len(X), lr, rng))

    repeat = training.repeats(measure)
    return Check(name, case, repeat=repeat, weight=weight, measure=measure_run)


ONE_EPOCH = partial(few_points, epochs=1)

TASKS = [
    Task(
        "train",
        6,
        [
            check("the start", ONE_EPOCH, start, 2),
            check("the weights' first step", ONE_EPOCH, training.first_step_of_weights, 2),
            check("the biases' first step", ONE_EPOCH, training.first_step_of_biases, 2),
            check(
                "another activation",
                partial(few_points, epochs=1, hidden=6, activation=LEAKY_RELU),
                training.first_step_of_all,
                1,
            ),
            check("one example", one_point, training.first_step_of_all, 1),
            check("several epochs", partial(few_points, epochs=3), training.several_epochs, 4),
            check("that start and those steps learn the circle", many_points, learns_circle, 3),
        ],
        batch="X",
    )
]
