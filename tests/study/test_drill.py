import json

import pytest

from gradeck.courses import find_course
from gradeck.study.journal import JOURNAL
from tests.authors.courses import write_course
from tests.authors.test_support_files import EXERCISES, FILES, GIVEN, SCALE, SHIFT

LOSS = """\
import numpy as np
from activations import sigmoid

def sigmoid_loss(z, y):
    return np.mean(np.logaddexp(0, z) - y * z)

def sigmoid_loss_gradient(z, y):
    return (sigmoid(z) - y) / len(z)
"""


@pytest.fixture
def solved_long_ago(workspace):
    def solve(exercise):
        workspace.solve(exercise)
        workspace.check(exercise)
        stored = json.loads((workspace.folder / JOURNAL).read_bytes())
        stored["courses"][find_course(None).id]["solved"][exercise] -= 10 * 86400
        (workspace.folder / JOURNAL).write_text(json.dumps(stored))

    return solve


def test_a_due_exercise_is_written_again_and_the_verdict_is_the_rating(
    workspace, solved_long_ago, ratings
):
    solved_long_ago("backprop")
    solution = (workspace.folder / "backprop.py").read_bytes()
    first, second = (f"drills/backprop-{number}/backprop.py" for number in (1, 2))
    workspace.run("drill")
    starter = find_course(None).starter("backprop").read_bytes()
    assert (workspace.folder / first).read_bytes() == starter
    assert "dense_forward: Not written yet" in workspace.run("drill").stdout

    workspace.average_the_bias_gradient(to=first)
    said = workspace.run("drill").stdout
    assert "too small" in said and "Missed. backprop comes back tomorrow" in said
    assert [made.name for made in workspace.journal().mistakes] == ["bias-gradient-averaged"]
    assert "No exercise is due today" in workspace.run("drill").stdout

    workspace.run("drill", "backprop")
    workspace.solve("backprop", to=second)
    assert "Remembered" in workspace.run("drill").stdout
    assert ratings() == [3, 1, 3]
    assert (workspace.folder / "backprop.py").read_bytes() == solution
    workspace.check("backprop")


def test_a_typo_or_a_broken_import_is_no_verdict(workspace, solved_long_ago, ratings):
    solved_long_ago("sigmoid_loss")
    workspace.run("drill")
    drill = workspace.folder / "drills/sigmoid_loss-1/sigmoid_loss.py"
    drill.write_text(LOSS.replace("len(z)", "len(z"))
    assert "line 8" in workspace.run("drill").stdout
    drill.write_text(LOSS)
    assert "activations.py" in workspace.run("drill").stdout
    assert ratings() == [3]
    workspace.solve("activations")
    assert "Remembered" in workspace.run("drill").stdout
    assert ratings() == [3, 3]


def test_giving_up_counts_once_as_missed(workspace, solved_long_ago, ratings):
    solved_long_ago("neuron")
    workspace.run("drill")
    assert "Missed" in workspace.run("drill", "--give-up").stdout
    assert "no open drill" in workspace.run("drill", "--give-up", status=2).stderr
    assert ratings() == [3, 1]


def test_without_a_solved_exercise_there_is_no_drill(gradeck, workspace):
    assert "gradeck init" in gradeck("drill", status=2).stderr
    assert "Nothing to drill" in workspace.run("drill").stdout
    assert "not solved" in workspace.run("drill", "neuron", status=2).stderr
    assert "no exercise" in workspace.run("drill", "nueron", status=2).stderr
    assert not (workspace.folder / "drills").exists()


def test_a_starter_in_a_package_or_a_notebook_can_be_drilled(gradeck, tmp_path):
    write_course(tmp_path / "course", EXERCISES, FILES)
    gradeck("init", "work", "--course", "course")
    work = tmp_path / "work"
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": SCALE + GIVEN}]})
    answers = {"moves": ("pkg/ops/moves.py", SHIFT), "scaling": ("scaling.ipynb", notebook)}
    for name, answer in answers.values():
        (work / name).write_text(answer)
    gradeck("check", cwd=work, status=1)
    for exercise, (name, answer) in answers.items():
        gradeck("drill", exercise, cwd=work)
        assert "Not rated yet" in gradeck("drill", cwd=work).stdout
        (work / "drills" / f"{exercise}-1" / name).write_text(answer)
        assert "Remembered" in gradeck("drill", cwd=work).stdout
