import numpy as np
from checks.helpers import Activation, Array

from gradeck import mistake
from mistakes.common import USUAL_ACTIVATIONS, activation_fixed, samples_as_columns


@mistake(
    "neuron",
    "bias-per-input",
    cause="the bias is inside the sum, so it is added once for each input",
    hint="A neuron has one bias, however many inputs it has.",
    card="bias-once",
)
def bias_in_the_sum(X: Array, w: Array, b: float, phi: Activation) -> Array:
    return phi(np.sum(X * w + b, axis=1))


@mistake(
    "neuron",
    "bias-missing",
    cause="the bias is left out",
    hint="With all inputs at 0, the output should still depend on b.",
    card="bias-purpose",
)
def no_bias(X: Array, w: Array, b: float, phi: Activation) -> Array:
    return phi(X @ w)


@mistake(
    "neuron",
    "bias-after-activation",
    cause="the bias is added after the activation, but it is part of what goes into it",
    hint="Check where the bracket of phi closes.",
    card="bias-before-activation",
)
def bias_outside(X: Array, w: Array, b: float, phi: Activation) -> Array:
    return phi(X @ w) + b


@mistake(
    "neuron",
    "bias-subtracted",
    cause="you subtract b like a threshold, but here it is a bias and is added",
    hint="A larger bias should raise the pre-activation.",
    card="neuron-formula",
)
def threshold(X: Array, w: Array, b: float, phi: Activation) -> Array:
    return phi(X @ w - b)


@mistake(
    "neuron",
    "activation-missing",
    cause="you return the pre-activation, and never apply phi",
    hint="The weighted sum is only the first of a neuron's two stages.",
    card="neuron-formula",
)
def linear(X: Array, w: Array, b: float, phi: Activation) -> Array:
    return X @ w + b


@activation_fixed("neuron", variants={"own": [phi for phi, _ in USUAL_ACTIVATIONS]})
def own_activation(X: Array, w: Array, b: float, phi: Activation, own: Activation) -> Array:
    return own(X @ w + b)


@mistake(
    "neuron",
    "products-not-summed",
    cause="`*` multiplies entry by entry, and the products of a row are never summed",
    hint="Each example should end up as one number.",
    card="matrix-product",
)
def elementwise(X: Array, w: Array, b: float, phi: Activation) -> Array:
    return phi(X * w + b)


@mistake(
    "neuron",
    "summed-over-examples",
    cause="your sum runs over the examples, but each example has a weighted sum of its own",
    hint="Rows are examples. Which axis holds one example's inputs?",
    card="rows-are-examples",
    variants={"axis": [None, 0]},
)
def other_axis(X: Array, w: Array, b: float, phi: Activation, axis: int | None) -> Array:
    return phi(np.sum(X * w, axis=axis) + b)


@samples_as_columns("neuron")
def weights_first(X: Array, w: Array, b: float, phi: Activation) -> Array:
    return phi(w @ X + b)
