from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from backprop import backprop, dense_backward, dense_forward, forward
from checks.helpers import Activation, Array, Layers, Triple

from gradeck import mistake
from mistakes import common
from mistakes.network import Network

weights_transposed = partial(
    mistake,
    id="weights-transposed",
    cause="your code expects W as (fan_out, fan_in), but here it is (fan_in, fan_out)",
    hint="Some libraries store it the other way round. Here each column of W is one neuron.",
    card="weight-shape",
)
bias_missing = partial(
    mistake,
    id="bias-missing",
    cause="a layer's bias is left out",
    hint="With all inputs at 0, a layer's output should still depend on b.",
    card="dense-forward",
)
output_activated = partial(
    mistake,
    id="activation-on-output",
    cause="you treat the last layer as if phi followed it, but its output is left as it is",
    hint="The last layer is the exception in your loop.",
    card="no-output-activation",
)
one_depth = partial(
    mistake,
    id="one-depth-only",
    cause="your code is written for one number of layers, but `layers` may have any length",
    hint="Every hidden layer takes the same step, so one loop serves them all.",
    card="any-depth",
)


@bias_missing("dense_forward")
def no_bias(A: Array, W: Array, b: Array) -> Array:
    return A @ W


@weights_transposed("dense_forward")
def rows_as_neurons(A: Array, W: Array, b: Array) -> Array:
    return A @ W.T + b


@common.samples_as_columns(
    "dense_forward", variants={"turn": [np.asarray, np.transpose], "shape": [(-1,), (-1, 1)]}
)
def weights_first(A: Array, W: Array, b: Array, turn: Activation, shape: Any) -> Array:
    return turn(W) @ A + b.reshape(shape)


@mistake(
    "dense_forward",
    "elementwise-product",
    cause="`*` multiplies entry by entry, but a layer needs the matrix product",
    hint="Each neuron sums over all of its inputs.",
    card="matrix-product",
)
def elementwise(A: Array, W: Array, b: Array) -> Array:
    return A * W + b


@mistake(
    "dense_forward",
    "activation-in-layer",
    cause="you apply an activation, but this function stops at the pre-activation",
    hint="Whether phi follows a layer is up to `forward`.",
    card="dense-forward",
    variants={"own": common.USUAL_ACTIVATIONS},
)
def activated(A: Array, W: Array, b: Array, own: Any) -> Array:
    return own[0](A @ W + b)


def in_layer(mark: Any, **details: Any) -> Callable[[Callable[..., Triple]], list[Any]]:
    """Marks a wrong dense_backward, and the backprop that works it out for itself."""

    def both(wrong: Callable[..., Triple]) -> list[Any]:
        def inlined(*args: Any, **variant: Any) -> Layers:
            return Network(*args).backward(layer=partial(wrong, **variant))

        return [mark("dense_backward", **details)(wrong), mark("backprop", **details)(inlined)]

    return both


@in_layer(common.bias_gradient_averaged, variants={"keepdims": [False, True]})
def db_mean(dZ: Array, A: Array, W: Array, keepdims: bool) -> Triple:
    return dZ @ W.T, A.T @ dZ, dZ.mean(axis=0, keepdims=keepdims)


@in_layer(
    mistake,
    id="bias-gradient-scalar",
    cause="your db lumps all the neurons together, but each neuron has a bias of its own",
    hint="db has the shape of b. Without an axis, a sum takes in every entry.",
    card="bias-gradient-sum",
    variants={"repeated": [False, True], "total": [np.sum, np.mean]},
)
def db_total(dZ: Array, A: Array, W: Array, repeated: bool, total: Activation) -> Triple:
    return dZ @ W.T, A.T @ dZ, np.full(W.shape[1] if repeated else (), total(dZ))


@in_layer(
    mistake,
    id="bias-gradient-not-summed",
    cause="db still has a row for each example, but all examples share one bias",
    hint="db has the shape of b. What does the chain rule do with a value that is used N times?",
    card="bias-gradient-sum",
)
def db_rows(dZ: Array, A: Array, W: Array) -> Triple:
    return dZ @ W.T, A.T @ dZ, dZ


@in_layer(
    mistake,
    id="bias-gradient-axis",
    cause="you summed db over the neurons, not over the examples",
    hint="db has one entry for each neuron. Which axis has to disappear?",
    card="bias-gradient-sum",
    variants={"keepdims": [False, True]},
)
def db_across(dZ: Array, A: Array, W: Array, keepdims: bool) -> Triple:
    return dZ @ W.T, A.T @ dZ, dZ.sum(axis=1, keepdims=keepdims)


