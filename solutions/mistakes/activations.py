import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from activations import relu, relu_prime, sigmoid, sigmoid_prime, tanh_prime
from checks.helpers import Activation, Array

from gradeck import mistake
from mistakes.common import argument_changed

scalar_only = partial(
    mistake,
    id="scalar-only",
    cause="your code works on one number, but z is a whole array",
    hint="`if`, `max` and the `math` module take single numbers. NumPy works entry by entry.",
    card="elementwise-choice",
)
vectors_only = partial(
    mistake,
    id="vectors-only",
    cause="your loop takes each item of z for a number, but the items of a matrix are rows",
    hint="NumPy can treat every entry at once, whatever the shape, with no loop.",
    card="every-entry",
)
overflows = partial(
    mistake,
    id="exp-overflows",
    cause="an exponential overflows for z far from 0, and the result does not survive that",
    hint="A float cannot hold exp(1000), and infinity over infinity is NaN. Rearrange the formula.",
    card="sigmoid-overflow",
)
takes_activation = partial(
    mistake,
    id="derivative-takes-activation",
    cause="your formula expects the activation's output, but here derivatives take z itself",
    hint="Some texts use that convention. Here the function has to get from z to the output first.",
    card="derivative-takes-z",
)
applied_twice = partial(
    mistake,
    id="activation-applied-twice",
    cause="the activation is applied twice, which gives the slope at its output instead of at z",
    hint="Follow z through your code, and count how often it passes through the activation.",
    card="activation-once",
)


@mistake(
    "sigmoid",
    "exponent-sign",
    cause="the exponent has the wrong sign, so your curve falls from 1 to 0",
    hint="For a large positive z the sigmoid is near 1. What must the exponential be then?",
    card="sigmoid-formula",
)
def mirrored(z: Array) -> Array:
    return 1 / (1 + np.exp(z))


@mistake(
    "sigmoid",
    "denominator-brackets",
    cause="only the 1 is in the denominator, so you compute 1 + exp(-z)",
    hint="Python divides before it adds.",
    card="sigmoid-formula",
)
def unbracketed(z: Array) -> Array:
    return 1 / 1 + np.exp(-z)


@mistake(
    "sigmoid",
    "denominator-sign",
    cause="the denominator subtracts the exponential where it should add it",
    hint="Try z = 0, where the sigmoid is 1/2.",
    card="sigmoid-formula",
)
def with_a_pole(z: Array) -> Array:
    return 1 / (1 - np.exp(-z))


@overflows("sigmoid")
def ratio(z: Array) -> Array:
    return np.exp(z) / (1 + np.exp(z))


@overflows("sigmoid")
def with_math_exp(z: Array) -> Array:
    return np.vectorize(lambda x: 1 / (1 + math.exp(-x)))(z)


@vectors_only("sigmoid")
def loop_with_math_exp(z: Array) -> Array:
    return [1 / (1 + math.exp(-x)) for x in z]


@takes_activation("sigmoid_prime")
def of_sigmoid_output(z: Array) -> Array:
    return z * (1 - z)


@mistake(
    "sigmoid_prime",
    "slope-negated",
    cause="your slope is negative, like σ(σ - 1), but the sigmoid only rises",
    hint="Check the order of the subtraction, or the minus sign from the inner derivative.",
    card="sigmoid-derivative",
)
def negated(z: Array) -> Array:
    return sigmoid(z) * (sigmoid(z) - 1)


@applied_twice("sigmoid_prime")
def sigmoid_twice(z: Array) -> Array:
    return sigmoid_prime(sigmoid(z))


@mistake(
    "sigmoid_prime",
    "factor-misplaced",
    cause="one factor is built from z itself, but both are built from the sigmoid of z",
    hint="Give the sigmoid's value a name, and write the slope with that name alone.",
    card="sigmoid-derivative",
    variants={
        "slope": [
            lambda z: sigmoid(z) * (1 - z),
            lambda z: z * (1 - sigmoid(z)),
            lambda z: sigmoid(z) * sigmoid(1 - z),
        ]
    },
)
def half_applied(z: Array, slope: Activation) -> Array:
    return slope(z)


@overflows("sigmoid_prime", variants={"sign": [1, -1]})
def quotient_rule(z: Array, sign: int) -> Array:
    return np.exp(sign * z) / (1 + np.exp(sign * z)) ** 2


@takes_activation("tanh_prime")
def of_tanh_output(z: Array) -> Array:
    return 1 - z**2


@mistake(
    "tanh_prime",
    "square-added",
    cause="you add the square to 1, as in the derivative of tan, where that of tanh subtracts it",
    hint="tanh flattens out, so its slope must fade to 0 far from the origin.",
    card="tanh-derivative",
)
def plus_square(z: Array) -> Array:
    return 1 + np.tanh(z) ** 2


