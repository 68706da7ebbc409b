from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from checks.helpers import Activation, Array, Pair
from delta_rule import delta_rule_gradient, delta_rule_step

from gradeck import mistake
from mistakes import common

half_missing = partial(
    mistake,
    "mse",
    "half-missing",
    hint="This course's squared error has a factor that cancels when it is differentiated.",
    card="mse-half",
)


@common.loss_summed("mse", variants={"factor": [0.5, 1]})
def summed(y_hat: Array, y: Array, factor: float) -> Array:
    return factor * np.sum((y_hat - y) ** 2)


@half_missing(cause="the factor 1/2 is missing")
def not_halved(y_hat: Array, y: Array) -> Array:
    return np.sum((y_hat - y) ** 2) / len(y)


@half_missing(cause="the factor 1/2 is missing, and you average over entries, not over examples")
def plain_mean(y_hat: Array, y: Array) -> Array:
    return np.mean((y_hat - y) ** 2)


@common.mean_over_entries("mse")
def halved_mean(y_hat: Array, y: Array) -> Array:
    return np.mean((y_hat - y) ** 2) / 2


@mistake(
    "mse",
    "division-brackets",
    cause="you multiply by N where you mean to divide by it, as `/ 2 * N` does",
    hint="`/` and `*` go from left to right.",
    card="division-brackets",
)
def times_n(y_hat: Array, y: Array) -> Array:
    return np.sum((y_hat - y) ** 2) / 2 * len(y)


@mistake(
    "mse",
    "column-broadcast",
    cause="a column (N, 1) meets a vector (N,), so every prediction is compared with every target",
    hint="Print the shape of the difference. Both arguments arrive with the same shape.",
    card="broadcast-column",
    variants={
        "column": [
            lambda a: a.reshape(len(a), -1),
            lambda a: a.reshape(-1, 1),
            lambda a: a[:, None],
        ],
        "count": [lambda squares, N: N, lambda squares, N: squares.size],
    },
)
def all_pairs(y_hat: Array, y: Array, column: Activation, count: Any) -> Array:
    squares = (column(y_hat) - y) ** 2
    return squares.sum() / (2 * count(squares, len(y)))


@mistake(
    "mse",
    "squared-after-averaging",
    cause="you square after summing or averaging, so errors of opposite signs cancel",
    hint="Errors of +1 and -1 should not give a loss of 0.",
    card="square-then-average",
    variants={
        "loss": [
            lambda error: error.mean() ** 2,
            lambda error: error.mean() ** 2 / 2,
            lambda error: error.sum() ** 2 / (2 * len(error)),
            lambda error: (error.sum() / len(error)) ** 2 / 2,
            lambda error: (error.sum() / (2 * len(error))) ** 2,
            lambda error: np.sum(error.mean(axis=0) ** 2) / 2,
        ]
    },
)
def squared_last(y_hat: Array, y: Array, loss: Activation) -> Array:
    return loss(y_hat - y)


@mistake(
    "mse",
    "square-missing",
    cause="the errors, or their norm, are not squared",
    hint="Doubling every error should make the loss four times as large.",
    card="square-then-average",
    variants={"total": [np.sum, np.linalg.norm, lambda error: np.abs(error).sum()]},
)
def not_squared(y_hat: Array, y: Array, total: Activation) -> Array:
    return total(y_hat - y) / (2 * len(y))


@dataclass
class Batch:
    """A neuron and its examples, with the right values of all that lies between."""

    X: Array
    y: Array
    w: Array
    b: float
    phi: Activation
    phi_prime: Activation

    def __post_init__(self) -> None:
        self.z = self.X @ self.w + self.b
        self.y_hat = self.phi(self.z)
        self.error = self.y_hat - self.y
        self.delta = self.error * self.phi_prime(self.z)

    def gradient(self, delta: Array) -> Pair:
        return self.X.T @ delta / len(self.X), np.mean(delta)


def in_gradient(mark: Any, **details: Any) -> Callable[[Callable[..., Pair]], list[Any]]:
    """Marks a wrong gradient, and the step that works it out for itself."""

    def both(wrong: Callable[..., Pair]) -> list[Any]:
        def gradient(*args: Any, **variant: Any) -> Pair:
            return wrong(Batch(*args), **variant)

        def step(*args: Any, **variant: Any) -> Pair:
            return stepped(partial(gradient, **variant), *args)

        return [
            mark("delta_rule_gradient", **details)(gradient),
            mark("delta_rule_step", **details)(step),
        ]

    return both


def stepped(gradient: Callable[..., Pair], *args: Any) -> Pair:
    X, y, w, b, phi, phi_prime, lr = args
    dw, db = gradient(X, y, w, b, phi, phi_prime)
    return w - lr * dw, b - lr * db


@in_gradient(
    mistake,
    id="z-for-x",
    cause="you multiply delta by z, but a weight's gradient takes that weight's input x",
    hint="Differentiate z = w . x + b with respect to one weight.",
    card="weight-gradient-input",
    variants={
        "combine": [
            lambda terms, d: terms.mean(),
            lambda terms, d: np.full(d, terms.mean()),
            lambda terms, d: terms / len(terms),
            lambda terms, d: terms,
        ]
    },
)
def z_as_input(batch: Batch, combine: Callable[[Array, int], Array]) -> Pair:
    return combine(batch.delta * batch.z, len(batch.w)), batch.delta.mean()


