"""Networks as the pictures measure them. Only the weights and gradients are the student's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy import greater, maximum, multiply, square, tanh

from gradeck.errors import UserError
from gradeck.student.plots.catalogue import Settings

Layers = list[tuple[np.ndarray, np.ndarray]]
Function = Callable[..., Any]
"""One of the student's."""

_PURPOSES = ("seen", "unseen", "start", "batches")


@dataclass(frozen=True)
class Activation:
    name: str
    phi: Callable[[np.ndarray], np.ndarray]
    phi_prime: Callable[[np.ndarray], np.ndarray]


# Lambdas travel to the student's process by value, so it need not import this module. One that
# named `np` would cost a search of all loaded modules with every call.
IDENTITY = Activation("no activation", lambda z: multiply(z, 1.0), lambda z: multiply(z, 0) + 1.0)
TANH = Activation("tanh", lambda z: tanh(z), lambda z: 1 - square(tanh(z)))
RELU = Activation("ReLU", lambda z: maximum(z, 0.0), lambda z: greater(z, 0) * 1.0)


@dataclass(frozen=True)
class Points:
    X: np.ndarray
    y: np.ndarray


def generator(settings: Settings, purpose: str) -> np.random.Generator:
    """A new generator that gives the same numbers each time it is asked for."""
    return np.random.default_rng([settings.seed, _PURPOSES.index(purpose)])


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
