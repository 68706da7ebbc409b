"""Full-batch descent and SGD fit a curve with equal work, on little data and on much."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from gradeck.student.plots import panels
from gradeck.student.plots.catalogue import Settings
from gradeck.student.plots.fitting import Fit, fit_curve, predict
from gradeck.student.plots.network import Function, Layers, Points, generator
from gradeck.student.plots.training import UNSEEN_POINTS, figure, loss_warnings

LITTLE = 20
BATCH_SIZE = 10
NOISE = 0.15
NOISE_LOSS = NOISE**2 / 2
REACH = 3.0


@dataclass(frozen=True)
class Result:
    settings: Settings
    fits: list[Fit]


def curve(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.sin(2 * x) + 0.25 * x)


def sample(count: int, rng: np.random.Generator) -> Points:
    X = rng.uniform(-REACH, REACH, size=(count, 1))
    return Points(X, curve(X) + rng.normal(0, NOISE, size=X.shape))


def run(backprop: Function, settings: Settings) -> Result:
    start = _start(settings.hidden, generator(settings, "start"))
    unseen = sample(UNSEEN_POINTS, generator(settings, "unseen"))
    fits = []
    for count in (min(LITTLE, max(2, settings.points // 4)), settings.points):
        points = sample(count, generator(settings, "seen"))
        for method, batch_size in (("full batch", count), ("SGD", BATCH_SIZE)):
            fits.append(fit_curve(backprop, settings, start, points, unseen, method, batch_size))
    return Result(settings, fits)


def _start(hidden: tuple[int, ...], rng: np.random.Generator) -> Layers:
    """Glorot weights, after tanh units that bend at places all along the x axis."""
    slopes = rng.normal(0, 1.5, size=(1, hidden[0]))
    layers = [(slopes, -slopes[0] * rng.uniform(-REACH, REACH, size=hidden[0]))]
    for shape in pairwise([*hidden, 1]):
        layers.append((rng.normal(0, np.sqrt(2 / sum(shape)), size=shape), np.zeros(shape[1])))
    return layers


def table(result: Result) -> list[list[str]]:
    header = ["", "points", "steps", "examples", "start loss", "end loss", "unseen loss"]
    rows = []
    for fit in result.fits:
        counts = [f"{number:,}" for number in (len(fit.points.X), fit.steps, fit.work[-1])]
        losses = [figure(loss, ".4f") for loss in (fit.seen[0], fit.seen[-1], fit.unseen[-1])]
        rows.append([fit.method, *counts, *losses])
    return [header, *rows]


def caption(result: Result) -> str:
    return (
        f"SGD takes {BATCH_SIZE} points a step. The noise alone makes a loss of {NOISE_LOSS:.4f}."
    )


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
        bottom[column].set_xlim(np.multiply((-0.02, 1.02), result.settings.duration))
    top[0].set_ylabel("y")
    bottom[0].set_ylim(bottom=max(bottom[0].get_ylim()[0], NOISE_LOSS / 1000))
    bottom[0].set_ylabel("loss")
    bottom[0].legend(frameon=False, fontsize=9, ncols=2)
    return picture


def _draw_curves(axes: Axes, fits: list[Fit]) -> None:
    points = fits[0].points
    x = np.linspace(-REACH, REACH, 300)[:, np.newaxis]
    size = min(25, max(3, 500 / len(points.X)))
    axes.scatter(points.X, points.y, size, panels.INK, alpha=min(1, size / 15), lw=0, zorder=3)
    axes.plot(x, curve(x), color=panels.GREY, linestyle=":", label="true curve")
    for fit, colour in zip(fits, panels.COLOURS, strict=False):
        diverged = not fit.seen[-1] < panels.LARGEST_LOSS
        label = f"{fit.method}, {'diverged' if diverged else f'{fit.steps:,} steps'}"
        y_hat = np.full(x.shape, np.nan) if diverged else predict(x, fit.layers)
        axes.plot(x, y_hat, color=colour, linewidth=2, label=label, zorder=4)
    axes.set_ylim(-2, 2.4)
    axes.legend(frameon=False, fontsize=9, loc="upper left")
    panels.curve_axes(axes, "x")


def _draw_losses(axes: Axes, fits: list[Fit]) -> None:
    for fit, colour in zip(fits, panels.COLOURS, strict=False):
        for losses, style, name in ((fit.seen, "-", "seen"), (fit.unseen, "--", "unseen")):
            label = f"{fit.method}, {name}"
            axes.plot(fit.work, panels.drawable(losses), style, color=colour, label=label)
    axes.axhline(NOISE_LOSS, color=panels.GREY, linestyle=":", label="the noise alone")
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.locator_params(axis="x", integer=True, nbins=5)
    panels.curve_axes(axes, "work done: examples through backprop")