@in_gradient(
    mistake,
    id="w-for-x",
    cause="you multiply delta by the weight, but a weight's gradient takes that weight's input x",
    hint="Differentiate z = w . x + b with respect to one weight, not to one input.",
    card="weight-gradient-input",
)
def w_as_input(batch: Batch) -> Pair:
    return batch.delta.mean() * batch.w, batch.delta.mean()


@in_gradient(common.slope_missing, card="delta-formula", variants={"summed": [False, True]})
def error_as_delta(batch: Batch, summed: bool) -> Pair:
    return batch.gradient(batch.error * (len(batch.X) if summed else 1))


@in_gradient(common.slope_missing, card="delta-formula", variants={"part": [0, 1]})
def in_one_part(batch: Batch, part: int) -> Pair:
    (dw, db), without = batch.gradient(batch.delta), batch.gradient(batch.error)
    return (dw, without[1]) if part else (without[0], db)


@in_gradient(common.slope_of_output)
def slope_at_output(batch: Batch) -> Pair:
    return batch.gradient(batch.error * batch.phi_prime(batch.y_hat))


@in_gradient(common.gradient_summed, variants={"powers": [(1, 1), (1, 0), (0, 1)]})
def not_averaged(batch: Batch, powers: tuple[int, int]) -> Pair:
    (dw, db), N = batch.gradient(batch.delta), len(batch.X)
    return dw * N ** powers[0], db * N ** powers[1]


@in_gradient(
    mistake,
    id="factor-two",
    cause="you keep the 2 from differentiating the square, which the loss's 1/2 cancels",
    hint="Differentiate the loss as `mse` defines it.",
    card="mse-half",
)
def doubled(batch: Batch) -> Pair:
    return batch.gradient(2 * batch.delta)


@in_gradient(
    mistake,
    id="error-of-z",
    cause="the error compares the target with z, but the neuron's output is phi(z)",
    hint="The loss never sees z, only what the activation makes of it.",
    card="delta-formula",
)
def before_activation(batch: Batch) -> Pair:
    return batch.gradient((batch.z - batch.y) * batch.phi_prime(batch.z))


@in_gradient(
    mistake,
    id="bias-missing",
    cause="the bias is left out of z",
    hint="The output and the slope are both taken at the full pre-activation.",
    card="pre-activation",
    variants={"in_output": [False, True]},
)
def without_bias(batch: Batch, in_output: bool) -> Pair:
    z = batch.z - batch.b
    return batch.gradient((batch.phi(batch.z if in_output else z) - batch.y) * batch.phi_prime(z))


@in_gradient(common.activation_fixed, variants={"own": common.USUAL_ACTIVATIONS})
def own_slope(batch: Batch, own: tuple[Activation, Activation]) -> Pair:
    return batch.gradient(batch.error * own[1](batch.z))


@in_gradient(common.activation_fixed, variants={"own": common.USUAL_ACTIVATIONS})
def own_activation(batch: Batch, own: tuple[Activation, Activation]) -> Pair:
    return batch.gradient((own[0](batch.z) - batch.y) * own[1](batch.z))


@in_gradient(common.activation_fixed, variants={"rule": common.OUTPUT_RULES})
def own_rule(batch: Batch, rule: Activation) -> Pair:
    return batch.gradient(batch.error * rule(batch.y_hat))


@common.gradient_negated("delta_rule_gradient")
def downhill(*args: Any) -> Pair:
    dw, db = delta_rule_gradient(*args)
    return -dw, -db


def scaled_step(*args: Any, of_w: float = 1, of_b: float = 1) -> Pair:
    """These multiples of the right steps."""
    X, y, w, b, phi, phi_prime, lr = args
    dw, db = delta_rule_gradient(X, y, w, b, phi, phi_prime)
    return w - of_w * lr * dw, b - of_b * lr * db


@common.uphill("delta_rule_step", variants={"signs": [(-1, -1), (-1, 1), (1, -1)]})
def ascent(*args: Any, signs: tuple[int, int]) -> Pair:
    return scaled_step(*args, of_w=signs[0], of_b=signs[1])


@common.bias_frozen("delta_rule_step")
def weights_only(*args: Any) -> Pair:
    return scaled_step(*args, of_b=0)


@common.rate_missing("delta_rule_step", variants={"in_w": [False, True]})
def unscaled(*args: Any, in_w: bool) -> Pair:
    return scaled_step(*args, of_w=1 if in_w else 1 / args[-1], of_b=1 / args[-1])


@common.divided_twice("delta_rule_step")
def averaged_again(*args: Any) -> Pair:
    return scaled_step(*args, of_w=1 / len(args[0]), of_b=1 / len(args[0]))


@common.argument_changed("delta_rule_step")
def in_place(X: Array, y: Array, w: Array, *rest: Any) -> Pair:
    w[:], b = delta_rule_step(X, y, w, *rest)
    return w, b
