"""The general diagnoses, on a course that lists no mistakes."""

import shutil

import pytest

from gradeck.courses import builtin_root
from grader.course.folder import load_course
from grader.engine import Grader


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    for folder in ("exercises", "solutions"):
        skipped = shutil.ignore_patterns("mistakes")
        shutil.copytree(builtin_root() / folder, root / folder, ignore=skipped)
    with Grader(load_course(root), "if-available") as opened:
        yield opened


def backward(result):
    return "backprop", f"def dense_backward(dZ, A, W): return {result}"


def neuron(body, parameters="X, w, b, phi"):
    return "neuron", f"def neuron({parameters}): {body}"


def relu(body):
    return "activations", f"def relu(z):\n    {body}"


@pytest.mark.parametrize(
    ("work", "mistake", "said"),
    [
        (neuron("phi(X @ w + b)"), "missing-return", "nothing is returned"),
        (neuron("return -phi(X @ w + b)"), "sign-flipped", "but for the sign"),
        (neuron("return 3 * phi(X @ w + b)"), "constant-factor", "3 times too large"),
        (neuron("return phi(X @ w + b) + 1"), "constant-offset", "1 too large"),
        (neuron("return phi(X @ w + b)[:, None]"), "wrong-shape", "numbers themselves are right"),
        (neuron("return phi(X @ w[:, None] + b)"), "wrong-shape", "numbers themselves are right"),
        (neuron("return phi(X @ w + b).sum()"), "wrong-shape", "the sum of the right answer"),
        (neuron("return phi(X @ w + b).round(2)"), "rounded", "2 decimals"),
        (neuron("return phi(X @ w)"), "argument-ignored", "b has no effect"),
        (neuron("return phi(w @ X + b)"), "samples-as-columns", "one example per column"),
        (neuron("X *= w; return phi(X.sum(1) + b)"), "argument-changed", "caller's X"),
        (neuron("return phi(X @ w + b) + 0 * X[:, :1]"), "broadcast", "a column and a row"),
        (
            neuron("s += [b]; return phi(X @ w + sum(s))", "X, w, b, phi, s=[]"),
            "state-kept",
            "second",
        ),
        (neuron("return phi(X @ w * b + 1)"), None, "but should be"),
        (relu("return np.where(z > 0, z, 0.01 * z)"), "some-inputs-wrong", "z is negative"),
        (relu("return np.where(z > 100, np.nan, z * (z > 0))"), "not-finite", "nan"),
        (backward("dZ @ W.T, A.T @ dZ, dZ.mean(0)"), "size-factor", "the batch has 5 rows"),
        (backward("dZ @ W.T, dZ.T @ A, dZ.sum(0)"), "transposed", "dW is the transpose"),
        (backward("A.T @ dZ, dZ.sum(0), dZ @ W.T"), "swapped-results", "the wrong order"),
        (backward("dZ @ W.T, A.T @ dZ, dZ.max(0)"), "one-part-wrong", "dA and dW are right"),
        (backward("dZ @ W.T, A.T @ dZ"), "wrong-type", "a tuple of 2"),
    ],
)
def test_a_general_cause_is_named(check, work, mistake, said):
    (verdict,) = (task for task in check(*work).values() if task.file)
    assert verdict.status in ("failed", "error")
    assert (verdict.mistake, said in verdict.message) == (mistake, True), verdict.message
    assert verdict.example.inputs


FORWARD = "def dense_forward(A, W, b): return A @ W + {} * b\n"
BACKWARD = "def dense_backward(dZ, A, W): return dZ @ W.T, A.T @ dZ, {} * dZ.sum(0)\n"


@pytest.mark.parametrize(
    ("forward", "backward", "said"),
    [
        (1, 2, "the fault is in the gradient"),
        (2, 2, "the two agree, so fix the forward pass"),
        (2, 3, "both the forward pass and the gradient are wrong"),
    ],
)
def test_differences_say_which_pass_is_wrong(check, forward, backward, said):
    verdict = check("backprop", FORWARD.format(forward) + BACKWARD.format(backward))
    assert verdict["dense_backward"].status == "failed"
    assert said in verdict["dense_backward"].message
    assert "db[" in verdict["dense_backward"].message


def test_a_right_gradient_passes_beside_a_wrong_forward_pass(check):
    verdicts = check("backprop", FORWARD.format(2) + BACKWARD.format(1))
    assert verdicts["dense_forward"].status == "failed"
    assert verdicts["dense_backward"].status == "passed"
