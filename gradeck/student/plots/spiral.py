"""A deep network learns to tell three arms of a spiral apart."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gradeck.student.plots import panels
from gradeck.student.plots.catalogue import Settings
from gradeck.student.plots.network import TANH, Function, Layers, Points, as_layers, generator
from gradeck.student.plots.training import HEADER, UNSEEN_POINTS, Training, follow

ARMS = 3
BATCH_SIZE = 32


@dataclass(frozen=True)
class Result:
    sizes: list[int]
    training: Training


def sample(count: int, rng: np.random.Generator) -> Points:
    arm = np.arange(count) % ARMS
    radius = rng.uniform(0.05, 1, count)
    angle = 2 * np.pi * arm / ARMS + 6 * radius + rng.normal(0, 0.25, count)
    return Points(radius[:, np.newaxis] * np.column_stack([np.cos(angle), np.sin(angle)]), arm)


def run(train_sgd: Function, settings: Settings) -> Result:
    seen = sample(settings.points, generator(settings, "seen"))
    unseen = sample(UNSEEN_POINTS, generator(settings, "unseen"))
    sizes = [2, *settings.hidden, ARMS]

    def train(epochs: int) -> Layers:
        schedule = epochs, BATCH_SIZE, settings.lr, generator(settings, "start")
        result = train_sgd(seen.X, seen.y, [*sizes], TANH.phi, TANH.phi_prime, *schedule)
        return as_layers(result, sizes, "train_sgd", "spiral")

    return Result(sizes, follow(train, settings.duration, TANH, seen, unseen))


def table(result: Result) -> list[list[str]]:
    return [["", *HEADER], [result.training.activation.name, *result.training.row()]]


def caption(result: Result) -> str:
    return result.training.caption()


def warnings(result: Result) -> list[str]:
    return result.training.warnings("spiral")


def draw(result: Result) -> Figure:
    training = result.training
    shape = "-".join(map(str, result.sizes))
    title = f"A {shape} network learns a spiral from {len(training.points.X):,} points"
    picture = panels.new_figure(title, 11, 6.2)
    grid = picture.add_gridspec(2, 4, height_ratios=(1.05, 1))
    for place, snapshot in enumerate(training.near([0, 0.2, 0.3, 1])):
        axes = picture.add_subplot(grid[0, place])
        panels.regions(axes, training, snapshot)
        panels.dots(axes, training, size=14)
        axes.set_title(f"epoch {snapshot.epoch:,}", fontsize=11)

    curves = grid[1, :3].subgridspec(1, 2, wspace=0.06)
    loss, accuracy = picture.add_subplot(curves[0]), picture.add_subplot(curves[1])
    for axes, measure in ((loss, "loss"), (accuracy, "accuracy")):
        panels.by_epoch(axes, training, measure)
        panels.curve_axes(axes, "epoch")
        axes.set_title(measure, fontsize=11)
    loss.set_ylim(bottom=0)
    loss.legend(frameon=False, fontsize=9)
    accuracy.set_ylim(0, 1.03)
    accuracy.yaxis.set_major_formatter(PercentFormatter(1))

    axes = picture.add_subplot(grid[1, 3])
    panels.regions(axes, training, training.snapshots[-1], reach=4)
    panels.dots(axes, training, size=2)
    axes.set_title("its answers far from the data", fontsize=11)
    return picture
