"""A right backward pass, cut into parts that a mistake can exchange."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from backprop import dense_backward, dense_forward
from checks.helpers import Activation, Array, Layers


@dataclass
class Network:
    """The arguments of backprop, and its two passes with parts to exchange."""

    X: Array
    layers: Layers
    phi: Activation
    phi_prime: Activation
    d_out: Array

    def __post_init__(self) -> None:
        # Layer i reads A[i] and makes Z[i].
        self.A, self.Z = [self.X], []
        for W, b in self.layers:
            self.Z.append(dense_forward(self.A[-1], W, b))
            self.A.append(self.phi(self.Z[-1]))

    def backward(
        self, slope: Callable[[int], Array] | None = None, layer: Any = dense_backward
    ) -> Layers:
        """`slope(i)` is the factor for the activation that follows layer i."""
        gradients, dZ = [], self.d_out
        for i in reversed(range(len(self.layers))):
            dA, dW, db = layer(dZ, self.A[i], self.layers[i][0])
            gradients.append((dW, db))
            if i > 0:
                dZ = dA * (slope(i - 1) if slope else self.phi_prime(self.Z[i - 1]))
        return gradients[::-1]
