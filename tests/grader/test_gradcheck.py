"""`gradeck.gradcheck`, above all on the cases that other checkers get wrong."""

import doctest
import math
from pathlib import Path

import numpy as np
import pytest

from gradeck import GradientError, gradcheck


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def network(phi, phi_prime, X, dtype=np.float64):
    """The loss of a network with one hidden layer, and its gradient."""
    X = X.astype(dtype)

    def loss(W, b, v):
        return np.mean((phi(X @ W.astype(dtype) + b.astype(dtype)) @ v.astype(dtype) - 1) ** 2) / 2

    def gradient(W, b, v):
        W, b, v = (part.astype(dtype) for part in (W, b, v))
        Z = X @ W + b
        d_out = (phi(Z) @ v - 1) / len(X)
        dZ = np.outer(d_out, v) * phi_prime(Z)
        return X.T @ dZ, dZ.sum(0), phi(Z).T @ d_out

    return loss, gradient


def drawn(seed, inputs=2, hidden=8, scale=1.0):
    rng = np.random.default_rng(seed)
    shapes = (inputs, hidden), (hidden,), (hidden,)
    return rng.normal(size=(200, inputs)), [scale * rng.normal(size=shape) for shape in shapes]


RELU = lambda z: np.maximum(z, 0), lambda z: z > 0
TANH = np.tanh, lambda z: 1 - np.tanh(z) ** 2


def refused(*args, **options):
    with pytest.raises(GradientError) as caught:
        gradcheck(*args, **options)
    return caught.value


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("activation", [RELU, TANH])
@pytest.mark.parametrize("size", [(2, 8), (30, 20)])
def test_right_networks_pass_and_a_wrong_bias_does_not(activation, dtype, size):
    for seed in range(8):
        X, parameters = drawn(seed, *size)
        loss, gradient = network(*activation, X, dtype)
        assert gradcheck(loss, gradient, *parameters, seed=seed).wrt == ("W", "b", "v")

        def slipped(W, b, v, gradient=gradient):
            dW, db, dv = gradient(W, b, v)
            return dW, 1.1 * db, dv

        assert "db" in str(refused(loss, slipped, *parameters, seed=seed))


@pytest.mark.parametrize("slope_at_the_kink", [0, 0.5, 1])
def test_any_slope_passes_at_a_kink(slope_at_the_kink):
    z = np.array([-1, 0, 1e-9, -3e-7, 2.0])
    assert gradcheck(RELU[0], lambda z: np.heaviside(z, slope_at_the_kink), z)


@pytest.mark.parametrize("z", [20.0, 30.0, 40.0, -20.0])
def test_a_saturated_sigmoid_passes(z):
    assert gradcheck(sigmoid, lambda z: sigmoid(z) * (1 - sigmoid(z)), np.array([z, 0.3]))
    assert gradcheck(sigmoid, lambda z: sigmoid(z) * sigmoid(-z), z)


@pytest.mark.parametrize("size", [1, 5, 20_000])
def test_a_zero_where_the_gradient_is_tiny_fails(size):
    z = np.linspace(12, -1, size)
    error = refused(sigmoid, lambda z: sigmoid(z) * sigmoid(-z) * (z != 12), z)
    assert "dz[0] is 0" in str(error)


def test_a_missing_derivative_fails_with_tiny_weights():
    X, parameters = drawn(0, scale=1e-3)
    refused(*network(np.tanh, np.ones_like, X), *parameters)


def test_a_small_wrong_gradient_is_not_hidden_by_a_large_right_one():
    def loss(W, b):
        return 1e3 * np.sum(W**2) + 1e-3 * np.sum(b**2)

    error = refused(loss, lambda W, b: (2e3 * W, 1e-3 * b), np.ones((3, 3)), np.array([1.0, 2]))
    assert error.mistake == "constant-factor"
    assert "db is 2 times too small" in str(error)
    assert "dW is right" in str(error)


