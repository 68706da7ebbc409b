"""Mistakes of both training functions. Each replaces one method of `Loop`.

The checks describe a step in words, so a mistake belongs here only if no other, unrelated one
gets the same description.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from backprop import dense_backward
from checks.helpers import Array, Layers
from initialization import he

from gradeck import mistake
from mistakes import common
from mistakes.loop import Loop, instead_of
from mistakes.network import Network

MISTAKES: list[Any] = []


def in_loop(part: str, mark: Any, **details: Any) -> Callable[[Callable[..., Any]], None]:
    return lambda code: MISTAKES.extend(
        found
        for task in ("train", "train_sgd")
        for found in common.with_any_generator(mark(task, **details)(instead_of(part, code, task)))
    )


@in_loop("step", common.bias_frozen, variants={"frozen": [slice(None), slice(-1), slice(-1, None)]})
def weights_only(loop: Loop, layers: Layers, X: Array, y: Array, frozen: slice) -> Layers:
    stepped = loop.step(layers, X, y)
    for i in range(len(layers))[frozen]:
        stepped[i] = stepped[i][0], layers[i][1]
    return stepped


@in_loop(
    "run",
    mistake,
    id="return-in-loop",
    cause="you return from inside the loop, so training never gets past its first epoch",
    hint="Check how far the `return` is indented.",
    card="return-after-loop",
    variants={"also_after": [False, True]},
)
def one_epoch(loop: Loop, also_after: bool) -> Layers | None:
    layers = loop.start()
    for _ in range(loop.epochs):
        return loop.epoch(layers)
    return layers if also_after else None


@in_loop(
    "run",
    mistake,
    id="weights-drawn-again",
    cause="the weights are drawn afresh in every epoch, which throws away what was learnt",
    hint="What happens once belongs before the loop.",
    card="initialise-once",
    variants={"before": ["nothing", "everything", "biases"]},
)
def restarts(loop: Loop, before: str) -> Layers:
    """`before` is what is also set up ahead of the loop. Biases that are, are kept."""
    if before != "nothing":
        layers = loop.start()
    for _ in range(loop.epochs):
        fresh = loop.start()
        if before == "biases":
            fresh = [(W, b) for (W, _), (_, b) in zip(fresh, layers, strict=True)]
        layers = loop.epoch(fresh)
    return layers


@in_loop(
    "run",
    mistake,
    id="epoch-count",
    cause="your loop runs one epoch too few or too many",
    hint="Count what your `range` yields for epochs = 1.",
    card="epoch",
    variants={"extra": [-1, 1]},
)
def off_by_one(loop: Loop, extra: int) -> Layers:
    loop.epochs += extra
    return loop.run()


@in_loop(
    "moved",
    mistake,
    id="update-lost",
    cause="the updated values never reach the layers that you return",
    hint="Assigning to a loop's variable leaves the list that it came from as it was.",
    card="store-the-update",
)
def unmoved(loop: Loop, theta: Array, grad: Array) -> Array:
    return theta


@in_loop("moved", common.uphill)
def ascent(loop: Loop, theta: Array, grad: Array) -> Array:
    return theta + loop.lr * grad


@in_loop("moved", common.rate_missing, variants={"ranks": [(1, 2), (1,)]})
def unscaled(loop: Loop, theta: Array, grad: Array, ranks: tuple[int, ...]) -> Array:
    return theta - grad if theta.ndim in ranks else loop.moved(theta, grad)


@in_loop(
    "run",
    mistake,
    id="learning-rate-fixed",
    cause="you use a learning rate of your own, whichever the caller passes",
    hint="With lr = 0, no parameter should move.",
    card="sgd-update",
)
def own_rate(loop: Loop) -> Layers:
    loop.lr = 0.1
    return loop.run()


@in_loop("loss_gradient", common.gradient_summed)
def not_averaged(loop: Loop, Z: Array, y: Array) -> Array:
    return loop.loss_gradient(Z, y) * len(Z)


@in_loop("loss_gradient", common.divided_twice)
def averaged_again(loop: Loop, Z: Array, y: Array) -> Array:
    return loop.loss_gradient(Z, y) / len(Z)


@in_loop("moved", common.bias_gradient_averaged)
def db_mean(loop: Loop, theta: Array, grad: Array) -> Array:
    return loop.moved(theta, grad / len(loop.X) if theta.ndim == 1 else grad)


@in_loop("gradients", common.slope_missing, card="through-the-activation")
def no_slope(loop: Loop, X: Array, layers: Layers, d_out: Array) -> Layers:
    return Network(X, layers, loop.phi, np.ones_like, d_out).backward()


@in_loop("gradients", common.slope_of_output)
def slope_at_output(loop: Loop, X: Array, layers: Layers, d_out: Array) -> Layers:
    return Network(X, layers, loop.phi, lambda Z: loop.phi_prime(loop.phi(Z)), d_out).backward()


@in_loop(
    "gradients",
    mistake,
    id="updated-before-backward",
    cause="a layer is updated before the gradient has been passed back through its weights",
    hint="Work out all the gradients first, and only then change anything.",
    card="update-after-backward",
)
def through_new_weights(loop: Loop, X: Array, layers: Layers, d_out: Array) -> Layers:
    def layer(dZ: Array, A: Array, W: Array) -> tuple[Array, Array, Array]:
        return dense_backward(dZ, A, loop.moved(W, A.T @ dZ))

    return Network(X, layers, loop.phi, loop.phi_prime, d_out).backward(layer=layer)


@in_loop("run", common.activation_fixed, variants={"in_forward": [True, False]})
def always_tanh(loop: Loop, in_forward: bool) -> Layers:
    tanh, loop.phi_prime = common.USUAL_ACTIVATIONS[0]
    loop.phi = tanh if in_forward else loop.phi
    return loop.run()


@in_loop("run", common.rng_ignored)
def own_generator(loop: Loop, seed: int | None) -> Layers:
    loop.rng = np.random.default_rng(seed)
    return loop.run()


@in_loop(
    "start",
    mistake,
    id="biases-not-zero",
    cause="your biases do not start at 0",
    hint="Only the weights need to be random.",
    card="zero-biases",
)
def random_biases(loop: Loop) -> Layers:
    return [(W, loop.rng.normal(0, 0.1, b.shape)) for W, b in loop.start()]


@in_loop("weights", common.variance_as_deviation)
def no_root(loop: Loop, fan_in: int, fan_out: int) -> Array:
    return loop.rng.normal(0, 2 / (fan_in + fan_out), (fan_in, fan_out))


@in_loop(
    "weights",
    mistake,
    id="he-for-glorot",
    cause="your weights start with He's variance, but this exercise asks for Glorot's",
    hint="Glorot's variance depends on both sides of the layer.",
    card="glorot-variance",
)
def from_he(loop: Loop, fan_in: int, fan_out: int) -> Array:
    return he(fan_in, fan_out, loop.rng)


@in_loop("weights", common.weights_not_scaled)
def fixed_scale(loop: Loop, fan_in: int, fan_out: int, scale: float) -> Array:
    return loop.rng.normal(0, scale, (fan_in, fan_out))


@in_loop("weights", common.weights_all_equal)
def zeros(loop: Loop, fan_in: int, fan_out: int) -> Array:
    return np.zeros((fan_in, fan_out))