@applied_twice("tanh_prime")
def tanh_twice(z: Array) -> Array:
    return tanh_prime(np.tanh(z))


@mistake(
    "tanh_prime",
    "square-misplaced",
    cause="the square is missing or in the wrong place: it belongs to the value of tanh alone",
    hint="tanh²(z) is short for tanh(z) times tanh(z).",
    card="tanh-derivative",
    variants={
        "slope": [
            lambda z: 1 - np.tanh(z),
            lambda z: 1 - np.tanh(z**2),
            lambda z: (1 - np.tanh(z)) ** 2,
            lambda z: 1 - np.tanh(z) * 2,
        ]
    },
)
def other_square(z: Array, slope: Activation) -> Array:
    return slope(z)


@mistake(
    "tanh_prime",
    "slope-of-other-function",
    cause="this is the sigmoid's rule, a(1 - a), which does not hold for tanh",
    hint="Try z = 0, where tanh rises with slope 1.",
    card="tanh-derivative",
)
def sigmoid_rule(z: Array) -> Array:
    return np.tanh(z) * (1 - np.tanh(z))


@overflows("tanh_prime", variants={"sign": [1, -1]})
def from_one_exponential(z: Array, sign: int) -> Array:
    return 1 - ((np.exp(2 * sign * z) - 1) / (np.exp(2 * sign * z) + 1)) ** 2


@overflows("tanh_prime")
def from_two_exponentials(z: Array) -> Array:
    return 1 - (np.sinh(z) / np.cosh(z)) ** 2


max_reduces = mistake(
    "relu",
    "max-reduces",
    cause="`np.max` looks for the largest entry of one array, and does not compare two",
    hint="NumPy has another function, with a similar name, that compares entry by entry.",
    card="max-and-maximum",
)


@max_reduces
def z_as_axis(z: Array) -> Array:
    return np.max(0, z)


@max_reduces
def zero_as_axis(z: Array) -> Array:
    return np.max(z, 0)


@max_reduces
def of_a_pair(z: Array) -> Array:
    return np.max([0, z])


@mistake(
    "relu",
    "wrong-side-kept",
    cause="you keep the negative inputs and zero the positive ones",
    hint="ReLU is never negative.",
    card="relu-formula",
)
def negative_part(z: Array) -> Array:
    return np.minimum(0, z)


@mistake(
    "relu",
    "slope-for-value",
    cause="you return 1 for positive inputs, which is ReLU's slope and not its value",
    hint="ReLU lets a positive input through as it is.",
    card="relu-formula",
)
def step(z: Array) -> Array:
    return z > 0


@mistake(
    "relu",
    "integer-output",
    cause="the result takes its type from its first entry, and an integer 0 there cuts decimals",
    hint="`np.vectorize` guesses the type. Tell it, or return a float in every branch.",
    card="vectorize-type",
)
def typed_by_first_entry(z: Array) -> Array:
    return np.vectorize(lambda x: max(0, x))(z)


@argument_changed("relu")
def zeroed_in_place(z: Array) -> Array:
    z[z < 0] = 0
    return z


@mistake(
    "relu_prime",
    "value-for-slope",
    cause="you return ReLU's value where z is positive, not its slope",
    hint="On that side ReLU is a straight line. How steep is it?",
    card="relu-derivative",
)
def relu_again(z: Array) -> Array:
    return relu(z)


@mistake(
    "relu_prime",
    "negative-side-not-flat",
    cause="your slope is not 0 for negative z, where ReLU is flat",
    hint="Both sides need a value of their own.",
    card="relu-derivative",
    variants={"left": [lambda z: z, np.sign, np.ones_like]},
)
def one_side_set(z: Array, left: Activation) -> Array:
    return np.where(z > 0, 1, left(z))


@argument_changed("relu_prime")
def stepped_in_place(z: Array) -> Array:
    z[...] = z > 0
    return z


def entry_by_entry(right: Activation, is_single: Callable[[Array], object]) -> Iterator[object]:
    """`right`, but for code that first tries `is_single` on z, or on each of its items."""

    def on_number(z: Array) -> Array:
        is_single(z)
        return right(z)

    yield scalar_only(right.__name__)(on_number)
    yield vectors_only(right.__name__)(lambda z: np.array([on_number(item) for item in z]))


# `if`, `max` and `min` ask an array for its truth, and `math` asks it for a float.
NOT_ELEMENTWISE = [
    found
    for right in (sigmoid, sigmoid_prime, tanh_prime, relu, relu_prime)
    for is_single in (bool, float)
    for found in entry_by_entry(right, is_single)
]
