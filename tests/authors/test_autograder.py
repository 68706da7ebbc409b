"""What Gradescope is told when the container, not the student, is the trouble."""

import json
import shutil
import sys

import pytest

from gradeck.authors import autograder
from gradeck.courses import builtin_root
from grader.errors import MachineError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")


@pytest.fixture
def root(tmp_path, monkeypatch):
    for folder in ("exercises", "solutions"):
        shutil.copytree(builtin_root() / folder, tmp_path / "source" / "course" / folder)
    (tmp_path / "source" / "seed.txt").write_text("1")
    (tmp_path / "source" / "exercises.txt").write_text("neuron")
    (tmp_path / "submission").mkdir()
    (tmp_path / "submission" / "neuron.py").write_text(
        "import numpy as np\n"
        "def neuron(X, w, b, phi):\n"
        "    np.empty(700 * 2**20, 'u1')\n"
        "    return phi(X @ w + b)"
    )
    monkeypatch.setattr(autograder, "_MEMORY_FILES", [tmp_path / "memory.max"])
    return tmp_path


@pytest.mark.parametrize(("limit", "fits"), [("max", False), (768 << 20, False), (2 << 30, True)])
def test_our_memory_limit_acts_before_the_containers(root, limit, fits):
    (root / "memory.max").write_text(f"{limit}\n")
    assert autograder.main(root) == 0
    results = json.loads((root / "results" / "results.json").read_text())
    assert (results["score"] > 0) == fits
    assert ("512 MB" in results["output"]) != fits


def test_a_fault_of_the_machine_gives_no_mark(root, monkeypatch, capsys):
    def grade(*_):
        raise MachineError("Install scipy.")

    monkeypatch.setattr(autograder.Grader, "grade", grade)
    assert autograder.main(root) == 2
    assert not (root / "results" / "results.json").exists()
    assert "Install scipy" in capsys.readouterr().err


def test_students_see_the_line_but_not_the_edit(root):
    (root / "submission" / "neuron.py").write_text("def neuron(X, w, b, f): return f(X @ w - b)")
    assert autograder.main(root) == 0
    [test] = json.loads((root / "results" / "results.json").read_text())["tests"]
    assert "This operator is the wrong one" in test["output"]
    assert "w + b" not in test["output"]


def test_with_hidden_checks_no_mark_shows_before_grades_are_published(root):
    (root / "source" / "course" / "solutions" / "hidden").mkdir()
    (root / "source" / "course" / "solutions" / "hidden" / "neuron.py").write_text(
        "import numpy as np\nfrom gradeck import Check\n"
        "case = lambda rng: dict(X=np.eye(2), w=np.ones(2), b=77.0, phi=np.abs)\n"
        "CHECKS = {'neuron': [Check('secret', case)]}"
    )
    (root / "submission" / "neuron.py").write_text(
        "def neuron(X, w, b, f): return f(X @ w + b) * (b != 77)"
    )
    assert autograder.main(root) == 0
    results = json.loads((root / "results" / "results.json").read_text())
    early, late = results["tests"]
    assert (early["visibility"], early["status"], "score" in early) == ("visible", "passed", False)
    assert "secret" not in early["output"] and "1 of 1 task right" in results["output"]
    assert late["visibility"] == "after_published" and late["score"] == results["score"] < 4
