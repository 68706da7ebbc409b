"""An exception, an endless loop or a crash costs that function only."""

from dataclasses import replace

import pytest

from gradeck.courses import find_course
from grader.engine import Grader
from grader.limits import Limits
from tests.grader.conftest import submission

REST = "\ndef relu_prime(z):\n    return z > 0\ndef tanh_prime(z):\n    return 1 - np.tanh(z)**2"


@pytest.mark.parametrize("seed", [None, 7])
@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("return z.maximum(0)", "error", "AttributeError"),
        ("raise SystemExit", "error", "SystemExit"),
        ("return relu(z)", "error", "RecursionError"),
        ("return np.ones(10**9)", "error", "MemoryError"),
        ("import ctypes; ctypes.string_at(0)", "error", "crashed Python"),
        ("while True: pass", "timeout", "did not finish"),
    ],
)
def test_a_fault_shows_its_line_and_spares_the_rest(check, line, status, said, seed):
    verdicts = check("activations", f"def relu(z):\n    {line}{REST}", seed)
    relu = verdicts["relu"]
    assert (relu.status, relu.score) == (status, 0)
    assert said in relu.message
    assert (relu.location.line, relu.location.text) == (3, line)
    assert verdicts["relu_prime"].status == verdicts["tanh_prime"].status == "passed"


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("import time; time.sleep(1000)", "timeout"),
        ("import signal; signal.setitimer(signal.ITIMER_PROF, 0); sum(range(10**13))", "timeout"),
        ("import os; os._exit(0)", "error"),
        ("import os; os.closerange(0, 99); return z", "error"),
    ],
)
def test_other_ways_not_to_answer(check, line, status):
    verdicts = check("activations", f"def relu(z):\n    {line}{REST}")
    assert (verdicts["relu"].status, verdicts["relu"].score) == (status, 0)
    assert verdicts["relu_prime"].status == "passed"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("return np.zeros(10**7)", "larger than 32 MB"),
        ("return [np.zeros(10**6)] * 200", "larger than 32 MB"),
        ("return np.broadcast_to(0.0, (10**6, 10**6))", "larger than 32 MB"),  # no copy would fit
        ("return 'x' * 2**25", "larger than 32 MB"),
        ("import itertools; return itertools.count()", "more than 500,000 items"),
        ("import sys; sys.setrecursionlimit(10**5); a = []; a.append(a); return a", "Recursion"),
    ],
)
def test_a_result_that_cannot_be_sent_is_an_error_that_says_why(line, said):
    course = replace(find_course(None), limits=Limits(cpu_seconds=60))  # so time decides nothing
    with Grader(course, "if-available") as grader:
        work = submission(f"def relu(z):\n    {line}{REST}")
        verdicts = {task.name: task for task in grader.check(work, ["activations"], 0).tasks}
    assert (verdicts["relu"].status, verdicts["relu"].score) == ("error", 0)
    assert said in verdicts["relu"].message
    assert verdicts["relu_prime"].status == "passed"


def test_a_failing_function_cannot_spoil_the_next(check):
    code = f"def sigmoid(z):\n    np.tanh = None\n    return np.tanh(z){REST}"
    assert check("activations", code)["tanh_prime"].status == "passed"


def test_a_function_that_waits_for_an_unwritten_helper_says_so(check):
    code = """
        def sigmoid(z):
            raise NotImplementedError
        def sigmoid_prime(z):
            return sigmoid(z) * (1 - sigmoid(z))
    """
    verdict = check("activations", code)["sigmoid_prime"]
    assert (verdict.score, verdict.helper) == (0, "sigmoid")
