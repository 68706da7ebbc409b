"""Full-batch descent and SGD fit a curve with equal work, on little data and on much."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from gradeck.plots import panels
from gradeck.plots.network import RELU, TANH, Layers, Points, Settings, Student, as_layers
from gradeck.plots.training import UNSEEN_POINTS, figure, loss_warnings

LITTLE = 20
BATCH_SIZE = 10
NOISE = 0.15
REACH = 3.0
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


@dataclass(frozen=True)
class Result:
    settings: Settings
    fits: list[Fit]


def curve(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.sin(2 * x) + 0.25 * x)


def sample(count: int, rng: np.random.Generator) -> Points:
    X = rng.uniform(-REACH, REACH, size=(count, 1))
    return Points(X, curve(X) + rng.normal(0, NOISE, size=X.shape))


def run(student: Student, settings: Settings) -> Result:
    start = _start(settings.hidden, settings.rng(2))
    unseen = sample(UNSEEN_POINTS, settings.rng(1))
    fits = []
    for count in (LITTLE, settings.points):
        points = sample(count, settings.rng(0))
        for method, batch_size in (("full batch", count), ("SGD", BATCH_SIZE)):
            fits.append(_fit(student, settings, start, points, unseen, method, batch_size))
    return Result(settings, fits)


def _start(hidden: tuple[int, ...], rng: np.random.Generator) -> Layers:
    """Glorot weights, after tanh units that bend at places all along the x axis."""
    slopes = rng.normal(0, 1.5, size=(1, hidden[0]))
    layers = [(slopes, -slopes[0] * rng.uniform(-REACH, REACH, size=hidden[0]))]
    for shape in pairwise([*hidden, 1]):
        layers.append((rng.normal(0, np.sqrt(2 / sum(shape)), size=shape), np.zeros(shape[1])))
    return layers


def _fit(
    student: Student,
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
    for batch in _batches(len(points.X), batch_size, settings.rng(3)):
        gradients = _gradients(student, points.X[batch], points.y[batch], layers)
        layers = [
            (W - settings.lr * dW, b - settings.lr * db)
            for (W, b), (dW, db) in zip(layers, gradients, strict=True)
        ]
        work, steps = work + len(batch), steps + 1
        done = work >= budget or not np.isfinite(_predict(points.X[batch], layers)).all()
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


def _predict(X: np.ndarray, layers: Layers) -> np.ndarray:
    return _forward(X, layers)[-1]


def _loss(points: Points, layers: Layers) -> float:
    return float(np.mean((_predict(points.X, layers) - points.y) ** 2) / 2)


def _gradients(student: Student, X: np.ndarray, y: np.ndarray, layers: Layers) -> Layers:
    """`backprop` takes one activation, so it is called for the tanh half and for the ReLU half."""
    A1, Z2, y_hat = _forward(X, layers)
    d_out = (y_hat - y) / len(X)
    dZ2 = (d_out @ layers[2][0].T) * RELU.phi_prime(Z2)
    halves = []
    for A, half, activation, dZ in ((X, layers[:2], TANH, dZ2), (A1, layers[1:], RELU, d_out)):
        result = student["backprop"](A, half, activation.phi, activation.phi_prime, dZ)
        sizes = [A.shape[1], *(len(b) for _, b in half)]
        halves.append(as_layers(result, sizes, "backprop", "backprop"))
    return [halves[0][0], *halves[1]]


def table(result: Result) -> list[list[str]]:
    header = ["", "points", "steps", "examples", "start loss", "end loss", "unseen loss"]
    rows = []
    for fit in result.fits:
        counts = [f"{number:,}" for number in (len(fit.points.X), fit.steps, fit.work[-1])]
        losses = [figure(loss, ".4f") for loss in (fit.seen[0], fit.seen[-1], fit.unseen[-1])]
        rows.append([fit.method, *counts, *losses])
    return [header, *rows]


def warnings(result: Result) -> list[str]:
    found = []
    for fit in result.fits:
        count = len(fit.points.X)
        losses = {work / count: loss for work, loss in zip(fit.work, fit.seen, strict=True)}
        found += loss_warnings(f"With {fit.method} on {count:,} points", losses, "backprop")
    return found


def draw(result: Result) -> Figure:
    tanh, relu = result.settings.hidden
    title = f"{tanh} tanh and {relu} ReLU units fit a curve: full batch and SGD, with equal work"
    picture = panels.new_figure(title, 11, 7)
    top, bottom = picture.subplots(2, 2, sharey="row")
    for column, amount in enumerate(("little", "much")):
        fits = result.fits[2 * column : 2 * column + 2]
        _draw_curves(top[column], fits)
        top[column].set_title(f"{amount} data: {len(fits[0].points.X):,} points", fontweight="bold")
        _draw_losses(bottom[column], fits)
    top[0].set_ylabel("y")
    bottom[0].set_ylabel("loss")
    bottom[0].legend(frameon=False, fontsize=9, ncols=2)
    return picture


def _draw_curves(axes: Axes, fits: list[Fit]) -> None:
    points = fits[0].points
    x = np.linspace(-REACH, REACH, 300)[:, np.newaxis]
    size = max(3, 500 / len(points.X))
    axes.scatter(points.X, points.y, size, panels.INK, alpha=min(1, size / 15), lw=0, zorder=3)
    axes.plot(x, curve(x), color=panels.GREY, linestyle=":", label="true curve")
    for fit, colour in zip(fits, panels.COLOURS, strict=False):
        diverged = not fit.seen[-1] < panels.LARGEST_LOSS
        label = f"{fit.method}, {'diverged' if diverged else f'{fit.steps:,} steps'}"
        y_hat = np.full(x.shape, np.nan) if diverged else _predict(x, fit.layers)
        axes.plot(x, y_hat, color=colour, linewidth=2, label=label, zorder=4)
    axes.set_ylim(-2, 2.4)
    axes.legend(frameon=False, fontsize=9, loc="upper left")
    panels.curve_axes(axes, "x")


def _draw_losses(axes: Axes, fits: list[Fit]) -> None:
    for fit, colour in zip(fits, panels.COLOURS, strict=False):
        for losses, style, name in ((fit.seen, "-", "seen"), (fit.unseen, "--", "unseen")):
            label = f"{fit.method}, {name}"
            axes.plot(fit.work, panels.drawable(losses), style, color=colour, label=label)
    axes.axhline(NOISE**2 / 2, color=panels.GREY, linestyle=":", label="the noise alone")
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    panels.curve_axes(axes, "work done: examples through backprop")