@in_layer(
    mistake,
    id="transpose-missing",
    cause="a matrix product lacks its transpose, so it sums over the wrong index",
    hint="Write the shapes beside each product. Square matrices fit either way, and hide this.",
    card="square-hides-transpose",
    variants={"turned": ["A", "W", ""]},
)
def untransposed(dZ: Array, A: Array, W: Array, turned: str) -> Triple:
    return dZ @ (W.T if turned == "W" else W), (A.T if turned == "A" else A) @ dZ, dZ.sum(axis=0)


@in_layer(
    mistake,
    id="transpose-missing",
    cause="a matrix product lacks its transpose, and has its factors the wrong way round",
    hint="Write the shapes beside each product. Square matrices fit either way, and hide this.",
    card="square-hides-transpose",
    variants={"turn": [np.transpose, np.asarray]},
)
def gradient_first(dZ: Array, A: Array, W: Array, turn: Activation) -> Triple:
    return dZ @ turn(W), dZ @ A, dZ.sum(axis=0)


@in_layer(common.divided_twice, variants={"powers": [(0, 1, 1), (0, 1, 0), (1, 1, 1)]})
def averaged(dZ: Array, A: Array, W: Array, powers: tuple[int, ...]) -> Triple:
    dA, dW, db = (
        part / len(A) ** k for part, k in zip(dense_backward(dZ, A, W), powers, strict=True)
    )
    return dA, dW, db


@common.samples_as_columns("dense_backward", variants={"keepdims": [False, True]})
def column_formulas(dZ: Array, A: Array, W: Array, keepdims: bool) -> Triple:
    return W.T @ dZ, dZ @ A.T, dZ.sum(axis=1, keepdims=keepdims)


@output_activated("forward")
def phi_everywhere(X: Array, layers: Layers, phi: Activation) -> Array:
    return phi(forward(X, layers, phi))


@mistake(
    "forward",
    "activation-missing",
    cause="phi never reaches the next layer, so your network is one linear map",
    hint="Each layer but the first reads the activation of the layer before it.",
    card="linear-stack",
)
def linear(X: Array, layers: Layers, phi: Activation) -> Array:
    return forward(X, layers, lambda Z: Z)


@mistake(
    "forward",
    "input-reused",
    cause="every layer reads X, but each should read the activation of the layer before it",
    hint="Which name does your loop read, and which does it assign?",
    card="any-depth",
)
def always_from_input(X: Array, layers: Layers, phi: Activation) -> Array:
    return [X @ W + b for W, b in layers][-1]


@common.activation_fixed("forward", variants={"own": common.USUAL_ACTIVATIONS})
def own_activation(X: Array, layers: Layers, phi: Activation, own: Any) -> Array:
    return forward(X, layers, own[0])


@bias_missing("forward", variants={"kept": [0, -1]})
def without_biases(X: Array, layers: Layers, phi: Activation, kept: int) -> Array:
    return forward(X, layers[:kept] + [(W, 0 * b) for W, b in layers[kept:]], phi)


@mistake(
    "forward",
    "return-in-loop",
    cause="your function ends after the first layer",
    hint="Check how far the `return` is indented.",
    card="any-depth",
)
def first_layer_only(X: Array, layers: Layers, phi: Activation) -> Array:
    Z = dense_forward(X, *layers[0])
    return phi(Z) if layers[1:] else Z


def two(layers: Layers) -> Layers:
    first, second = layers
    return [first, second]


def three(layers: Layers) -> Layers:
    first, second, third = layers
    return [first, second, third]


ONE_DEPTH = {"pick": [two, three, lambda ls: [ls[0], ls[1]], lambda ls: [ls[0], ls[-1]]]}


@one_depth("forward", variants=ONE_DEPTH)
def fixed_forward(X: Array, layers: Layers, phi: Activation, pick: Any) -> Array:
    return forward(X, pick(layers), phi)


@common.slope_missing("backprop", card="through-the-activation")
def no_slope(*args: Any) -> Layers:
    return Network(*args).backward(slope=lambda i: 1)


@common.slope_of_output("backprop")
def slope_at_output(*args: Any) -> Layers:
    net = Network(*args)
    return net.backward(slope=lambda i: net.phi_prime(net.A[i + 1]))


