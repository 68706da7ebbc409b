from functools import partial
from typing import Any

import numpy as np
from activations import sigmoid, sigmoid_prime
from checks.helpers import Array
from sigmoid_loss import sigmoid_loss

from gradeck import mistake
from mistakes import common

LOSS, GRADIENT = "sigmoid_loss", "sigmoid_loss_gradient"

log_of_zero = mistake(
    LOSS,
    "log-of-zero",
    cause="far from 0 the sigmoid rounds to exactly 0 or 1, and you then take the logarithm of 0",
    hint="Simplify on paper until the loss is written with z alone, and no probability.",
    card="log-of-zero",
)
clipping = partial(
    mistake,
    LOSS,
    "clipping-flattens",
    cause="clipping, or a small number inside the logarithm, caps the loss of the worst mistakes",
    hint="A wrong logit of 1000 costs about 1000. Work from z, and there is nothing to guard.",
    card="clipping-flattens",
)
logits_as_probabilities = partial(
    mistake,
    id="logits-as-probabilities",
    cause="you use z as if it were a probability, but it is a logit",
    hint="z may be any real number. What turns it into a probability?",
    card="logit",
)


def cross_entropy(p: Array, y: Array, eps: float = 0) -> Array:
    return -np.mean(y * np.log(p + eps) + (1 - y) * np.log(1 - p + eps))


def chosen_term(p: Array, y: Array) -> Array:
    """Takes only the logarithm that the label needs."""
    return -np.mean(np.log(np.where(y == 1, p, 1 - p)))


@log_of_zero
def as_written(z: Array, y: Array) -> Array:
    return cross_entropy(sigmoid(z), y)


@log_of_zero
def by_label(z: Array, y: Array) -> Array:
    return chosen_term(sigmoid(z), y)


@mistake(
    LOSS,
    "exp-overflows",
    cause="an exponential overflows at a logit of ±1000, before the logarithm can undo it",
    hint="Rewrite log(1 + exp(z)) so that no exponent is ever positive.",
    card="stable-softplus",
    variants={
        "loss": [
            lambda z, y: np.log1p(np.exp(z)) - y * z,
            lambda z, y: np.log1p(np.exp((1 - 2 * y) * z)),
        ]
    },
)
def naive_softplus(z: Array, y: Array, loss: Any) -> Array:
    return np.mean(loss(z, y))


@clipping(variants={"eps": common.EPSILONS})
def clipped_probability(z: Array, y: Array, eps: float) -> Array:
    return cross_entropy(np.clip(sigmoid(z), eps, 1 - eps), y)


@clipping(variants={"eps": [1e-3, 1e-4, 1e-5, 1e-16, 1e-20, 1e-30, 1e-100, 1e-300]})
def padded_logarithm(z: Array, y: Array, eps: float) -> Array:
    return cross_entropy(sigmoid(z), y, eps)


@clipping(variants={"limit": [10, 15, 20, 25, 30, 35, 36, 40, 50, 88, 100, 250, 500, 700, 709]})
def clipped_logit(z: Array, y: Array, limit: float) -> Array:
    return sigmoid_loss(np.clip(z, -limit, limit), y)


@common.minus_lost(LOSS)
def log_likelihood(z: Array, y: Array) -> Array:
    return -sigmoid_loss(z, y)


@mistake(
    LOSS,
    "minus-on-one-term",
    cause="the minus sign reaches only one of the two terms",
    hint="Both terms are logarithms of probabilities, and both must become costs. Check brackets.",
    card="cross-entropy-sign",
    variants={"sign": [1, -1]},
)
def half_negated(z: Array, y: Array, sign: int) -> Array:
    return sign * np.mean(y * np.logaddexp(0, -z) - (1 - y) * np.logaddexp(0, z))


@mistake(
    LOSS,
    "label-0-term-missing",
    cause="the term for label 0 is missing, so those examples cost nothing",
    hint="With one output, the probability of label 0 is what is left over from that of label 1.",
    card="binary-cross-entropy",
)
def ones_only(z: Array, y: Array) -> Array:
    return np.mean(y * np.logaddexp(0, -z))


@mistake(
    LOSS,
    "labels-swapped",
    cause="each example is scored as if it had the other label",
    hint="A large positive z with y = 1 should cost almost nothing. Check the sign of z.",
    card="loss-from-logits",
)
def other_label(z: Array, y: Array) -> Array:
    return sigmoid_loss(z, 1 - y)


@logits_as_probabilities(LOSS)
def no_sigmoid(z: Array, y: Array) -> Array:
    return cross_entropy(z, y)


@logits_as_probabilities(LOSS, variants={"eps": common.EPSILONS})
def clipped_for_sigmoid(z: Array, y: Array, eps: float) -> Array:
    return cross_entropy(np.clip(z, eps, 1 - eps), y)


@common.loss_summed(LOSS)
def summed(z: Array, y: Array) -> Array:
    return sigmoid_loss(z, y) * len(z)


@common.other_logarithm(LOSS)
def other_base(z: Array, y: Array, base: int) -> Array:
    return sigmoid_loss(z, y) / np.log(base)


@mistake(
    GRADIENT,
    "extra-sigmoid-slope",
    cause="you multiply p - y by the sigmoid's slope, which is already part of it",
    hint="That factor cancels against the slope of the logarithm. It stays only for squared error.",
    card="sigmoid-loss-gradient",
    variants={"averaged": [True, False]},
)
def slope_again(z: Array, y: Array, averaged: bool) -> Array:
    return (sigmoid(z) - y) * sigmoid_prime(z) / (len(z) if averaged else 1)


@logits_as_probabilities(GRADIENT)
def logit_minus_label(z: Array, y: Array) -> Array:
    return (z - y) / len(z)


@mistake(
    GRADIENT,
    "gradient-of-probability",
    cause="this is the gradient with respect to p, and the chain rule has to go on to z",
    hint="Multiply by the slope of p, and simplify: almost everything cancels.",
    card="sigmoid-loss-gradient",
)
def stops_at_p(z: Array, y: Array) -> Array:
    p = sigmoid(z)
    return (p - y) / (p * (1 - p)) / len(z)


@common.gradient_summed(GRADIENT)
def not_averaged(z: Array, y: Array) -> Array:
    return sigmoid(z) - y


@common.gradient_negated(GRADIENT)
def downhill(z: Array, y: Array) -> Array:
    return (y - sigmoid(z)) / len(z)


@mistake(
    GRADIENT,
    "gradient-reduced",
    cause="you average the examples' slopes into one number, but each logit has its own",
    hint="The 1/N scales each entry. Nothing is added up.",
    card="gradient-shape",
)
def one_number(z: Array, y: Array) -> Array:
    return np.mean(sigmoid(z) - y)


@mistake(
    GRADIENT,
    "exp-overflows",
    cause="an exponential overflows at a logit of 1000, and infinity over infinity is NaN",
    hint="Write the sigmoid so that only its denominator can overflow.",
    card="sigmoid-overflow",
)
def ratio(z: Array, y: Array) -> Array:
    return (np.exp(z) / (1 + np.exp(z)) - y) / len(z)
