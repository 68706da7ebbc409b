"""A class shares work among its students and the cores, which must not show in any result."""

import random
import sys

import psutil
import pytest

from benchmarks.cohort.styles import IMPORTS, own_version
from gradeck.classroom.judges import Job, JudgePool, Setup
from gradeck.courses import find_course
from gradeck.samples import NO_SLOPE, UPHILL
from grader.submission.files import Submission
from tests.classroom.classes import doubling, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="grade needs the sandbox")

MISTAKES = (
    (),
    (NO_SLOPE,),
    (UPHILL,),
    (("(2 * len(y))", "len(y)"),),
    (("(2 * len(y))", "len(y)"), ("def mse", "\n\ndef mse")),
    (("return np.sum((y_hat - y) ** 2)", "y_hat -= y\n    return np.sum(y_hat**2)"),),
    (("    z = X", "    print(b)\n    z = X"), NO_SLOPE),
)


def verdicts(students):
    """From one judge, which grades them in this order."""
    with JudgePool(Setup(find_course(None), "if-available"), 1) as pool:
        found = {}
        for student in students:
            code = IMPORTS + own_version(student, "delta_rule", *MISTAKES[student % len(MISTAKES)])
            job = Job(Submission({"delta_rule.py": code.encode()}), 1, ("delta_rule",))
            found[student] = pool.submit(job).result().tasks
        return found


def test_a_verdict_does_not_depend_on_who_was_graded_before():
    students = list(range(3 * len(MISTAKES)))
    in_order = verdicts(students)
    lines = {task.location.line for tasks in in_order.values() for task in tasks if task.location}
    assert len(lines) > 3
    assert verdicts(students[::-1]) == in_order
    assert verdicts(random.Random(0).sample(students, len(students))) == in_order


def feedback(folder):
    return {page.name: page.read_bytes() for page in (folder / "feedback").iterdir()}


def test_pages_from_several_cores_equal_those_from_one(gradeck, tmp_path, course):
    write(tmp_path / "class", {f"s{n}.py": doubling(f"2 * x + {n % 3} # {n}") for n in range(90)})
    command = "grade", "class", "-o", "out", "--course", course
    gradeck(*command)
    shared = feedback(tmp_path / "out")
    for page in (tmp_path / "out" / "feedback").iterdir():
        page.rename(page.with_name(".gradeck-0123.tmp"))  # as a killed run leaves it

    this = psutil.Process()
    cores = this.cpu_affinity()
    this.cpu_affinity(cores[:1])
    try:
        gradeck(*command)
    finally:
        this.cpu_affinity(cores)

    assert len(set(shared.values())) == 90
    assert feedback(tmp_path / "out") == shared


def test_damage_to_the_cache_changes_no_page(gradeck, tmp_path, course):
    write(tmp_path / "class", {"a.py": doubling("3 * x")})
    command, cache = ("grade", "class", "-o", "out", "--course", course), tmp_path / "cache"
    gradeck(*command, env={"XDG_CACHE_HOME": str(cache)})
    before, kept = feedback(tmp_path / "out"), list(cache.glob("gradeck/results/*"))
    assert kept
    for damage in (lambda text: text[:-40], lambda text: text[:-600] + b"zz" + text[-598:]):
        for file in kept:
            file.write_bytes(damage(file.read_bytes()))
        gradeck(*command, env={"XDG_CACHE_HOME": str(cache)})
        assert feedback(tmp_path / "out") == before
