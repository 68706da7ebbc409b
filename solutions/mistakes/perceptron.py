from collections.abc import Callable
from typing import Any

import numpy as np
from checks.helpers import Array, Pair
from perceptron import perceptron_epoch

from gradeck import mistake
from mistakes.common import argument_changed, bias_frozen, rate_missing

TASK = "perceptron_epoch"


def epoch(
    *args: Any,
    predict: Callable[[Array, Array, float], float] = lambda x, w, b: int(x @ w + b > 0),
    error: Callable[[int, float], float] = lambda y, y_hat: y - y_hat,
    w_step: Callable[[float, float], float] = lambda lr, error: lr * error,
    b_step: Callable[[float, float], float] = lambda lr, error: lr * error,
) -> Pair:
    """The right rule, with parts to exchange."""
    X, y, w, b, lr = args
    for x, label in zip(X, y, strict=True):
        miss = error(label, predict(x, w, b))
        w, b = w + w_step(lr, miss) * x, b + b_step(lr, miss)
    return w, b


@mistake(
    TASK,
    "error-reversed",
    cause="the error's sign is reversed, so the weights move to make their example more wrong",
    hint="After a 1 was taken for a 0, should x . w + b rise or fall?",
    card="perceptron-rule",
    variants={"b_sign": [1, -1]},
)
def away_from_the_label(*args: Any, b_sign: int) -> Pair:
    return epoch(*args, error=lambda y, y_hat: y_hat - y, b_step=lambda lr, e: b_sign * lr * e)


plus_minus_rule = mistake(
    TASK,
    "plus-minus-labels",
    cause="your rule is the one for labels -1 and +1, but these labels are 0 and 1",
    hint="Follow an example with label 0 through your code, once judged rightly and once wrongly.",
    card="perceptron-labels",
)


@plus_minus_rule
def label_as_direction(*args: Any) -> Pair:
    return epoch(*args, error=lambda y, y_hat: y * (y != y_hat))


@plus_minus_rule
def sign_as_prediction(*args: Any) -> Pair:
    return epoch(*args, predict=lambda x, w, b: np.sign(x @ w + b))


@mistake(
    TASK,
    "bias-wrong-way",
    cause="the bias moves against the error, while the weights move with it",
    hint="The bias is a weight whose input is always 1.",
    card="perceptron-bias",
)
def bias_as_threshold(*args: Any) -> Pair:
    return epoch(*args, b_step=lambda lr, error: -lr * error)


@bias_frozen(TASK)
def weights_only(*args: Any) -> Pair:
    return epoch(*args, b_step=lambda lr, error: 0)


@rate_missing(TASK, variants={"steps": [["w_step", "b_step"], ["w_step"], ["b_step"]]})
def unscaled(*args: Any, steps: list[str]) -> Pair:
    unit: dict[str, Any] = dict.fromkeys(steps, lambda lr, error: error)
    return epoch(*args, **unit)


@mistake(
    TASK,
    "batch-update",
    cause="all rows are predicted with the starting weights, but each must see the updates so far",
    hint="Predict one row and update, and only then look at the next row.",
    card="perceptron-row-by-row",
    variants={"combine": [np.sum, np.mean]},
)
def all_at_once(X: Array, y: Array, w: Array, b: float, lr: float, combine: Any) -> Pair:
    error = y - (X @ w + b > 0)
    return w + lr * combine(X.T * error, axis=1), b + lr * combine(error)


@mistake(
    TASK,
    "threshold-missing",
    cause="the error is taken from x . w + b itself, not from the prediction, which is 0 or 1",
    hint="A row that is classified rightly should change nothing.",
    card="perceptron-prediction",
)
def least_squares(*args: Any) -> Pair:
    return epoch(*args, predict=lambda x, w, b: x @ w + b)


@mistake(
    TASK,
    "threshold-at-half",
    cause="you predict 1 above 0.5, as for a probability, but the threshold of x . w + b is 0",
    hint="Nothing has squashed this sum into the range from 0 to 1.",
    card="perceptron-prediction",
)
def like_a_probability(*args: Any) -> Pair:
    return epoch(*args, predict=lambda x, w, b: int(x @ w + b > 0.5))


@mistake(
    TASK,
    "bias-missing",
    cause="the prediction leaves out the bias",
    hint="You update b, but does anything read it?",
    card="perceptron-prediction",
)
def through_the_origin(*args: Any) -> Pair:
    return epoch(*args, predict=lambda x, w, b: int(x @ w > 0))


@mistake(
    TASK,
    "return-in-loop",
    cause="your function ends after the first row",
    hint="Check how far the `return` is indented.",
    card="epoch",
)
def first_row_only(X: Array, y: Array, w: Array, b: float, lr: float) -> Pair:
    return perceptron_epoch(X[:1], y[:1], w, b, lr)


@argument_changed(TASK)
def in_place(X: Array, y: Array, w: Array, b: float, lr: float) -> Pair:
    w[:], b = perceptron_epoch(X, y, w, b, lr)
    return w, b
