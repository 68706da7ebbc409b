"""A right training loop, cut into parts that a mistake can exchange."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from backprop import backprop, forward
from checks.helpers import Activation, Array, Layers, Rng
from initialization import glorot
from optimizers import minibatches, sgd_step
from sigmoid_loss import sigmoid_loss_gradient
from softmax_loss import softmax_loss_gradient


@dataclass
class Loop:
    X: Array
    y: Array
    sizes: list[int]
    phi: Activation
    phi_prime: Activation
    epochs: int
    batch_size: int | None
    """None for one batch of all examples, in their given order."""
    lr: float
    rng: Rng

    @classmethod
    def of(cls, task: str, *args: Any) -> Self:
        """From the arguments of `train` or `train_sgd`."""
        if task == "train_sgd":
            return cls(*args)
        X, y, hidden, phi, phi_prime, epochs, lr, rng = args
        return cls(X, y, [2, hidden, 1], phi, phi_prime, epochs, None, lr, rng)

    def run(self) -> Layers:
        layers = self.start()
        for _ in range(self.epochs):
            layers = self.epoch(layers)
        return layers

    def start(self) -> Layers:
        return [(self.weights(m, n), np.zeros(n)) for m, n in pairwise(self.sizes)]

    def weights(self, fan_in: int, fan_out: int) -> Array:
        return glorot(fan_in, fan_out, self.rng)

    def epoch(self, layers: Layers) -> Layers:
        for rows in self.batches():
            layers = self.step(layers, self.X[rows], self.y[rows])
        return layers

    def batches(self) -> Iterable[Array]:
        if self.batch_size is None:
            return [np.arange(len(self.X))]
        return minibatches(len(self.X), self.batch_size, self.rng)

    def step(self, layers: Layers, X: Array, y: Array) -> Layers:
        d_out = self.loss_gradient(self.logits(X, layers), y)
        pairs = zip(layers, self.gradients(X, layers, d_out), strict=True)
        return [(self.moved(W, dW), self.moved(b, db)) for (W, b), (dW, db) in pairs]

    def logits(self, X: Array, layers: Layers) -> Array:
        return forward(X, layers, self.phi)

    def loss_gradient(self, Z: Array, y: Array) -> Array:
        if self.batch_size is None:
            return sigmoid_loss_gradient(Z[:, 0], y)[:, np.newaxis]
        return softmax_loss_gradient(Z, y)

    def gradients(self, X: Array, layers: Layers, d_out: Array) -> Layers:
        return backprop(X, layers, self.phi, self.phi_prime, d_out)

    def moved(self, theta: Array, grad: Array) -> Array:
        return sgd_step(theta, grad, self.lr)


def instead_of(part: str, code: Callable[..., Any], task: str) -> Callable[..., Layers]:
    """`task`, with `code` for one method of its loop. `code` is given a right loop to call."""

    def wrong(*args: Any, **variant: Any) -> Layers:
        loop, right = Loop.of(task, *args), Loop.of(task, *args)
        setattr(loop, part, lambda *given: code(right, *given, **variant))
        return loop.run()

    return wrong
