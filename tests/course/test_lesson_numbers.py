"""Each worked example is computed again from its given rows, with the references."""

import ast
import math
import re
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from tests.course.students import COURSE
from tests.course.trusted import KEY, TASKS

ref = SimpleNamespace(**{name: KEY.reference(name) for name in TASKS})


def activations(z):
    functions = ref.sigmoid, ref.sigmoid_prime, np.tanh, ref.tanh_prime, ref.relu, ref.relu_prime
    return [function(z) for function in functions]


def neuron(X, w, b):
    return X @ w, X @ w + b, ref.neuron(X, w, b, np.tanh)


def perceptron(X, y, w, b, lr):
    w1, b1 = ref.perceptron_epoch(X[:1], y[:1], w, b, lr)
    assert X[1] @ w + b < 0, "the starting weights get the second row right"
    return X[0] @ w + b, w1, b1, X[1] @ w1 + b1, *ref.perceptron_epoch(X, y, w, b, lr)


def delta_rule(x, y, w, b, lr):
    X, y = x[np.newaxis], y[np.newaxis]
    dw, db = ref.delta_rule_gradient(X, y, w, b, np.tanh, ref.tanh_prime)
    stepped = ref.delta_rule_step(X, y, w, b, np.tanh, ref.tanh_prime, lr)
    before, after = (ref.mse(ref.neuron(X, *p, np.tanh), y) for p in ((w, b), stepped))
    return x @ w + b, before, db, dw, *stepped, after


def gradient_check(x, h):
    central = ref.numerical_gradient(lambda x: np.sum(x**3), x, h)
    return 3 * x**2, central, ((x + h) ** 3 - x**3) / h, ref.relative_error(central, 3 * x**2)


def sigmoid_loss(z, y):
    each = [ref.sigmoid_loss(z[[n]], y[[n]]) for n in range(len(z))]
    return ref.sigmoid(z), each, ref.sigmoid_loss(z, y), ref.sigmoid_loss_gradient(z, y)


def softmax_loss(z, label):
    Z, y, shifted = z[np.newaxis], label[np.newaxis], z - z.max()
    loss, gradient = ref.softmax_loss(Z, y), ref.softmax_loss_gradient(Z, y)
    return shifted, np.exp(shifted), ref.softmax(Z), loss, gradient


def backprop(x, W1, b1, W2, b2, dZ2):
    X, W2, dZ2 = x[np.newaxis], W2[:, np.newaxis], np.reshape(dZ2, (1, 1))
    layers, Z1 = [(W1, b1), (W2, b2)], ref.dense_forward(X, W1, b1)
    (dW1, db1), (dW2, _) = ref.backprop(X, layers, ref.relu, ref.relu_prime, dZ2)
    return Z1, ref.relu(Z1), ref.forward(X, layers, ref.relu), dW2, dZ2 @ W2.T, db1, dW1


def initialization(fan_in, fan_out):
    unit = SimpleNamespace(normal=lambda mean, deviation, size: deviation)
    glorot, he = ref.glorot(fan_in, fan_out, unit), ref.he(fan_in, fan_out, unit)
    return glorot**2, glorot, math.sqrt(3) * glorot, he**2, he


def optimizers(theta, g, lr, beta, beta2):
    sgd, momentum, adam, steps = theta, (theta, 0), (theta, 0, 0), []
    for t in (1, 2):
        sgd, momentum = ref.sgd_step(sgd, g, lr), ref.momentum_step(*momentum, g, lr, beta)
        adam = ref.adam_step(*adam, g, t, lr, beta, beta2, 0)
        steps.append([sgd, momentum[1], momentum[0], adam[1], adam[2], adam[0]])
    return np.transpose(steps)


def circle(W1, b1, W2, b2, X):
    logits = ref.forward(X, [(W1, b1), (W2[:, np.newaxis], b2)], ref.relu)
    return logits, ref.sigmoid(logits)


def spiral(sizes, n, batch_size, epochs, logits):
    batches = ref.minibatches(int(n), int(batch_size), np.random.default_rng(0))
    counts = [fan_in * fan_out + fan_out for fan_in, fan_out in pairwise(sizes)]
    near, far = ref.softmax(np.array([logits, 5 * logits]))
    return counts, len(batches), len(batches[-1]), epochs * len(batches), near, far


# How each example is worked, and which of its rows are given.
EXAMPLES = [
    (activations, [0]),
    (neuron, range(3)),
    (perceptron, range(5)),
    (delta_rule, range(5)),
    (gradient_check, range(2)),
    (sigmoid_loss, range(2)),
    (softmax_loss, range(2)),
    (backprop, [0, 1, 2, 3, 4, 8]),
    (initialization, range(2)),
    (optimizers, range(5)),
    (circle, range(5)),
    (spiral, [0, 1, 2, 3, 8]),
]


def lesson(exercise):
    return COURSE.lesson(exercise).read_text("utf-8")


@pytest.mark.parametrize(("work", "given"), EXAMPLES, ids=COURSE.exercises)
def test_a_worked_example_is_right_to_its_last_digit(work, given):
    section = lesson(work.__name__).split("## Worked example")[1].split("## Cards")[0]
    cells = [line.split("|")[-2].strip() for line in section.splitlines() if line[:1] == "|"][2:]
    results = work(*(np.array(ast.literal_eval(cells[row])) for row in given))
    worked = [cell for row, cell in enumerate(cells) if row not in given]
    for cell, result in zip(worked, results, strict=True):
        for text, value in zip(re.findall(r"-?[\d.]+", cell), np.ravel(result), strict=True):
            digits = max(len(text.partition(".")[2]), 3)
            assert float(text) == pytest.approx(round(float(value), digits)), cell


def test_the_numbers_in_the_text_and_on_the_cards():
    z, rng = np.linspace(-5, 5, 101), np.random.default_rng(0)
    network = ref.train(np.zeros((1, 2)), np.zeros(1), 8, np.tanh, None, 0, 1, rng)
    with np.errstate(over="ignore"):
        first_infinite = next(k for k in range(1000) if np.isinf(np.exp(k)))
    saturated = next(k for k in range(100) if 1 / (1 + np.exp(-k)) == 1)
    velocity = 0
    for _ in range(500):
        _, velocity = ref.momentum_step(0, velocity, 1, 0, 0.9)
    first, second, last = map(len, ref.minibatches(10, 4, rng))
    claims = [
        ("activations", f"{ref.sigmoid_prime(z).max():g}, at $z = 0$"),
        ("activations", f"$e^{{{first_infinite}}}$ is already infinite"),
        ("sigmoid_loss", f"From about $z = {saturated}$ on"),
        ("sigmoid_loss", f"About {ref.sigmoid_loss(np.zeros(2), np.arange(2)):.3f}"),
        ("softmax_loss", f"About {ref.softmax_loss(np.zeros((1, 10)), [0]):.3f}"),
        ("optimizers", f"{velocity:g} times"),
        ("optimizers", f"{first}, {second} and {last}."),
        ("circle", f"{sum(W.size + b.size for W, b in network)}: the hidden layer"),
    ]
    for exercise, claim in claims:
        assert claim in lesson(exercise)
