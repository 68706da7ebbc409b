"""`gradeck plot` as a student runs it, with their code in a real worker."""

import shutil
from pathlib import Path

import pytest

from gradeck.courses import builtin_root

PNG = b"\x89PNG"
SOLUTION = (builtin_root() / "solutions" / "circle.py").read_text("utf-8")


def rows(output):
    return [line.split() for line in output.splitlines()]


def test_the_manual_shows_what_the_reference_gives(gradeck, tmp_path):
    done = gradeck("plot", "circle", "--reference")
    manual = (Path(__file__).parents[3] / "docs" / "plots.md").read_text("utf-8")
    shown = [row[:-1] for row in rows(manual)]  # the gradient error is round-off
    for row in rows(done.stdout)[1:5]:
        assert row[:-1] in shown
    assert "all 33 parameters" in done.stdout
    assert done.stderr == ""
    assert (tmp_path / "circle.png").read_bytes().startswith(PNG)


def test_the_students_own_code_is_drawn(gradeck, tmp_path):
    (tmp_path / "circle.py").write_text(SOLUTION.replace(" * phi_prime(Z1)", ""))
    done = gradeck("plot", "circle", "--hidden", 3, "--points", 50, "--epochs", 30, "-o", "a/b.svg")
    assert "does not follow the gradient (tanh, ReLU)" in done.stderr
    assert "all 13 parameters" in done.stdout
    assert "A 2-3-1 network learns a circle from 50 points" in (tmp_path / "a/b.svg").read_text()


@pytest.mark.parametrize(
    ("picture", "options", "expected"),
    [
        ("spiral", ["--hidden", 5, 6, 7, "--epochs", 3, "--points", 40], "the 40 points seen"),
        ("descent", ["--hidden", 4, 4, "--work", 300, "--points", 100], "SGD 100 30 300"),
    ],
)
def test_the_other_pictures(gradeck, tmp_path, picture, options, expected):
    done = gradeck("plot", picture, builtin_root() / "solutions", *options)
    assert expected in " ".join(done.stdout.split())
    assert (tmp_path / f"{picture}.png").read_bytes().startswith(PNG)


@pytest.mark.parametrize(
    ("picture", "wanted"),
    [
        ("circle", "train, from circle.py"),
        ("spiral", "train_sgd, from spiral.py"),
        ("descent", "backprop, from backprop.py"),
    ],
)
def test_a_starter_is_not_drawn(gradeck, tmp_path, picture, wanted):
    shutil.copytree(builtin_root() / "exercises", tmp_path, dirs_exist_ok=True)
    assert wanted in gradeck("plot", picture, status=2).stderr
    assert not list(tmp_path.glob("*.png"))


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_it_replaces_only_its_own_pictures(gradeck, tmp_path, name):
    command = "plot", "spiral", "--reference", "--epochs", 1, "--points", 20, "-o", name
    gradeck(*command)
    assert b"gradeck plot" in (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(PNG)
    assert "Move it" in gradeck(*command, status=2).stderr


def test_an_error_shows_the_students_line(gradeck, tmp_path):
    (tmp_path / "circle.py").write_text(SOLUTION.replace("X @ W1", "W1 @ X"))
    assert "Z1 = W1 @ X + b1" in gradeck("plot", "circle", status=2).stderr


def test_an_unfinished_helper_is_named(gradeck, tmp_path):
    shutil.copy(builtin_root() / "exercises" / "backprop.py", tmp_path)
    source = SOLUTION.replace("X @ W1 + b1", "dense_forward(X, W1, b1)")
    (tmp_path / "circle.py").write_text(f"from backprop import dense_forward\n{source}")
    assert "not written yet.\n  backprop.py, line" in gradeck("plot", "circle", status=2).stderr


def test_without_matplotlib_the_extra_is_named(gradeck, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['matplotlib'] = None")
    done = gradeck("plot", "circle", "--reference", status=2, env={"PYTHONPATH": str(tmp_path)})
    assert "`plot` extra" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--lr", "nan"], "not between"),
        (["--points", "0"], "not between"),
        (["--hidden", *"1" * 17], "at most 16 layers"),
        (["-o", "spiral.py"], "ends in one of"),
        (["absent"], "does not exist"),
    ],
)
def test_bad_options_are_refused(gradeck, options, message):
    assert message in gradeck("plot", "spiral", *options, status=2).stderr
