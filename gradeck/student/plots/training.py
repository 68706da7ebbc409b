"""A classifier's training, seen at chosen epochs."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from gradeck.errors import UserError
from gradeck.student.plots.network import Activation, Layers, Points, forward, is_finite

UNSEEN_POINTS = 1000
HEADER = ("start loss", "end loss", "seen", "unseen")
_STOPS = (0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.55, 0.75, 1)


@dataclass(frozen=True)
class Score:
    loss: float
    accuracy: float


@dataclass(frozen=True)
class Snapshot:
    epoch: int
    layers: Layers
    seen: Score
    unseen: Score


@dataclass(frozen=True)
class Training:
    activation: Activation
    points: Points
    snapshots: list[Snapshot]

    def near(self, fractions: Iterable[float]) -> list[Snapshot]:
        """The snapshots closest to these fractions of the whole run."""
        epochs = np.array([snapshot.epoch for snapshot in self.snapshots])
        return [self.snapshots[np.abs(epochs - f * epochs[-1]).argmin()] for f in fractions]

    def row(self) -> list[str]:
        """The figures under HEADER."""
        start, end = self.snapshots[0], self.snapshots[-1]
        losses = [figure(score.loss) for score in (start.seen, end.seen)]
        return losses + [figure(score.accuracy, ".1%") for score in (end.seen, end.unseen)]

    def caption(self) -> str:
        seen = len(self.points.X)
        return f"Accuracy is on the {seen:,} points seen in training and {UNSEEN_POINTS:,} unseen."

    def warnings(self, exercise: str) -> list[str]:
        losses: dict[float, float] = {
            snapshot.epoch: snapshot.seen.loss for snapshot in self.snapshots
        }
        subject = f"With {self.activation.name}"
        return loss_warnings(subject, losses, exercise)


def loss_warnings(subject: str, losses: dict[float, float], exercise: str) -> list[str]:
    """What to tell a student whose loss, given by epoch, did not fall."""
    start, *_, end = losses.values()
    check = f"`gradeck check -e {exercise}`"
    if lost := [epoch for epoch, loss in losses.items() if not np.isfinite(loss)]:
        problem = f"the loss was no longer a finite number by epoch {math.ceil(lost[0]):,}"
    elif end > start:
        problem = f"the loss rose from {figure(start)} to {figure(end)}"
    elif end == start:
        return [f"{subject}, the loss never changed. Run {check}."]
    else:
        return []
    return [f"{subject}, {problem}. Try a smaller --lr, or run {check}."]


def figure(value: float, form: str = ".3f") -> str:
    if not np.isfinite(value):
        return "-"
    return format(value, form if abs(value) < 1e4 else ".1e")


def log_probabilities(X: np.ndarray, layers: Layers, activation: Activation) -> np.ndarray:
    """One column per class. A single output is the logit of class 1."""
    Z = forward(X, layers, activation)
    if Z.shape[1] == 1:
        Z = np.hstack([np.zeros_like(Z), Z])
    Z = Z - Z.max(axis=1, keepdims=True)
    return np.asarray(Z - np.log(np.exp(Z).sum(axis=1, keepdims=True)))


def score(points: Points, layers: Layers, activation: Activation) -> Score:
    log_p = log_probabilities(points.X, layers, activation)
    if not is_finite(layers) or np.isnan(log_p).any():
        return Score(np.nan, np.nan)
    labels = points.y.astype(int)
    loss = -log_p[np.arange(len(labels)), labels].mean()
    return Score(float(loss), float((log_p.argmax(axis=1) == labels).mean()))


def follow(
    train: Callable[[int], Layers],
    epochs: int,
    activation: Activation,
    seen: Points,
    unseen: Points,
) -> Training:
    """A training function only returns its end, so it is run from one seed for ever longer."""
    stops = sorted({0, *(round(epochs * fraction) for fraction in _STOPS)})
    runs = {epoch: train(epoch) for epoch in stops}
    if not np.array_equal(train(0)[0][0], runs[0][0][0], equal_nan=True):
        raise UserError(
            "Your training function starts from other weights each time, even with the same "
            "`rng`, so its progress cannot be drawn. Take all randomness from `rng`."
        )
    snapshots = [
        Snapshot(epoch, layers, score(seen, layers, activation), score(unseen, layers, activation))
        for epoch, layers in runs.items()
    ]
    return Training(activation, seen, snapshots)
