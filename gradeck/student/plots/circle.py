"""One network learns a circle three times: with no activation, with tanh and with ReLU."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from gradeck.student.plots import panels
from gradeck.student.plots.catalogue import Settings
from gradeck.student.plots.network import (
    IDENTITY,
    RELU,
    TANH,
    Activation,
    Function,
    Layers,
    Points,
    as_layers,
    generator,
)
from gradeck.student.plots.training import HEADER, UNSEEN_POINTS, Training, figure, follow, score

RADIUS = np.sqrt(2 / np.pi)  # the circle covers half of the square
NUDGE = 1e-6
TOLERANCE = 1e-3  # wide enough for weights kept in float32


@dataclass(frozen=True)
class Result:
    settings: Settings
    trainings: list[Training]
    gradient_errors: list[float]


def sample(count: int, rng: np.random.Generator) -> Points:
    X = rng.uniform(-1, 1, size=(count, 2))
    return Points(X, (np.linalg.norm(X, axis=1) < RADIUS).astype(float))


def run(train: Function, settings: Settings) -> Result:
    seen = sample(settings.points, generator(settings, "seen"))
    unseen = sample(UNSEEN_POINTS, generator(settings, "unseen"))
    (hidden,) = settings.hidden

    def trained(points: Points, activation: Activation, lr: float, epochs: int) -> Layers:
        phi, phi_prime, rng = activation.phi, activation.phi_prime, generator(settings, "start")
        result = train(points.X, points.y, hidden, phi, phi_prime, epochs, lr, rng)
        return as_layers(result, [2, hidden, 1], "train", "circle")

    trainings, errors = [], []
    for activation in (IDENTITY, TANH, RELU):
        train_for = partial(trained, seen, activation, settings.lr)
        trainings.append(follow(train_for, settings.duration, activation, seen, unseen))
        start = trainings[-1].snapshots[0].layers
        probe = _away_from_kinks(Points(unseen.X[:200], unseen.y[:200]), start)
        errors.append(_gradient_error(start, trained(probe, activation, 1.0, 1), probe, activation))
    return Result(settings, trainings, errors)


def _away_from_kinks(points: Points, layers: Layers) -> Points:
    """A finite difference across ReLU's kink is wrong, and would blame a right gradient."""
    W, b = layers[0]
    safe = ~(np.abs(points.X @ W + b) < 2 * NUDGE).any(axis=1)
    return Points(points.X[safe], points.y[safe]) if safe.any() else points


def _gradient_error(start: Layers, after: Layers, points: Points, activation: Activation) -> float:
    """How far one step of size 1 is from the loss's slope, in the array where it is farthest."""
    layers = [(W.copy(), b.copy()) for W, b in start]
    errors = []
    for values, stepped in zip(sum(layers, ()), sum(after, ()), strict=True):
        slope = np.zeros(values.shape)
        for index, value in np.ndenumerate(values.copy()):
            for sign in (1, -1):
                values[index] = value + sign * NUDGE
                slope[index] += sign * score(points, layers, activation).loss / (2 * NUDGE)
            values[index] = value
        step = values - stepped
        size = np.linalg.norm(step) + np.linalg.norm(slope)
        errors.append(np.linalg.norm(step - slope) / np.maximum(size, 1e-4))
    return float(np.max(errors))


def table(result: Result) -> list[list[str]]:
    rows = [
        [training.activation.name, *training.row(), figure(error, ".1e")]
        for training, error in zip(result.trainings, result.gradient_errors, strict=True)
    ]
    return [["", *HEADER, "gradient error"], *rows]


def caption(result: Result) -> str:
    parameters = sum(W.size + b.size for W, b in result.trainings[0].snapshots[0].layers)
    return (
        f"{result.trainings[0].caption()}\nThe gradient error is against finite differences, "
        f"over all {parameters:,} parameters."
    )


def warnings(result: Result) -> list[str]:
    found = [warning for training in result.trainings for warning in training.warnings("circle")]
    pairs = zip(result.trainings, result.gradient_errors, strict=True)
    if wrong := [training.activation.name for training, error in pairs if error > TOLERANCE]:
        found.append(
            f"Your step does not follow the gradient ({', '.join(wrong)}), whatever the accuracy. "
            "Run `gradeck check -e circle`."
        )
    return found


def draw(result: Result) -> Figure:
    settings = result.settings
    title = f"A 2-{settings.hidden[0]}-1 network learns a circle from {settings.points:,} points"
    picture = panels.new_figure(title, 10, 7.2)
    grid = picture.add_gridspec(3, 3, height_ratios=(3.1, 1.1, 1.6), wspace=0.07)
    first = None
    for column, training in enumerate(result.trainings):
        end = training.snapshots[-1]
        axes = picture.add_subplot(grid[0, column])
        panels.regions(axes, training, end)
        axes.add_patch(Circle((0, 0), RADIUS, fill=False, color=panels.GREY, linestyle=":"))
        panels.dots(axes, training, size=20)
        axes.set_title(training.activation.name, fontweight="bold")
        if np.isfinite(end.unseen.accuracy):
            right = f"{end.unseen.accuracy:.1%} of unseen points right"
            axes.set_xlabel(f"epoch {end.epoch:,}: {right}", fontsize=9)

        strip = picture.add_subplot(grid[1, column])
        strip.set_axis_off()
        for place, snapshot in enumerate(training.near([0, 0.05, 0.15, 0.3])):
            axes = strip.inset_axes((place * 0.255, 0.2, 0.235, 0.8))
            panels.regions(axes, training, snapshot)
            axes.set_xlabel(f"epoch {snapshot.epoch:,}", fontsize=8, labelpad=2)

        axes = picture.add_subplot(grid[2, column], sharey=first)
        panels.by_epoch(axes, training, "loss")
        panels.curve_axes(axes, "epoch", "" if first else "loss")
        axes.tick_params(labelleft=not first)
        first = first or axes
    assert first
    first.set_ylim(bottom=0)
    first.legend(frameon=False, fontsize=9)
    return picture
