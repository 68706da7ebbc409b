from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from checks.helpers import Array, Rng

from gradeck import mistake
from mistakes import common

Shape = tuple[int, int]
VARIANCES: dict[str, Callable[[int, int], float]] = {
    "glorot": lambda fan_in, fan_out: 2 / (fan_in + fan_out),
    "he": lambda fan_in, fan_out: 2 / fan_in,
}


def in_both(mark: Any, **details: Any) -> Callable[[Callable[..., Array]], list[Any]]:
    """Marks a wrong way to draw weights of a given variance, whichever scheme asks for it."""

    def scheme(
        variance: Any, draw: Any, fan_in: int, fan_out: int, rng: Rng, **variant: Any
    ) -> Array:
        return draw(variance(fan_in, fan_out), (fan_in, fan_out), rng, **variant)

    return lambda draw: [
        found
        for task, variance in VARIANCES.items()
        for found in common.with_any_generator(
            mark(task, **details)(partial(scheme, variance, draw))
        )
    ]


@in_both(common.variance_as_deviation)
def no_root(variance: float, shape: Shape, rng: Rng) -> Array:
    return rng.normal(0, variance, shape)


@in_both(common.variance_as_deviation, variants={"factor": [1, 3]})
def no_root_in_limit(variance: float, shape: Shape, rng: Rng, factor: int) -> Array:
    return rng.uniform(-1, 1, shape) * factor * variance


@in_both(
    mistake,
    id="limit-as-deviation",
    cause="the variance is 3 times too large, as when a uniform limit is used as a deviation",
    hint="The formula with a 6 in it gives the limit of a uniform draw.",
    card="uniform-variance",
)
def wide_normal(variance: float, shape: Shape, rng: Rng) -> Array:
    return rng.normal(0, np.sqrt(3 * variance), shape)


@in_both(
    mistake,
    id="deviation-as-limit",
    cause="the variance is 3 times too small, as when a deviation is used as a uniform limit",
    hint="Most numbers of a uniform draw lie well inside its limit.",
    card="uniform-variance",
)
def narrow_uniform(variance: float, shape: Shape, rng: Rng) -> Array:
    return rng.uniform(-1, 1, shape) * np.sqrt(variance)


@in_both(
    mistake,
    id="weights-all-positive",
    cause="you draw from 0 upwards, as `rand` and `random` do, so no weight is negative",
    hint="You need a distribution that is centred on 0.",
    card="weights-centred",
    variants={"factor": [1, 3]},
)
def from_zero_up(variance: float, shape: Shape, rng: Rng, factor: int) -> Array:
    return rng.random(shape) * np.sqrt(factor * variance)


@in_both(common.weights_all_equal, variants={"scale": [0, 1]})
def constant(variance: float, shape: Shape, rng: Rng, scale: int) -> Array:
    return np.full(shape, scale * rng.normal(0, np.sqrt(variance)))


@in_both(common.weights_not_scaled)
def fixed_scale(variance: float, shape: Shape, rng: Rng, scale: float) -> Array:
    return rng.normal(0, scale, shape)


@in_both(
    mistake,
    id="weights-transposed",
    cause="your W is (fan_out, fan_in), but here it is (fan_in, fan_out)",
    hint="Some libraries store it the other way round. Here each column of W is one neuron.",
    card="weight-shape",
)
def rows_as_neurons(variance: float, shape: Shape, rng: Rng) -> Array:
    return rng.normal(0, np.sqrt(variance), shape[::-1])


@in_both(common.rng_ignored)
def own_generator(variance: float, shape: Shape, rng: Rng, seed: int | None) -> Array:
    return np.random.default_rng(seed).normal(0, np.sqrt(variance), shape)


def normal(variance: float, fan_in: int, fan_out: int, rng: Rng) -> Array:
    return rng.normal(0, np.sqrt(variance), (fan_in, fan_out))


@common.with_any_generator
@mistake(
    "glorot",
    "one-fan-only",
    cause="your variance depends on one fan only, but Glorot's depends on both",
    hint="It is a compromise between the forward pass and the backward pass.",
    card="glorot-variance",
    variants={"numerator": [1, 2], "fan": [0, 1]},
)
def one_fan(fan_in: int, fan_out: int, rng: Rng, numerator: int, fan: int) -> Array:
    return normal(numerator / (fan_in, fan_out)[fan], fan_in, fan_out, rng)


@common.with_any_generator
@mistake(
    "glorot",
    "variance-halved",
    cause="the variance is half of Glorot's, as with 1 over the sum of the fans",
    hint="It is 1 over the average of the two fans.",
    card="glorot-variance",
)
def over_the_sum(fan_in: int, fan_out: int, rng: Rng) -> Array:
    return normal(1 / (fan_in + fan_out), fan_in, fan_out, rng)


@common.with_any_generator
@mistake(
    "glorot",
    "denominator-brackets",
    cause="only fan_in is in the denominator, and fan_out is added to the quotient",
    hint="Python divides before it adds.",
    card="glorot-variance",
)
def unbracketed(fan_in: int, fan_out: int, rng: Rng) -> Array:
    return normal(2 / fan_in + fan_out, fan_in, fan_out, rng)


@common.with_any_generator
@mistake(
    "he",
    "fan-out-for-fan-in",
    cause="your variance follows the fan-out, but He's follows the fan-in",
    hint="How many terms does one neuron sum?",
    card="he-variance",
)
def other_fan(fan_in: int, fan_out: int, rng: Rng) -> Array:
    return normal(2 / fan_out, fan_in, fan_out, rng)


@common.with_any_generator
@mistake(
    "he",
    "variance-halved",
    cause="the variance is half of He's, which leaves nothing to make up for ReLU",
    hint="ReLU zeroes about half of what it is given.",
    card="he-factor-two",
)
def not_doubled(fan_in: int, fan_out: int, rng: Rng) -> Array:
    return normal(1 / fan_in, fan_in, fan_out, rng)


@common.with_any_generator
@mistake(
    "he",
    "glorot-for-he",
    cause="this is Glorot's variance, but He's does not depend on the fan-out",
    hint="He's scheme looks at the forward pass only.",
    card="he-variance",
)
def both_fans(fan_in: int, fan_out: int, rng: Rng) -> Array:
    return normal(2 / (fan_in + fan_out), fan_in, fan_out, rng)
