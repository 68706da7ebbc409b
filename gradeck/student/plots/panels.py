"""The panels that the pictures are made of."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from gradeck.student.plots.training import Snapshot, Training, log_probabilities

# Okabe and Ito's colours, which stay apart for colour-blind readers. Markers differ as well.
COLOURS = ("#0072b2", "#e69f00", "#009e73")
MARKERS = ("o", "^", "s")
INK, GREY, RED = "#222222", "#8a8a8a", "#d55e00"
LARGEST_LOSS = 1e6
_GRID = 161


def new_figure(title: str, width: float, height: float) -> Figure:
    layout = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.06)
    figure = Figure(figsize=(width, height), dpi=110, layout=layout)
    figure.suptitle(title, fontsize=13)
    return figure


def regions(axes: Axes, training: Training, snapshot: Snapshot, reach: float = 1.05) -> None:
    """Shade the plane by the network's answer, the more strongly the surer it is."""
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), xticks=[], yticks=[], aspect="equal")
    axes.spines[:].set_color("#cccccc")
    line = np.linspace(-reach, reach, _GRID)
    grid = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
    log_p = log_probabilities(grid, snapshot.layers, training.activation).reshape(_GRID, _GRID, -1)
    if not (np.isfinite(snapshot.seen.loss) and np.isfinite(log_p).all()):
        mark_diverged(axes)
        return
    classes = log_p.shape[-1]
    sureness = (np.exp(log_p.max(axis=-1, keepdims=True)) * classes - 1) / (classes - 1)
    colour = np.array([to_rgb(c) for c in COLOURS])[log_p.argmax(axis=-1)]
    shade = 1 - (0.05 + 0.3 * sureness) * (1 - colour)
    axes.imshow(shade, extent=(-reach, reach, -reach, reach), origin="lower")
    for label in range(1, classes):
        lead = log_p[..., label] - np.delete(log_p, label, axis=-1).max(axis=-1)
        if lead.min() < 0 < lead.max():
            axes.contour(line, line, lead, levels=[0], colors=INK, linewidths=1)


def dots(axes: Axes, training: Training, size: float) -> None:
    X, y = training.points.X, training.points.y
    size *= min(1, (400 / len(X)) ** 0.75)
    for label, (colour, marker) in enumerate(zip(COLOURS, MARKERS, strict=True)):
        x1, x2 = X[y == label].T
        axes.scatter(x1, x2, size, colour, marker=marker, edgecolors="white", linewidths=size / 50)


def mark_diverged(axes: Axes) -> None:
    axes.text(0.5, 0.5, "diverged", color=RED, ha="center", va="center", transform=axes.transAxes,
              bbox={"facecolor": "white", "edgecolor": "none", "pad": 2})  # fmt: skip


def curve_axes(axes: Axes, xlabel: str, ylabel: str = "") -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8e8e8", linewidth=0.8)
    axes.tick_params(labelsize=9)
    axes.set(xlabel=xlabel, ylabel=ylabel, axisbelow=True)


def drawable(losses: Sequence[float]) -> np.ndarray:
    """A curve ends where it explodes: no axis can hold the rest."""
    return np.where(np.less(losses, LARGEST_LOSS), losses, np.nan)


def by_epoch(axes: Axes, training: Training, measure: str) -> None:
    """The `loss` or `accuracy` on seen and unseen points."""
    epochs = [snapshot.epoch for snapshot in training.snapshots]
    seen = drawable([getattr(snapshot.seen, measure) for snapshot in training.snapshots])
    unseen = drawable([getattr(snapshot.unseen, measure) for snapshot in training.snapshots])
    axes.plot(epochs, seen, color=INK, marker="o", markersize=2.5, label="seen points")
    axes.plot(epochs, unseen, color=RED, linestyle="--", label="unseen points")
    axes.set_xlim(-0.02 * epochs[-1], 1.02 * epochs[-1])
    axes.locator_params(axis="x", integer=True, nbins=5)
