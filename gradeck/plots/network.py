"""Networks as the pictures measure them. Only the weights and gradients are the student's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from gradeck.errors import UserError

Layers = list[tuple[np.ndarray, np.ndarray]]
Student = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class Activation:
    name: str
    phi: Callable[[np.ndarray], np.ndarray]
    phi_prime: Callable[[np.ndarray], np.ndarray]


# Lambdas travel to the student's process by value, so it need not import this module.
IDENTITY = Activation("no activation", lambda z: z * 1.0, lambda z: np.ones_like(z))
TANH = Activation("tanh", lambda z: np.tanh(z), lambda z: 1 - np.tanh(z) ** 2)
RELU = Activation("ReLU", lambda z: np.maximum(z, 0.0), lambda z: np.greater(z, 0) * 1.0)


@dataclass(frozen=True)
class Points:
    X: np.ndarray
    y: np.ndarray


@dataclass(frozen=True)
class Settings:
    hidden: tuple[int, ...]
    lr: float
    points: int
    duration: int
    """Epochs or, for the descent, examples sent through backprop."""
    seed: int

    def rng(self, stream: int) -> np.random.Generator:
        """A new generator that gives the same numbers each time it is asked for."""
        return np.random.default_rng([self.seed, stream])


def forward(X: np.ndarray, layers: Layers, activation: Activation) -> np.ndarray:
    A = X
    for W, b in layers[:-1]:
        A = activation.phi(A @ W + b)
    W, b = layers[-1]
    return np.asarray(A @ W + b)


def is_finite(layers: Layers) -> bool:
    return all(np.isfinite(part).all() for layer in layers for part in layer)


def as_layers(result: Any, sizes: Sequence[int], function: str, exercise: str) -> Layers:
    """A student's result as one (matrix, vector) pair per layer, or an error that says why not."""
    shapes = list(pairwise(sizes))
    try:
        layers = [(np.asarray(W, float), np.asarray(b, float).ravel()) for W, b in result]
    except (TypeError, ValueError):
        layers = []
    if [(W.shape, b.shape) for W, b in layers] == [(shape, shape[1:]) for shape in shapes]:
        return layers
    wanted = ", ".join(f"({shape}, {shape[1:]})" for shape in shapes)
    raise UserError(
        f"`{function}` should return pairs of arrays with the shapes [{wanted}], but returned "
        f"{_outline(result)}. `gradeck check -e {exercise}` says more."
    )


def _outline(value: Any, depth: int = 2) -> str:
    if isinstance(value, np.ndarray):
        return str(value.shape)
    if isinstance(value, list | tuple) and depth:
        items = ", ".join(_outline(item, depth - 1) for item in value[:6])
        items += ", ..." if len(value) > 6 else ""
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return "None" if value is None else f"a {type(value).__name__}"
