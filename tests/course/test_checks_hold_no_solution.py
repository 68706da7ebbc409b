"""Students get the checks, so pasting them must earn nothing."""

from dataclasses import replace
from pathlib import Path

import pytest

from grader.verify.leaks import leak_problems
from tests.course.students import find, verdict_on, workspace
from tests.course.trusted import KEY

# Earlier handouts hold this file.
DESCENT = (Path(__file__).parent / "released" / "descent.txt").read_text("utf-8")
PASTED = DESCENT.replace(
    "from checks.helpers import Activation, Array", "Activation = Array = object"
)
START = """
def start(sizes, rng):
    pairs = zip(sizes, sizes[1:])
    return [p for m, n in pairs for p in (rng.normal(0, (2 / (m + n)) ** 0.5, (m, n)), np.zeros(n))]
"""
LINES = {
    "train": """
def train(X, y, hidden, phi, phi_prime, epochs, lr, rng):
    loss = lambda Z, y: np.log(1 + np.exp((1 - 2 * y) * Z[..., 0]))
    p = start([2, hidden, 1], rng)
    for _ in range(epochs):
        p = descend(p, loss, X, y, phi, lr)
    return list(zip(p[::2], p[1::2]))
""",
    "train_sgd": """
def train_sgd(X, y, sizes, phi, phi_prime, epochs, batch_size, lr, rng):
    loss = lambda Z, y: np.log(np.exp(Z - Z[..., np.arange(len(y)), y, None]).sum(-1))
    p = start(sizes, rng)
    for _ in range(epochs):
        for rows in np.split(rng.permutation(len(X)), range(batch_size, len(X), batch_size)):
            p = descend(p, loss, X[rows], y[rows], phi, lr)
    return list(zip(p[::2], p[1::2]))
""",
}


@pytest.mark.parametrize("name", KEY.syllabus.course.exercises)
def test_no_check_holds_a_solution(name):
    assert list(leak_problems(KEY, name)) == []


@pytest.mark.parametrize("name", LINES)
def test_the_descent_of_earlier_handouts_earns_nothing(grader, name):
    answer = replace(find(name, "right"), code=PASTED + START + LINES[name])
    verdict = verdict_on(answer, grader.check(workspace(answer), [answer.exercise], effort=0))
    assert verdict.score == 0
    assert "phi takes real numbers" in verdict.message