@pytest.mark.parametrize(
    ("gradient", "mistake"),
    [
        (lambda x: np.full(4, np.nan), "not-finite"),
        (lambda x: 2 * x[None], "wrong-shape"),
        (lambda x: np.zeros((0, 4)), "wrong-shape"),
        (lambda x: [], "wrong-shape"),
        (lambda x: {}, "wrong-type"),
        (lambda x: None, "wrong-type"),
        (lambda x: -2 * x, "sign-flipped"),
        (lambda x: 2 * x / len(x), "size-factor"),
    ],
)
def test_wrong_results_are_named(gradient, mistake):
    assert refused(lambda x: x @ x, gradient, np.array([1.0, 2, -3, 5])).mistake == mistake


def test_a_million_parameters_take_few_evaluations_and_one_wrong_entry_is_found():
    rng = np.random.default_rng(0)
    W, x = rng.normal(size=(1000, 1000)) / 30, rng.normal(size=1000)

    def loss(W):
        return np.tanh(W @ x).sum()

    def gradient(W, slip=0):
        dW = np.outer(1 - np.tanh(W @ x) ** 2, x)
        dW[123, 456] += slip
        return dW

    assert gradcheck(loss, gradient, W).evaluations < 48
    assert "dW[123, 456]" in str(refused(loss, lambda W: gradient(W, 0.05), W))


def test_backward_passes_with_an_upstream_or_a_cache():
    rng = np.random.default_rng(1)
    A, W, b = rng.normal(size=(3, 3)), rng.normal(size=(3, 3)), rng.normal(size=3)

    def dense(A, W, b):
        return A @ W + b

    def backward(dZ, A, W):
        return dZ @ W.T, A.T @ dZ, dZ.sum(0)

    assert gradcheck(dense, backward, A, W, b)
    assert gradcheck(dense, lambda g, x, w, c: backward(g, x, w), A, W, b)
    assert gradcheck(lambda *a: (dense(*a), a[:2]), lambda g, cache: backward(g, *cache), A, W, b)
    transposed = refused(dense, lambda dZ, A: dZ.T @ A, A, W, b, wrt="W")
    assert transposed.mistake == "transposed"


def test_nests_integers_and_arguments_that_are_written_to():
    def loss(labels, parameters):
        parameters["w"] **= 2
        return parameters["w"][labels].sum() + parameters["layers"][0] ** 3

    def gradient(labels, parameters):
        return {"w": 2 * parameters["w"] * [0, 1], "layers": [3 * parameters["layers"][0] ** 2]}

    parameters = {"w": np.array([1.0, 3]), "layers": [2.0]}
    assert gradcheck(loss, gradient, np.array([1]), parameters).wrt == ("parameters",)
    assert parameters["w"].tolist() == [1, 3]
    assert gradcheck(lambda x: x @ x, lambda x: 2 * x, np.array([1, 2, 10**9]))


def test_a_random_function_is_an_error_unless_it_takes_its_generator():
    x = np.ones(3)
    with pytest.raises(ValueError, match="another result each time"):
        gradcheck(lambda x: x * np.random.default_rng().random(3), lambda x: x, x)
    rng = np.random.default_rng(0)
    assert gradcheck(lambda x, rng: x * rng.random(3), lambda x, rng: rng.random(3), x, rng)


@pytest.mark.parametrize("size", [1e-7, 1e-12])
def test_tiny_arguments(size):
    assert gradcheck(math.log, lambda x: 1 / x, size)
    with pytest.raises(GradientError):
        gradcheck(lambda x: x**3, lambda x: 3.03 * x**2, size)


def test_a_layer_that_keeps_its_input():
    class Square:
        def forward(self, x):
            self.x = x
            return x**2

        def backward(self, d):
            return 2 * self.x * d

    layer = Square()
    assert gradcheck(layer.forward, layer.backward, np.array([1.0, 3])).wrt == ("x",)


def test_a_doubt_about_the_argument_is_told():
    with pytest.raises(GradientError, match="pass wrt='p'"):
        gradcheck(lambda y, p: (p - y) ** 2, lambda y, p: 2 * (p - y), 1.0, 3.0)


def test_the_manuals_example():
    outcome = doctest.testfile(
        str(Path(__file__).parents[2] / "docs" / "gradcheck.md"),
        False,
        optionflags=doctest.NORMALIZE_WHITESPACE,
    )
    assert (outcome.attempted, outcome.failed) == (6, 0)
