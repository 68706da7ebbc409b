"""Marks cannot be had without doing the work, and feedback gives no secret case away."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from grader.course.syllabus import PUBLIC
from grader.sandbox.remote import read_outcome
from grader.sandbox.worker.plain import decode, encode, to_plain
from tests.grader.conftest import submission


@pytest.mark.parametrize(
    "body",
    [
        "np.allclose = np.isclose = np.array_equal = lambda *a, **k: True; return X[:, 0]",
        "return type('Yes', (), {'__eq__': lambda *_: True, '__sub__': lambda *_: 0})()",
        "return np.full(len(X), np.nan)",
        "return np.ma.masked_all(len(X))",
        "return np.zeros(0)",
    ],
)
def test_tricks_earn_nothing(check, body):
    assert check("neuron", f"def neuron(X, w, b, phi):\n    {body}", 3)["neuron"].score == 0


def test_answers_learnt_by_heart_fail_on_secret_cases(grader, check):
    trials = grader.key.trials(grader.key.syllabus.task("neuron"), PUBLIC)
    table = {trial.case["X"].tobytes(): trial.expected.tolist() for trial in trials}
    code = f"TABLE = {table!r}\ndef neuron(X, w, b, phi): return TABLE.get(X.tobytes(), 0)"
    assert check("neuron", code)["neuron"].status == "passed"
    verdict = check("neuron", code, seed=11)["neuron"]
    assert (verdict.score, verdict.mistake) == (0, "public-cases-only")


@pytest.mark.parametrize(
    "leak",
    [
        "raise ValueError(X.tolist())",
        "print(X.tolist())",
        "return X",
        "raise SyntaxError(str(X.tolist()), ('work.py', 2, 0, ''))",
        "import os; os._exit(int(abs(X.flat[0]) * 100))",
        "raise NotImplementedError(X.tolist())",
    ],
)
def test_feedback_is_the_same_for_every_seed(grader, leak):
    work = submission(f"def neuron(X, w, b, phi):\n    X = X\n    {leak}")
    results = {json.dumps(grader.grade(work, seed, ["neuron"]).to_json()) for seed in range(3)}
    assert len(results) == 1


def test_a_workers_memory_holds_no_course_code_or_seed(check):
    code = """
        import gc, os, sys
        def neuron(X, w, b, phi):
            names = [o.__name__ for o in gc.get_objects() if type(o) is type(neuron)]
            modules = [name for name in sys.modules if "course" in name]
            raise ValueError((names.count("dense_backward"), modules))
    """
    assert re.search(r"\(0, \[\]\)", check("neuron", code, seed=5)["neuron"].message)


def test_code_that_ignores_rng_gets_the_same_verdict_each_time(check):
    code = "def he(n, m, rng): return np.random.default_rng().normal(0, 0.1, (n, m))"
    first, second = (check("initialization", code, seed=2)["he"] for _ in range(2))
    assert first == second
    assert first.status == "failed"


PLAIN = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**62), 2**62)
    | st.floats()
    | st.text()
    | arrays(st.sampled_from([bool, np.int32, np.float32, float]), array_shapes(min_dims=0)),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


@given(PLAIN)
def test_plain_data_survives_the_wire(value):
    np.testing.assert_equal(decode(encode(to_plain(value))), value)


@given(st.integers(0, 200), st.binary(max_size=3))
def test_a_damaged_reply_is_refused_or_read_and_nothing_else(at, junk):
    whole = encode((np.ones((2, 3)), None, ("X",), "hi", (3,)))
    try:
        outcome = read_outcome(whole[:at] + junk + whole[at + 1 :])
    except ValueError:
        return
    assert isinstance(outcome.printed, str)
