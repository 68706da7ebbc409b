"""Gradient descent with a student's `backprop`, on a tanh layer, a ReLU layer and one output."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gradeck.student.plots.catalogue import Settings
from gradeck.student.plots.network import RELU, TANH, Function, Layers, Points, as_layers, generator

_MEASUREMENTS = 50


@dataclass(frozen=True)
class Fit:
    method: str
    points: Points
    layers: Layers
    steps: int
    work: list[int]
    """How many examples had gone through backprop at each measurement."""
    seen: list[float]
    unseen: list[float]


def fit_curve(
    backprop: Function,
    settings: Settings,
    layers: Layers,
    points: Points,
    unseen: Points,
    method: str,
    batch_size: int,
) -> Fit:
    budget = settings.duration
    history = [(0, _loss(points, layers), _loss(unseen, layers))]
    work = steps = 0
    for batch in _batches(len(points.X), batch_size, generator(settings, "batches")):
        gradients = _gradients(backprop, points.X[batch], points.y[batch], layers)
        layers = [
            (W - settings.lr * dW, b - settings.lr * db)
            for (W, b), (dW, db) in zip(layers, gradients, strict=True)
        ]
        work, steps = work + len(batch), steps + 1
        done = work >= budget or not np.isfinite(predict(points.X[batch], layers)).all()
        if done or work >= history[-1][0] + budget / _MEASUREMENTS:
            history.append((work, _loss(points, layers), _loss(unseen, layers)))
        if done:
            break
    return Fit(method, points, layers, steps, *map(list, zip(*history, strict=True)))


def _batches(count: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from np.split(rng.permutation(count), range(size, count, size))


def _forward(X: np.ndarray, layers: Layers) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    (W1, b1), (W2, b2), (W3, b3) = layers
    A1 = TANH.phi(X @ W1 + b1)
    Z2 = A1 @ W2 + b2
    return A1, Z2, RELU.phi(Z2) @ W3 + b3


def predict(X: np.ndarray, layers: Layers) -> np.ndarray:
    return _forward(X, layers)[-1]


def _loss(points: Points, layers: Layers) -> float:
    return float(np.mean((predict(points.X, layers) - points.y) ** 2) / 2)


def _gradients(backprop: Function, X: np.ndarray, y: np.ndarray, layers: Layers) -> Layers:
    """`backprop` takes one activation, so it is called for the tanh half and for the ReLU half."""
    A1, Z2, y_hat = _forward(X, layers)
    d_out = (y_hat - y) / len(X)
    dZ2 = (d_out @ layers[2][0].T) * RELU.phi_prime(Z2)
    halves = []
    for A, half, activation, dZ in ((X, layers[:2], TANH, dZ2), (A1, layers[1:], RELU, d_out)):
        result = backprop(A, half, activation.phi, activation.phi_prime, dZ)
        sizes = [A.shape[1], *(len(b) for _, b in half)]
        halves.append(as_layers(result, sizes, "backprop", "backprop"))
    return [halves[0][0], *halves[1]]
