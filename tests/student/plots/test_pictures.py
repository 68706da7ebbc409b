"""The pictures' numbers and drawings, with plain functions standing in for a student's."""

import io
import runpy
from dataclasses import replace

import numpy as np
import pytest

from gradeck.courses import builtin_root
from gradeck.errors import UserError
from gradeck.student.plots import circle, descent, spiral
from gradeck.student.plots.catalogue import PICTURES, Settings

SOLUTIONS = {
    plot: runpy.run_path(str(builtin_root() / "solutions" / f"{picture.exercise}.py"))[
        picture.function
    ]
    for plot, picture in zip((circle, spiral, descent), PICTURES.values(), strict=True)
}
CIRCLE, SPIRAL, DESCENT = (picture.defaults for picture in PICTURES.values())
SHORT = {
    circle: replace(CIRCLE, duration=20),
    spiral: replace(SPIRAL, duration=5),
    descent: replace(DESCENT, points=100, duration=400),
}
each_picture = pytest.mark.parametrize("plot", SHORT, ids=lambda plot: plot.__name__)


@pytest.fixture(autouse=True)
def quiet_overflow():
    with np.errstate(all="ignore"):
        yield


def altered(change):
    """The solutions, with `change` applied to whatever they return."""
    return {name: lambda *args, f=f: change(f(*args)) for name, f in SOLUTIONS.items()}


def words_on(figure):
    figure.savefig(io.BytesIO(), dpi=20)
    return " ".join(text.get_text() for text in figure.findobj(lambda a: hasattr(a, "get_text")))


def test_only_an_activation_learns_the_circle():
    result = circle.run(SOLUTIONS[circle], CIRCLE)
    line, tanh, relu = (training.snapshots[-1] for training in result.trainings)
    assert line.seen.loss == pytest.approx(np.log(2), abs=0.02)
    assert line.unseen.accuracy < 0.7
    for end in (tanh, relu):
        assert end.seen.loss < 0.1
        assert end.unseen.accuracy > 0.95
    starts = [training.snapshots[0].layers[0][0] for training in result.trainings]
    assert all(np.array_equal(start, starts[0]) for start in starts)
    assert circle.warnings(result) == []


@pytest.mark.parametrize("seed", range(8))
def test_the_gradient_check_passes_a_right_step(seed):
    settings = replace(CIRCLE, duration=1, seed=seed, hidden=(1 + 3 * seed,))
    assert max(circle.run(SOLUTIONS[circle], settings).gradient_errors) < 1e-5
    single = altered(lambda layers: [(W.astype("f4"), b.astype("f4")) for W, b in layers])
    assert max(circle.run(single[circle], settings).gradient_errors) < circle.TOLERANCE


def test_the_gradient_check_sees_a_missing_derivative_only_where_it_matters():
    def train(X, y, hidden, phi, phi_prime, *rest):
        return SOLUTIONS[circle](X, y, hidden, phi, np.ones_like, *rest)

    result = circle.run(train, SHORT[circle])
    assert "does not follow the gradient (tanh, ReLU)" in circle.warnings(result)[-1]


def test_the_gradient_check_sees_one_frozen_bias():
    frozen = altered(lambda layers: [layers[0], (layers[1][0], np.zeros(1))])
    assert min(circle.run(frozen[circle], SHORT[circle]).gradient_errors) > 0.5


def test_the_spiral_is_learnt():
    result = spiral.run(SOLUTIONS[spiral], SPIRAL)
    assert result.training.snapshots[-1].unseen.accuracy > 0.95
    assert spiral.warnings(result) == []


def test_little_data_is_memorised_and_sgd_wins_on_much():
    little, _, full, sgd = fits = descent.run(SOLUTIONS[descent], DESCENT).fits
    noise = descent.NOISE_LOSS
    assert [fit.work[-1] for fit in fits] == [20_000] * 4
    assert [fit.steps for fit in fits] == [1000, 2000, 10, 2000]
    assert little.seen[-1] < noise / 2 < noise < little.unseen[-1]
    assert sgd.unseen[-1] < 2 * noise < full.unseen[-1]


def test_a_descent_step_follows_the_gradient_through_both_activations():
    def first_step(lr):
        return descent.run(
            SOLUTIONS[descent], Settings((6, 6), lr, points=30, duration=1, seed=1)
        ).fits[0]

    lr = 1e-6
    start, fit = first_step(0), first_step(lr)
    x, y = fit.points.X, fit.points.y
    for values, moved in zip(sum(start.layers, ()), sum(fit.layers, ()), strict=True):
        gradient = (values - moved) / lr
        (W1, b1), (W2, b2), (W3, b3) = start.layers
        values.flat[-1] += 1e-7
        y_hat = np.maximum(np.tanh(x @ W1 + b1) @ W2 + b2, 0) @ W3 + b3
        values.flat[-1] -= 1e-7
        slope = (np.mean((y_hat - y) ** 2) / 2 - start.seen[0]) / 1e-7
        assert gradient.flat[-1] == pytest.approx(slope, abs=1e-5)


@each_picture
@pytest.mark.parametrize("factor", [np.nan, 1e308])
def test_a_diverged_network_is_drawn_and_reported(plot, factor):
    exploding = altered(lambda layers: [(W * factor, b + factor) for W, b in layers])
    result = plot.run(exploding[plot], SHORT[plot])
    assert "no longer a finite number" in " ".join(plot.warnings(result))
    assert "diverged" in words_on(plot.draw(result))
    assert not {"nan", "inf"} & {cell for row in plot.table(result) for cell in row}


@each_picture
def test_a_network_that_never_moves_is_drawn_and_reported(plot):
    result = plot.run(
        altered(lambda layers: [(W * 0, b * 0) for W, b in layers])[plot], SHORT[plot]
    )
    assert "never changed" in plot.warnings(result)[0]
    assert "diverged" not in words_on(plot.draw(result))


@each_picture
@pytest.mark.parametrize(
    "change",
    [lambda _: None, lambda _: 1.0, lambda r: r[::-1], lambda r: r[:1], lambda r: sum(r, ())],
)
def test_a_result_of_the_wrong_form_is_named(plot, change):
    with pytest.raises(UserError, match=r"should return pairs .* but returned .* check -e"):
        plot.run(altered(change)[plot], SHORT[plot])


@each_picture
def test_lists_and_row_vectors_are_as_good_as_arrays(plot):
    loose = altered(lambda layers: tuple([W.tolist(), b[np.newaxis]] for W, b in layers))
    expected = plot.table(plot.run(SOLUTIONS[plot], SHORT[plot]))
    assert plot.table(plot.run(loose[plot], SHORT[plot])) == expected


def test_training_that_ignores_its_rng_is_named():
    own = np.random.default_rng(0)
    with pytest.raises(UserError, match="randomness from `rng`"):
        circle.run(lambda *args: SOLUTIONS[circle](*args[:-1], own), SHORT[circle])
