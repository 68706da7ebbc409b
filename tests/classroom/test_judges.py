"""Where the judges of a pool, and their workers, run."""

import os
import sys

import pytest

from gradeck.classroom.judges import Job, JudgePool, Setup
from gradeck.courses import find_course
from grader.submission.files import Submission

SAYS_ITS_CORES = b"""
import os
def neuron(X, w, b, phi):
    raise ValueError(f"{len(os.sched_getaffinity(0))} cores")
"""


@pytest.fixture
def two_cores():
    if sys.platform != "linux" or len(before := os.sched_getaffinity(0)) < 2:
        pytest.skip("needs Linux and two cores")
    os.sched_setaffinity(0, sorted(before)[:2])
    yield
    os.sched_setaffinity(0, before)


@pytest.mark.parametrize(("judges", "cores"), [(2, 1), (1, 2)])
def test_a_judge_keeps_to_one_core_only_if_the_pool_fills_the_machine(two_cores, judges, cores):
    job = Job(Submission({"neuron.py": SAYS_ITS_CORES}), 1, ("neuron",))
    with JudgePool(Setup(find_course(None), "if-available"), judges) as pool:
        (verdict,) = pool.submit(job).result().tasks
    assert f"{cores} cores" in verdict.message
