from collections.abc import Callable
from typing import Any

import numpy as np
from checks.helpers import Array, Pair, Rng, Triple
from optimizers import adam_step, minibatches, momentum_step

from gradeck import mistake
from mistakes import common


def cut(order: Array, batch_size: int) -> list[Array]:
    return [order[start : start + batch_size] for start in range(0, len(order), batch_size)]


@common.with_any_generator
@common.remainder_lost("minibatches")
def full_batches_only(n: int, batch_size: int, rng: Rng) -> list[Array]:
    return minibatches(n, batch_size, rng)[: n // batch_size]


@common.with_any_generator
@common.remainder_lost("minibatches", cause="your loop ends one batch early, so the last is lost")
def all_but_the_last(n: int, batch_size: int, rng: Rng) -> list[Array]:
    return minibatches(n, batch_size, rng)[:-1]


@common.not_shuffled("minibatches")
def in_order(n: int, batch_size: int, rng: Rng) -> list[Array]:
    return cut(np.arange(n), batch_size)


@common.with_any_generator
@mistake(
    "minibatches",
    "shuffled-after-cutting",
    cause="you shuffle after cutting, so the same neighbours always share a batch",
    hint="Shuffle the examples first.",
    card="why-shuffle",
)
def shuffled_within(n: int, batch_size: int, rng: Rng) -> list[Array]:
    return [rng.permutation(batch) for batch in cut(np.arange(n), batch_size)]


@common.with_any_generator
@mistake(
    "minibatches",
    "drawn-with-replacement",
    cause="the indices are drawn independently, so some come twice and others never",
    hint="Put all the indices into a random order once, and cut that up.",
    card="each-example-once",
    variants={"all_full": [False, True], "repeats": [True, False]},
)
def with_replacement(n: int, batch_size: int, rng: Rng, all_full: bool, repeats: bool) -> Any:
    counts = [batch_size if all_full else len(rows) for rows in cut(np.arange(n), batch_size)]
    return [rng.choice(n, count, replace=repeats) for count in counts]


@common.with_any_generator
@mistake(
    "minibatches",
    "empty-batch",
    cause="you add a batch for the remainder even when nothing is left over",
    hint="Try a batch size that divides n.",
    card="steps-per-epoch",
)
def one_too_many(n: int, batch_size: int, rng: Rng) -> list[Array]:
    return np.split(rng.permutation(n), range(batch_size, n + 1, batch_size))


@common.with_any_generator
@mistake(
    "minibatches",
    "size-as-count",
    cause="you make batch_size batches, but it is the number of examples in each",
    hint="The second argument of `np.array_split` counts the pieces.",
    card="steps-per-epoch",
)
def that_many(n: int, batch_size: int, rng: Rng) -> list[Array]:
    return np.array_split(rng.permutation(n), batch_size)


@common.with_any_generator
@mistake(
    "minibatches",
    "remainder-merged",
    cause="the examples that are left over join full batches, but they need a batch of their own",
    hint="Dividing with `//` rounds the number of batches down.",
    card="remainder-batch",
    variants={"fewest": [0, 1]},
)
def too_few(n: int, batch_size: int, rng: Rng, fewest: int) -> list[Array]:
    return np.array_split(rng.permutation(n), max(n // batch_size, fewest))


@common.rng_ignored("minibatches")
def own_generator(n: int, batch_size: int, rng: Rng, seed: int | None) -> list[Array]:
    return minibatches(n, batch_size, np.random.default_rng(seed))


@common.uphill("sgd_step")
def ascent(theta: Array, grad: Array, lr: float) -> Array:
    return theta + lr * grad


@common.rate_missing("sgd_step")
def unscaled(theta: Array, grad: Array, lr: float) -> Array:
    return theta - grad


@common.argument_changed("sgd_step")
def in_place(theta: Array, grad: Array, lr: float) -> Array:
    theta -= lr * grad
    return theta


@common.uphill("momentum_step", variants={"sign": [1, -1]})
def rolls_uphill(theta: Array, v: Array, grad: Array, lr: float, beta: float, sign: int) -> Pair:
    return momentum_step(theta, v, sign * grad, -sign * lr, beta)


@mistake(
    "momentum_step",
    "velocity-dropped",
    cause="the old velocity does not carry over, so this is plain gradient descent",
    hint="With a gradient of 0, a moving parameter should keep moving.",
    card="momentum-velocity",
    variants={"share": [lambda beta: 1, lambda beta: beta, lambda beta: 1 + beta]},
)
def no_memory(theta: Array, v: Array, grad: Array, lr: float, beta: float, share: Any) -> Pair:
    return theta - lr * share(beta) * grad, share(beta) * grad


@mistake(
    "momentum_step",
    "velocity-dropped",
    cause="you return the old velocity, so the new one is lost before the next step",
    hint="The caller passes what you return back in.",
    card="momentum-velocity",
    variants={"used": [True, False]},
)
def not_kept(theta: Array, v: Array, grad: Array, lr: float, beta: float, used: bool) -> Pair:
    return theta - lr * (used * beta * v + grad), v


@mistake(
    "momentum_step",
    "velocity-dropped",
    cause="you update the velocity, but the step follows the gradient and never uses it",
    hint="With a gradient of 0, a moving parameter should keep moving.",
    card="momentum-order",
)
def not_followed(theta: Array, v: Array, grad: Array, lr: float, beta: float) -> Pair:
    return theta - lr * grad, beta * v + grad


@mistake(
    "momentum_step",
    "old-velocity",
    cause="the step follows the old velocity, from before this gradient was added",
    hint="Starting from rest, the very first step should already move theta.",
    card="momentum-order",
)
def a_step_behind(theta: Array, v: Array, grad: Array, lr: float, beta: float) -> Pair:
    return theta - lr * v, beta * v + grad


@mistake(
    "momentum_step",
    "momentum-averaged",
    cause="your velocity is a running mean, with 1 - beta on the gradient, but here it is a sum",
    hint="Some texts use that convention. The starter gives this course's.",
    card="momentum-velocity",
)
def running_mean(theta: Array, v: Array, grad: Array, lr: float, beta: float) -> Pair:
    return momentum_step(theta, v, (1 - beta) * grad, lr, beta)


@mistake(
    "momentum_step",
    "rate-in-velocity",
    cause="your velocity includes the learning rate, but here lr enters only in the step",
    hint="Some texts use that convention. The starter gives this course's.",
    card="momentum-velocity",
    variants={"sign": [1, -1]},
)
def scaled_velocity(theta: Array, v: Array, grad: Array, lr: float, beta: float, sign: int) -> Pair:
    v = beta * v + sign * lr * grad
    return theta - sign * v, v


@common.argument_changed("momentum_step", variants={"changed": [[0], [1], [0, 1]]})
def momentum_in_place(*args: Any, changed: list[int]) -> Any:
    return written_back(momentum_step(*args), args, changed)


def written_back(results: tuple[Array, ...], args: tuple[Any, ...], changed: list[int]) -> Any:
    for i in changed:
        args[i][...] = results[i]
    return results


def adam(
    *args: Any,
    correction: Callable[[float, int], float] = lambda beta, t: 1 - beta**t,
    corrected: str = "mv",
    step: Callable[..., Array] = lambda m, v, lr, eps: lr * m / (np.sqrt(v) + eps),
    power: int = 2,
) -> Triple:
    """The right step, with parts to exchange."""
    theta, m, v, grad, t, lr, beta1, beta2, eps = args
    m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad**power
    m_hat = m / correction(beta1, t) if "m" in corrected else m
    v_hat = v / correction(beta2, t) if "v" in corrected else v
    return theta - step(m_hat, v_hat, lr, eps), m, v


@common.uphill("adam_step")
def adam_uphill(theta: Array, *rest: Any) -> Triple:
    stepped, m, v = adam_step(theta, *rest)
    return 2 * theta - stepped, m, v


@mistake(
    "adam_step",
    "bias-correction-missing",
    cause="the step uses m or v without its bias correction",
    hint="Both running means start at 0. At t = 1, the corrected m should equal the gradient.",
    card="adam-bias-correction",
    variants={"corrected": ["", "m", "v"]},
)
def uncorrected(*args: Any, corrected: str) -> Triple:
    return adam(*args, corrected=corrected)


@mistake(
    "adam_step",
    "bias-correction-power",
    cause="the bias correction does not raise beta to the power t, so it is right at t = 1 only",
    hint="The correction should fade away as t grows.",
    card="adam-power-t",
    variants={
        "correction": [
            lambda beta, t: 1 - beta,
            lambda beta, t: (1 - beta) ** t,
            lambda beta, t: 1 - beta * t,
        ]
    },
)
def other_power(*args: Any, correction: Any) -> Triple:
    return adam(*args, correction=correction)


@mistake(
    "adam_step",
    "bias-correction-power",
    cause="one of the two bias corrections does not raise its beta to the power t",
    hint="Both corrections should fade away as t grows.",
    card="adam-power-t",
    variants={"position": [6, 7]},
)
def one_power(*args: Any, position: int) -> Triple:
    return adam(*args, correction=lambda beta, t: 1 - beta ** (1 if beta == args[position] else t))


@mistake(
    "adam_step",
    "bias-correction-beta",
    cause="both means are corrected with the same beta, but each has its own",
    hint="A mean's correction undoes the pull of its own beta towards 0.",
    card="adam-bias-correction",
    variants={"position": [6, 7]},
)
def one_beta(*args: Any, position: int) -> Triple:
    return adam(*args, correction=lambda _, t: 1 - args[position] ** t)


@mistake(
    "adam_step",
    "step-count-from-0",
    cause="you add 1 to t, but it already counts from 1",
    hint="At t = 1, the corrected m should equal the gradient.",
    card="adam-power-t",
)
def one_step_ahead(*args: Any) -> Triple:
    return adam(*args, correction=lambda beta, t: 1 - beta ** (t + 1))


@mistake(
    "adam_step",
    "corrected-state-returned",
    cause="you return the corrected means, so the next step would correct them again",
    hint="The corrected values serve this step only. Give them names of their own.",
    card="adam-state",
)
def hats_returned(*args: Any) -> Triple:
    (theta, m, v), (t, _, beta1, beta2) = adam_step(*args), args[4:8]
    return theta, m / (1 - beta1**t), v / (1 - beta2**t)


@mistake(
    "adam_step",
    "epsilon-misplaced",
    cause="the caller's eps is unused or misplaced: it is added to the root, in the denominator",
    hint="Check where the brackets of the root and of the denominator close.",
    card="adam-epsilon",
    variants={
        "step": [
            lambda m, v, lr, eps: lr * m / np.sqrt(v + eps),
            lambda m, v, lr, eps: lr * m / np.sqrt(v),
            lambda m, v, lr, eps: lr * m / np.sqrt(v) - eps,
            lambda m, v, lr, eps: lr * m / np.sqrt(v) + eps,
            lambda m, v, lr, eps: lr * (m / np.sqrt(v) + eps),
        ]
    },
)
def other_epsilon(*args: Any, step: Any) -> Triple:
    return adam(*args, step=step)


@mistake(
    "adam_step",
    "root-missing",
    cause="you divide by the mean square itself, not by its root",
    hint="Scaling all gradients by 1000 should hardly change the step.",
    card="adam-update",
)
def no_root(*args: Any) -> Triple:
    return adam(*args, step=lambda m, v, lr, eps: lr * m / (v + eps))


@mistake(
    "adam_step",
    "gradient-not-squared",
    cause="v averages the gradient, but it should average the gradient's square",
    hint="v goes under a root, so it must never be negative.",
    card="adam-moments",
)
def not_squared(*args: Any) -> Triple:
    return adam(*args, power=1)


@common.argument_changed("adam_step", variants={"changed": [[0], [1, 2], [0, 1, 2]]})
def adam_in_place(*args: Any, changed: list[int]) -> Any:
    return written_back(adam_step(*args), args, changed)