wrong_layer = partial(
    mistake,
    "backprop",
    "slope-at-wrong-layer",
    cause="phi_prime is taken at the pre-activation of another layer",
    hint="Write down which entry of each of your lists belongs to which layer.",
    card="which-pre-activation",
)


@wrong_layer(
    variants={
        "pick": [
            lambda net, i: net.Z[i + 1],
            lambda net, i: net.Z[i - 1],
            lambda net, i: [net.X, *net.Z][i],
            lambda net, i: net.Z[0],
            lambda net, i: net.Z[-1],
            lambda net, i: net.Z[-2],
        ]
    }
)
def slope_of_other_layer(*args: Any, pick: Callable[[Network, int], Array]) -> Layers:
    net = Network(*args)
    return net.backward(slope=lambda i: net.phi_prime(pick(net, i)))


@wrong_layer()
def slope_before_weights(*args: Any) -> Layers:
    net = Network(*args)

    def layer(dZ: Array, A: Array, W: Array) -> Triple:
        Z = next(Z for Z, (own, _) in zip(net.Z, net.layers, strict=True) if own is W)
        return (dZ * net.phi_prime(Z)) @ W.T, *dense_backward(dZ, A, W)[1:]

    return net.backward(slope=lambda i: 1, layer=layer)


@mistake(
    "backprop",
    "activation-for-slope",
    cause="the gradient is multiplied by the activation, where the chain rule needs its slope",
    hint="phi belongs to the forward pass, and phi_prime to the backward pass.",
    card="through-the-activation",
)
def phi_backwards(*args: Any) -> Layers:
    net = Network(*args)
    return net.backward(slope=lambda i: net.A[i + 1])


@mistake(
    "backprop",
    "slope-of-gradient",
    cause="you pass the gradient through phi_prime, instead of multiplying it by the slope at Z",
    hint="phi_prime takes a value of the forward pass.",
    card="through-the-activation",
)
def gradient_activated(*args: Any) -> Layers:
    net = Network(*args)

    def layer(dZ: Array, A: Array, W: Array) -> Triple:
        dA, dW, db = dense_backward(dZ, A, W)
        return net.phi_prime(dA), dW, db

    return net.backward(slope=lambda i: 1, layer=layer)


@mistake(
    "backprop",
    "pre-activation-as-input",
    cause="dW is built from the previous layer's Z, but what a layer reads is phi(Z)",
    hint="Keep both from the forward pass: one is for dW, and the other for the slope.",
    card="what-to-keep",
    variants={"in_forward_too": [False, True]},
)
def z_as_input(X: Array, layers: Layers, phi: Any, *rest: Any, in_forward_too: bool) -> Layers:
    net = Network(X, layers, np.copy if in_forward_too else phi, *rest)
    net.A = [net.X, *net.Z]
    return net.backward()


@output_activated("backprop")
def slope_on_output(*args: Any) -> Layers:
    net = Network(*args)
    net.d_out = net.d_out * net.phi_prime(net.Z[-1])
    return net.backward()


@common.divided_twice("backprop")
def output_gradient_averaged(*args: Any) -> Layers:
    net = Network(*args)
    net.d_out = net.d_out / len(net.X)
    return net.backward()


@mistake(
    "backprop",
    "gradients-reversed",
    cause="your list starts with the last layer, in the order of the backward pass",
    hint="Entry i of the result belongs to entry i of `layers`.",
    card="backward-order",
)
def last_first(*args: Any) -> Layers:
    return backprop(*args)[::-1]


@mistake(
    "backprop",
    "first-layer-skipped",
    cause="your backward loop stops before it reaches the first layer",
    hint="A `range` leaves out its end, also when it counts down.",
    card="any-depth",
)
def stops_early(*args: Any) -> Layers:
    return backprop(*args)[1:]


@one_depth("backprop", variants=ONE_DEPTH)
def fixed_backward(X: Array, layers: Layers, *rest: Any, pick: Any) -> Layers:
    return backprop(X, pick(layers), *rest)


@common.activation_fixed("backprop", variants={"own": common.USUAL_ACTIVATIONS})
def own_slope(X: Array, layers: Layers, phi: Activation, _: Any, d_out: Array, own: Any) -> Layers:
    return backprop(X, layers, phi, own[1], d_out)


@common.activation_fixed("backprop", variants={"rule": common.OUTPUT_RULES})
def own_rule(*args: Any, rule: Activation) -> Layers:
    net = Network(*args)
    return net.backward(slope=lambda i: rule(net.A[i + 1]))
