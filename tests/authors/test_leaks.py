from pathlib import Path

import pytest

from grader.course.folder import load_course
from grader.marking.key import LiveKey
from grader.verify.leaks import leak_problems
from tests.authors.conftest import edit

DESCENT = Path(__file__).parents[1] / "course" / "released" / "descent.txt"

FIT = """
import numpy as np

def fit(X, y, lr, rng):
    w = rng.normal(size=(2, 1))
    error = X @ w - y[:, None]
    return [(w - lr * X.T @ error / len(X), -lr * error.mean(axis=0))]
"""
FIT_CHECKS = """
import numpy as np
from gradeck import Check, Measure, Task

def case(rng):
    return {"X": rng.normal(size=(4, 2)), "y": rng.normal(size=4), "lr": 0.1, "rng": rng}

def loss(Z, y):
    return (Z[..., 0] - y) ** 2 / 2

def parts(layers):
    return list(layers[0])

def lazily(get):
    return get()

def measure(fit, X, y, lr, rng):
    def after(lr):
        return parts(fit(X, y, lr, rng))

    def unpacked():
        return parts(result)

    result = fit(X, y, lr, rng)
    start, end = after(0), lazily(unpacked)
    before, now = (loss(X @ W + b, y).mean() for W, b in (start, end))
    yield Measure("the loss falls", now < before)

TASKS = [Task("fit", 1, [Check("one step", case, measure=measure)])]
"""


def leaks(root):
    key = LiveKey(load_course(root))
    return [
        problem for name in key.syllabus.course.exercises for problem in leak_problems(key, name)
    ]


@pytest.fixture
def checks(course):
    """The guide's course, with a measured exercise added."""
    (course / "solutions" / "fit.py").write_text(FIT)
    (course / "solutions" / "checks" / "fit.py").write_text(FIT_CHECKS)
    edit(course / "exercises" / "course.toml", '"layer_norm"', '"layer_norm", "fit"')
    return course / "solutions" / "checks"


def test_checks_that_only_fetch_and_reshape_results_hold_no_solution(course, checks):
    assert leaks(course) == []


@pytest.mark.parametrize(
    ("exercise", "task"),
    [("softplus", "softplus"), ("layer_norm", "layer_norm_backward"), ("fit", "fit")],
)
def test_a_copy_of_a_reference_is_found_under_any_name(course, checks, exercise, task):
    code = (course / "solutions" / f"{exercise}.py").read_text()
    (checks / "unused.py").write_text(code.replace(f"def {task}(", "def _spare("))
    said = f"_spare passes as {task},"
    assert any("unused.py, line" in problem and said in problem for problem in leaks(course))


@pytest.mark.parametrize(
    "code",
    [
        "f = lambda x: np.log(1 + np.exp(x))",
        "def f(d_out, z): return d_out * np.exp(-np.logaddexp(0, -z))",
        "f = np.vectorize(lambda x: np.logaddexp(0, x))",
        "class Tools:\n    @staticmethod\n    def f(x, base=0): return np.logaddexp(base, x)",
    ],
)
def test_a_solution_written_another_way_is_found(course, checks, code):
    (checks / "tools.py").write_text(f"import numpy as np\n{code}\n")
    (problem,) = leaks(course)
    assert "passes as softplus" in problem


def test_a_measure_that_works_out_the_result_is_found(course, checks):
    (checks / "helpers.py").write_text("Activation = Array = object\n")
    (checks / "descent.py").write_bytes(DESCENT.read_bytes())
    edit(checks / "fit.py", "def case", "from checks.descent import descend\ndef case")
    stepped = "np.allclose(end[0], descend(start, loss, X, y, None, lr)[0])"
    edit(checks / "fit.py", "now < before", stepped)
    (problem,) = leaks(course)
    assert "descent.py, line 33: descend works out the result of fit" in problem
