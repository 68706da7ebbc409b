"""Tests of `delta_rule` as an instructor would write them for pytest, nbgrader or otter-grader."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def slope(z: Any) -> Any:
    return 1 / np.cosh(z) ** 2


def cases() -> Iterator[tuple[Any, Any, Any, float]]:
    rng = np.random.default_rng(0)
    for rows, inputs in [(5, 3), (3, 3), (1, 3), (3, 4)] * 3:
        yield rng.normal(size=(rows, inputs)), rng.random(rows), rng.random(inputs), rng.random()


def gradient(X: Any, y: Any, w: Any, b: float) -> Any:
    delta = (np.tanh(X @ w + b) - y) * slope(X @ w + b)
    return np.r_[X.T @ delta / len(X), delta.mean()]


def check_mse(mse: Any) -> None:
    for X, y, w, _ in cases():
        assert np.allclose(mse(X @ w, y), np.mean((X @ w - y) ** 2) / 2)


def check_delta_rule_gradient(delta_rule_gradient: Any) -> None:
    for X, y, w, b in cases():
        found = np.r_[delta_rule_gradient(X, y, w, b, np.tanh, slope)]
        assert np.allclose(found, gradient(X, y, w, b))
        for entry, nudge in zip(found, 1e-6 * np.eye(len(found)), strict=True):
            shift = X @ nudge[:-1] + nudge[-1]
            up, down = (np.mean((np.tanh(X @ w + b + h) - y) ** 2) / 2 for h in (shift, -shift))
            assert np.isclose(entry, (up - down) / 2e-6, atol=1e-7)


def check_delta_rule_step(delta_rule_step: Any) -> None:
    for X, y, w, b in cases():
        found = np.r_[delta_rule_step(X, y, w, b, np.tanh, slope, 0.7)]
        assert np.allclose(found, np.r_[w, b] - 0.7 * gradient(X, y, w, b))
