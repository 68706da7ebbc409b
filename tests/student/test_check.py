import json
import shutil
import signal
import subprocess
import sys
from itertools import takewhile

import pytest

from gradeck.courses import builtin_root
from grader.submission.files import read_work

SOLUTIONS = builtin_root() / "solutions"


def averaged_bias():
    return (SOLUTIONS / "backprop.py").read_text().replace("dZ.sum(", "dZ.mean(")


def test_starters_score_nothing_and_the_report_says_where_to_begin(gradeck, tmp_path):
    gradeck("init", "work")
    report = gradeck("check", cwd=tmp_path / "work", status=1).stdout
    assert "0 / 100" in report
    assert "write sigmoid in activations.py" in report


def test_references_score_everything(gradeck):
    result = json.loads(gradeck("check", SOLUTIONS, "--json").stdout)
    assert result["score"] == result["max_score"] == 100


def test_init_never_overwrites_work(gradeck, tmp_path):
    gradeck("init", "work")
    (tmp_path / "work" / "neuron.py").write_text("mine")
    (tmp_path / "work" / "circle.py").unlink()
    gradeck("init", "work")
    assert (tmp_path / "work" / "neuron.py").read_text() == "mine"
    assert (tmp_path / "work" / "circle.py").exists()


def test_the_report_names_the_mistake_its_card_and_what_is_credited(gradeck, tmp_path):
    (tmp_path / "backprop.py").write_text(averaged_bias())
    report = " ".join(gradeck("check", "backprop.py", status=1).stdout.split())
    assert "db is 5 times too small, and the batch has 5 rows: you averaged" in report
    assert "Fix first: dense_backward" in report
    assert "(backprop.md, line" in report
    assert "Credited: only your dense_backward is wrong" in report
    assert "circle" not in report


def test_the_line_is_underlined_and_its_edit_shown_only_on_request(gradeck, tmp_path):
    (tmp_path / "backprop.py").write_text(averaged_bias())
    report = gradeck("check", "backprop", status=1).stdout
    assert "    db = dZ.mean(axis=0)\n                ^^^^  This reduction is the wrong" in report
    assert "dZ.sum" not in report + gradeck("check", "backprop", "--json", status=1).stdout
    assert "db = dZ.sum(axis=0)" in gradeck("check", "backprop", "--show-edit", status=1).stdout


def test_a_handout_finds_the_line_and_keeps_the_edit_to_itself(gradeck, tmp_path):
    gradeck("course", "new", "course")
    gradeck("course", "handout", "course", "-o", "work")
    work = tmp_path / "work"
    (work / "softplus.py").write_text("import numpy\ndef softplus(z): return numpy.logaddexp(1, z)")
    task, *_ = json.loads(gradeck("check", "--json", cwd=work, status=1).stdout)["tasks"]
    assert (task["location"]["line"], task["slips"][0]["edit"]) == (2, None)
    assert "not the edit" in gradeck("check", "--show-edit", cwd=work, status=2).stderr


def test_watch_shows_the_verdict_and_then_the_line(tmp_path):
    (tmp_path / "backprop.py").write_text(averaged_bias())
    command = [sys.executable, "-m", "gradeck", "check", "backprop.py", "--watch"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, encoding="utf-8") as watch:
        try:
            before = list(takewhile(lambda line: "^^^^" not in line, watch.stdout))
        finally:
            watch.send_signal(signal.SIGINT)
    assert sum("Fix first" in line for line in before) == 2


def test_a_zip_is_checked_as_it_would_be_graded(gradeck, tmp_path):
    shutil.make_archive(tmp_path / "work", "zip", SOLUTIONS, "neuron.py")
    gradeck("check", "work.zip", "-e", "neuron")


def test_one_file_brings_what_it_imports_and_nothing_else(tmp_path):
    (tmp_path / "lib").mkdir()
    files = {"a.py": "import b", "b.py": "from lib.c import d", "lib/c.py": "", "diary.py": ""}
    for name, code in files.items():
        (tmp_path / name).write_text(code)
    assert sorted(read_work(tmp_path / "a.py").files) == ["a.py", "b.py", "lib/c.py"]


def test_drills_and_environments_are_skipped(gradeck, tmp_path):
    for folder in ("drills", "env", ".ipynb_checkpoints", "__MACOSX"):
        (tmp_path / folder).mkdir()
        shutil.copy(SOLUTIONS / "neuron.py", tmp_path / folder)
    (tmp_path / "env" / "pyvenv.cfg").touch()
    (tmp_path / "mine.py").touch()
    assert "0 / 4" in gradeck("check", "-e", "neuron", status=1).stdout


def test_a_students_text_cannot_steer_the_terminal(gradeck, tmp_path):
    code = "def neuron(X, w, b, phi):\n    print('\\x1b[2J')\n    raise OSError('\\x1b]0;hi')"
    (tmp_path / "neuron.py").write_text(code)
    assert "\x1b" not in gradeck("check", "neuron.py", status=1).stdout


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["missing.py"], "does not exist"),
        (["empty"], "gradeck init"),
        (["notes.pdf"], "not a .py file"),
        (["broken.ipynb"], "not a valid notebook"),
        (["broken.zip"], "broken.zip"),
        (["-e", "nueron"], "Choose from: activations, neuron"),
        (["--course", "empty"], "not a course"),
    ],
)
def test_bad_input_is_a_clear_error(gradeck, tmp_path, args, said):
    (tmp_path / "empty").mkdir()
    for name in ("notes.pdf", "broken.ipynb", "broken.zip"):
        (tmp_path / name).write_text("{")
    assert said in gradeck("check", *args, status=2).stderr


def test_watch_checks_again_on_each_save(gradeck, tmp_path):
    gradeck("init", ".")
    command = [sys.executable, "-m", "gradeck", "check", "--watch", "--json"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as watch:
        scores = (json.loads(line)["score"] for line in watch.stdout)
        try:
            assert next(scores) == 0
            shutil.copy(SOLUTIONS / "neuron.py", tmp_path)
            assert 4 in scores
            (tmp_path / "new").write_text(averaged_bias())
            (tmp_path / "new").replace(tmp_path / "backprop.py")  # as editors save
            assert 19.5 in scores
        finally:
            watch.send_signal(signal.SIGINT)
    assert watch.returncode == 130


def test_remembered_verdicts_follow_an_edit_to_a_file_that_is_imported(gradeck, tmp_path):
    (tmp_path / "neuron.py").write_text(
        "from u import K\ndef neuron(X, w, b, f): return f(X @ w + K * b)"
    )
    for value, score in ((1, 4), (1, 4), (2, 0), (1, 4)):
        (tmp_path / "u.py").write_text(f"K = {value}")
        assert json.loads(gradeck("check", "--json", status=1).stdout)["score"] == score
