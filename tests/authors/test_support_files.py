"""Modules and data that the course provides, and starters in packages and notebooks."""

import json

import pytest

from grader.engine import Grader
from tests.authors.courses import verdicts, write_course

SCALE = "from utils import factor\ndef scale(x): return factor() * x\n"
SHIFT = "from ..base import ONE\ndef shift(x): return x + ONE\n"
BOTH = "from pkg.ops import shift\ndef both(x): return shift(2 * x)\n"
GIVEN = "def given(x): return scale(x) + 1\n"
CHECKS = """
from gradeck import Check, Task
TASKS = [Task(name, 1, [Check("c", lambda rng: {{"x": rng.normal(size=3)}})]) for name in {}]
"""
NOTEBOOK = {"cells": [{"cell_type": "code", "source": f"def scale(x): pass\n{GIVEN}"}]}
FILES = {
    "exercises/utils.py": "def factor(): return int(open('data/k.h5').read())\ndef scale(x): 0",
    "exercises/data/k.h5": "3",
    "exercises/scaling.ipynb": json.dumps(NOTEBOOK),
    "exercises/pkg/__init__.py": "",
    "exercises/pkg/base.py": "try: from .compiled import ONE\nexcept ImportError: ONE = 1",
    "exercises/pkg/ops/__init__.py": "from .moves import *",
    "exercises/pkg/ops/moves.py": "def shift(x): pass",
    "exercises/top.py": "def both(x): pass",
    "solutions/scaling.py": SCALE + GIVEN,
    "solutions/moves.py": SHIFT,
    "solutions/top.py": BOTH,
    "solutions/checks/scaling.py": CHECKS.format(["scale", "given"]),
    "solutions/checks/moves.py": CHECKS.format(["shift"]),
    "solutions/checks/top.py": CHECKS.format(["both"]),
}
EXERCISES = ["scaling", "pkg.ops.moves", "top"]


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with Grader(write_course(tmp_path_factory.mktemp("c"), EXERCISES, FILES), "if-available") as g:
        yield g


@pytest.mark.parametrize("moves", ["moves.py", "pkg/ops/moves.py", "hw1/pkg/ops/moves.py"])
def test_an_upload_needs_neither_support_files_nor_folders(grader, moves):
    found = verdicts(grader, {"mine.py": SCALE + GIVEN, moves: SHIFT, "top.py": BOTH}, seed=1)
    assert {name: verdict.score for name, verdict in found.items()} == dict.fromkeys(found, 1)
    assert found["shift"].file == moves


def test_a_students_own_copy_of_a_support_file_wins(grader):
    work = {"moves.py": SHIFT.replace("ONE", "MINE"), "base.py": "MINE = 1"}
    assert verdicts(grader, work)["shift"].score == 1


def test_given_code_waits_for_what_it_calls_and_a_support_file_is_no_answer(grader):
    work = {"a.py": f"def scale(x): pass\n{GIVEN}", "utils.py": FILES["exercises/utils.py"]}
    found = verdicts(grader, work)
    assert (found["scale"].status, found["given"].status) == ("todo", "todo")
    assert verdicts(grader, {"a.py": SCALE.replace("*", "+") + GIVEN})["given"].score == 1


def test_verify_and_the_handout(gradeck, grader, tmp_path):
    root = grader.key.syllabus.course.root
    gradeck("course", "verify", root, "--seeds", "1")
    gradeck("course", "handout", root, "-o", "handout")
    assert (tmp_path / "handout" / "data" / "k.h5").exists()
    (tmp_path / "handout" / "mine.py").write_text(SCALE + GIVEN)
    (tmp_path / "handout" / "pkg" / "ops" / "moves.py").write_text(SHIFT)
    assert json.loads(gradeck("check", "handout", "--json", status=1).stdout)["score"] == 3


def test_verify_notices_a_module_that_students_would_not_have(gradeck, tmp_path):
    files = {p.replace("exercises/utils", "solutions/utils"): text for p, text in FILES.items()}
    write_course(tmp_path / "c", EXERCISES, files)
    said = gradeck("course", "verify", "c", "-e", "scaling", "--seeds", "1", status=1).stdout
    assert "Support files belong in exercises/" in said
