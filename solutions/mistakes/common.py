"""Mistakes that several functions can have. Each is used as `@uphill("sgd_step")`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from activations import sigmoid
from checks.helpers import Activation

from gradeck import mistake

USUAL_ACTIVATIONS: list[tuple[Activation, Activation]] = [
    (np.tanh, lambda z: 1 - np.tanh(z) ** 2),
    (sigmoid, lambda z: sigmoid(z) * sigmoid(-z)),
    (lambda z: np.maximum(0, z), lambda z: z > 0),
]
"""(phi, phi_prime), for code that names an activation itself."""
EPSILONS = [*(10.0**-k for k in range(2, 17)), np.finfo(float).eps]
"""What students clip a probability to, or add to it, before they take its logarithm."""
OUTPUT_RULES: list[Activation] = [lambda a: 1 - a**2, lambda a: a * (1 - a)]
"""The slopes of tanh and the sigmoid, from their outputs."""


def with_any_generator(found: Any) -> list[Any]:
    """A mistake, and its twin that also draws from `np.random` instead of its last argument."""

    def twin(*args: Any, **variant: Any) -> Any:
        return found.code(*args[:-1], np.random.default_rng(0), **variant)

    return [found] if found.id == "rng-ignored" else [found, replace(found, code=twin)]


argument_changed = partial(
    mistake,
    id="argument-changed",
    cause="you write into the array that you were given",
    hint="`+=`, `-=` and `a[...] = ...` change an array in place. Make a new one instead.",
    card="arguments-unchanged",
)
samples_as_columns = partial(
    mistake,
    id="samples-as-columns",
    cause="your code has one example per column, but here each row is an example",
    hint="Formulas written as W x are transposed here. The starter gives each shape.",
    card="rows-are-examples",
)
activation_fixed = partial(
    mistake,
    id="activation-fixed",
    cause="you use one particular activation, whichever the caller passes",
    hint="The activation is an argument, and so is its slope where one is needed.",
    card="activation-is-argument",
)
slope_missing = partial(
    mistake,
    id="slope-missing",
    cause="the activation's slope is left out of the chain rule",
    hint="Each function on the way to the loss contributes one factor, and phi is one of them.",
)
slope_of_output = partial(
    mistake,
    id="slope-of-output",
    cause="phi_prime is given the activation's output, but it takes the pre-activation",
    hint="Keep the value that goes into phi: the slope is needed at that same point.",
    card="slope-at-pre-activation",
)
loss_summed = partial(
    mistake,
    id="loss-summed",
    cause="you summed over the examples where the loss takes their mean",
    hint="Repeating every example should leave the loss as it is.",
    card="loss-is-mean",
)
mean_over_entries = partial(
    mistake,
    id="mean-over-entries",
    cause="you divide by the number of entries, N times K, where the loss divides by N",
    hint="`np.mean` and `.size` count every entry. One example's terms are summed.",
    card="mean-over-examples",
)
minus_lost = partial(
    mistake,
    id="minus-sign-lost",
    cause="the minus sign is missing, so you return the log-likelihood and not a cost",
    hint="A loss should be near 0 for good predictions, and large and positive for bad ones.",
    card="cross-entropy-sign",
)
other_logarithm = partial(
    mistake,
    id="logarithm-base",
    cause="your logarithm has base 2 or 10, but this loss uses the natural one",
    hint="The logarithm has to undo the exponential.",
    card="natural-logarithm",
    variants={"base": [2, 10]},
)
gradient_summed = partial(
    mistake,
    id="gradient-not-averaged",
    cause="the loss is a mean over the examples, and its 1/N is missing from the gradient",
    hint="A constant factor in a function is also in its derivative.",
    card="gradient-of-mean",
)
gradient_negated = partial(
    mistake,
    id="gradient-negated",
    cause="this is target minus prediction, the downhill direction, but a gradient points uphill",
    hint="If the prediction is too high, does raising it make the loss grow or shrink?",
    card="descent-direction",
)
divided_twice = partial(
    mistake,
    id="divided-twice",
    cause="you divide by the number of examples, but the loss's gradient already holds that 1/N",
    hint="Find the one place where the mean is taken. After it, the chain rule only sums.",
    card="divide-once",
)
uphill = partial(
    mistake,
    id="step-uphill",
    cause="the step goes along the gradient, which is uphill",
    hint="The gradient points to where the loss grows fastest.",
    card="descent-direction",
)
rate_missing = partial(
    mistake,
    id="learning-rate-missing",
    cause="a step is not scaled by the learning rate",
    hint="With lr = 0, no parameter should move.",
    card="sgd-update",
)
bias_frozen = partial(
    mistake,
    id="bias-not-updated",
    cause="the weights learn, but a bias is never updated",
    hint="A bias is a parameter like any other.",
    card="update-every-parameter",
)
rng_ignored = partial(
    mistake,
    id="rng-ignored",
    cause="the random numbers do not come from the `rng` that you were given",
    hint="`np.random.…` and a generator of your own know nothing of the caller's seed.",
    card="use-the-generator",
    variants={"seed": [0, None]},  # the same numbers every time, or never
)
variance_as_deviation = partial(
    mistake,
    id="variance-as-deviation",
    cause="a square root is missing, so you scale the draws by the variance itself",
    hint="Multiplying numbers by s multiplies their variance by s squared.",
    card="deviation-not-variance",
)
weights_not_scaled = partial(
    mistake,
    id="weights-not-scaled",
    cause="your weights have one fixed scale, whatever the size of the layer",
    hint="The more terms a neuron sums, the smaller each must be.",
    card="large-weights-saturate",
    variants={"scale": [1, 0.1, 0.01]},
)
weights_all_equal = partial(
    mistake,
    id="weights-all-equal",
    cause="the weights start out equal, so the units of a layer can never come to differ",
    hint="Each weight needs a random number of its own.",
    card="break-symmetry",
)
bias_gradient_averaged = partial(
    mistake,
    id="bias-gradient-averaged",
    cause="you averaged where the chain rule sums",
    hint="The bias is added to every row. Any 1/N of the loss is already in the gradient you get.",
    card="bias-gradient-sum",
)
remainder_lost = partial(
    mistake,
    id="remainder-lost",
    cause="you keep only the full batches, so the examples that are left over are lost",
    hint="10 examples in batches of 4 make three batches.",
    card="remainder-batch",
)
not_shuffled = partial(
    mistake,
    id="not-shuffled",
    cause="the indices are cut into batches in their given order",
    hint="`rng.permutation` returns the shuffled array, and `rng.shuffle` changes its argument.",
    card="why-shuffle",
)
