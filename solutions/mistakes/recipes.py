"""The training loop, put together from a student's functions in each natural way."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from checks.helpers import Array, Layers

from gradeck import built_on
from mistakes.loop import Loop
from mistakes.network import Network


class Inlined(NamedTuple):
    """The parts that a student has written out, with smaller functions or none, and not called."""

    glorot: bool
    loss_gradient: bool
    forward: bool
    backprop: bool


def each_way(task: str) -> Callable[[Callable[..., Layers]], list[Any]]:
    """Marks a recipe once for each `Inlined`, which it takes as its first argument."""
    ways = sorted(product([False, True], repeat=len(Inlined._fields)), key=sum)
    return lambda code: [built_on(task)(partial(code, Inlined(*way))) for way in ways]


class Assembled(Loop):
    inlined: Inlined
    helpers: dict[str, Any]

    def using(self, inlined: Inlined, **helpers: Any) -> Layers:
        """`helpers` holds the student's functions, and `start`, which asks for their start."""
        self.inlined, self.helpers = inlined, helpers
        return self.run()

    def start(self) -> Layers:
        return list(self.helpers["start"]()) if self.inlined.glorot else super().start()

    def weights(self, fan_in: int, fan_out: int) -> Array:
        return self.helpers["glorot"](fan_in, fan_out, self.rng)

    def batches(self) -> Any:
        if self.batch_size is None:
            return super().batches()
        return self.helpers["minibatches"](len(self.X), self.batch_size, self.rng)

    def logits(self, X: Array, layers: Layers) -> Array:
        if self.inlined.forward:
            return self._network(X, layers, None).Z[-1]
        return self.helpers["forward"](X, layers, self.phi)

    def loss_gradient(self, Z: Array, y: Array) -> Array:
        is_binary = self.batch_size is None
        if self.inlined.loss_gradient:
            targets = y[:, np.newaxis] if is_binary else np.eye(Z.shape[1])[y]
            return (self.helpers["probabilities"](Z) - targets) / len(Z)
        return np.reshape(self.helpers["loss_gradient"](Z[:, 0] if is_binary else Z, y), Z.shape)

    def gradients(self, X: Array, layers: Layers, d_out: Array) -> Any:
        if self.inlined.backprop:
            return self._network(X, layers, d_out).backward(layer=self.helpers["dense_backward"])
        return self.helpers["backprop"](X, layers, self.phi, self.phi_prime, d_out)

    def moved(self, theta: Array, grad: Array) -> Array:
        return self.helpers["sgd_step"](theta, grad, self.lr)

    def _network(self, X: Array, layers: Layers, d_out: Array) -> Network:
        return Network(X, layers, self.phi, self.phi_prime, d_out, self.helpers["dense_forward"])
