import json
import shutil
import zlib
from contextlib import suppress

import pytest

from gradeck.authors.handout import handout_files, write_handout
from gradeck.courses import builtin_root, find_course
from grader.engine import Grader
from grader.submission.files import Submission
from tests.authors.conftest import edit


def test_it_holds_no_private_code(gradeck, course, tmp_path):
    gradeck("course", "handout", "-o", "handout", "--course", course)
    everything = b""
    for path in filter(lambda path: path.is_file(), (tmp_path / "handout").rglob("*")):
        everything += path.read_bytes()
        with suppress(zlib.error):
            everything += zlib.decompress(path.read_bytes())
    assert b"which is batch norm" in everything
    private = [*course.glob("solutions/*.py"), *course.glob("solutions/mistakes/*.py")]
    lines = [line.strip() for path in private for line in path.read_bytes().splitlines()]
    code = [line for line in lines if line.startswith(b"return") or b" = " in line]
    assert len(code) > 10
    assert not [line for line in code if line in everything]
    assert b"over_the_batch" not in everything
    assert b"seed" not in everything


def test_check_there_needs_nothing_else_and_grade_refuses_it(gradeck, course, tmp_path):
    gradeck("course", "handout", "-o", "handout", "--course", course)
    wrong = (course / "solutions" / "layer_norm.py").read_text().replace("axis=1", "axis=0")
    (tmp_path / "handout" / "layer_norm.py").write_text(wrong)
    live = gradeck("check", "handout", "--json", "--course", course, status=1).stdout
    shutil.rmtree(course)
    recorded = gradeck("check", "--json", cwd=tmp_path / "handout", status=1).stdout
    *_, forward, backward = json.loads(recorded)["tasks"]
    assert forward == json.loads(live)["tasks"][-2]
    assert (forward["mistake"], backward["hint"]) == (
        "normalised-over-batch",
        "Fix layer_norm first.",
    )
    refused = gradeck("grade", "handout", "-o", "out", "--course", "handout", status=2)
    assert "no secret cases" in refused.stderr


def test_a_starter_that_holds_the_solution_is_not_handed_out(gradeck, course, tmp_path):
    shutil.copy(course / "solutions" / "softplus.py", course / "exercises")
    done = gradeck("course", "handout", "-o", "handout", "--course", course, status=2)
    assert "already passes" in done.stderr
    assert not (tmp_path / "handout").exists()


def test_writing_it_again_updates_all_but_edited_files(gradeck, course, tmp_path):
    gradeck("course", "handout", "-o", "handout", "--course", course)
    (tmp_path / "handout" / "softplus.py").write_text("# my work")
    edit(course / "exercises" / "layer_norm.py", "Normalise", "Standardise")
    gradeck("course", "handout", "-o", "handout", "--course", course)
    assert (tmp_path / "handout" / "softplus.py").read_text() == "# my work"
    assert "Standardise" in (tmp_path / "handout" / "layer_norm.py").read_text()


def test_init_with_a_course_makes_a_workspace_that_knows_it(gradeck, course, tmp_path):
    gradeck("init", "work", "--course", course)
    assert json.loads(gradeck("check", "work", "--json", status=1).stdout)["max_score"] == 15


def test_a_damaged_key_is_a_clear_error(gradeck, course, tmp_path):
    gradeck("init", "work", "--course", course)
    shutil.copy(course / "solutions" / "softplus.py", tmp_path / "work")
    next((tmp_path / "work").rglob("softplus.key")).write_text("x")
    assert "is damaged" in gradeck("check", "work", status=2).stderr


@pytest.fixture(scope="module")
def graders(tmp_path_factory):
    folder, course = tmp_path_factory.mktemp("handout"), find_course(None)
    write_handout(folder, handout_files(course))
    with Grader(course, "none") as live, Grader(find_course(folder), "none") as recorded:
        yield live, recorded


def test_the_builtin_handout_gives_the_same_verdicts(graders):
    edits = {
        "neuron": ("+ b", ""),
        "softmax_loss": ("axis=1", "axis=0"),
        "backprop": ("dZ.sum(", "dZ.mean("),
        "initialization": ("np.sqrt", ""),
        "optimizers": ("theta - lr", "theta + lr"),
        "circle": ("b1 -= lr", "b1 -= 0"),
    }
    files = {path.name: path.read_bytes() for path in builtin_root().glob("solutions/*.py")}
    for name, (old, new) in edits.items():
        files[f"{name}.py"] = files[f"{name}.py"].replace(old.encode(), new.encode())
    live, recorded = (grader.check(Submission(files)) for grader in graders)
    assert {task.exercise for task in live.tasks if task.mistake} == set(edits)
    for offline, task in zip(recorded.tasks, live.tasks, strict=True):
        assert (offline.helper == task.helper) if task.helper else (offline == task)
