import csv
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from benchmarks.cohort.downloads import zipped
from gradeck.classroom.storage.opening import DATABASE_NAME
from gradeck.courses import find_course
from gradeck.remembered import installation
from gradeck.samples import notebook
from grader.results import Result
from tests.classroom.classes import (
    NO_BIAS,
    RIGHT,
    doubling,
    results,
    scores,
    write,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="grade needs the sandbox")


def test_from_a_canvas_download_to_its_gradebook(gradeck, tmp_path):
    download = {
        "doejane_1_10_neuron.py": NO_BIAS,
        "doejane_LATE_1_11_neuron-1.py": "from util import total\n"
        + RIGHT.replace("X @ w + b", "total(X, w, b)"),
        "doejane_1_12_util-1.py": "def total(X, w, b):\n    return X @ w + b\n",
        "doejane_2_13_hw.ipynb": notebook("import google.colab\n%time x = input()", NO_BIAS),
        "núñez_3_14_work.zip": zipped({"../neuron.py": RIGHT}),
        "visitor_4_15_neuron.py": RIGHT,
    }
    write(tmp_path / "submissions.zip", download)
    sheet = "Student,ID,HW (7)\nPoints Possible,,10\nJane,1,{}\nJane,2,{}\nJosé,3,\n"
    (tmp_path / "canvas.csv").write_text(sheet.format("", ""), "utf-8", newline="")

    done = gradeck(
        "grade", "submissions.zip", "-o", "out", "-e", "neuron", "--gradebook=canvas.csv"
    )

    out = tmp_path / "out"
    report = json.loads((out / "results.json").read_text())
    first, second, refused, _ = report["students"]
    assert (first["student"], first["id"], first["late"]) == ("doejane", "1", True)
    assert first["score"] == first["max_score"] == refused["max_score"] > second["score"]
    assert Result.from_json(second).tasks[0].mistake
    assert (refused["score"], refused["tasks"]) == (0, [])
    grade = f"{round(10 * second['score'] / second['max_score'], 2):g}"
    filled = (out / "gradebook.csv").read_text("utf-8").splitlines()
    assert filled[2:] == ["Jane,1,,,,10", f"Jane,2,,,,{grade}"]
    assert (tmp_path / "canvas.csv").read_text("utf-8") == sheet.format("", "")
    for text in ("Graded 3 of 4", "núñez (3): ../neuron.py points", "visitor (4)", "José (3)"):
        assert text in done.stdout
    rows = list(csv.DictReader((out / "grades.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], row["late"]) for row in rows[:2]] == [("1", "yes"), ("2", "")]
    for student in report["students"]:
        page = (out / student["feedback"]).read_text("utf-8")
        assert str(report["seed"]) not in page
        assert ("visitor" in page) == (student["student"] == "visitor")


def test_a_rerun_grades_only_what_changed(gradeck, tmp_path, course):
    def reused(*options):
        output = gradeck("grade", "class", "-o", "class/out", "--course", course, *options).stdout
        return int(output.partition(" unchanged")[0].rpartition("(")[2]) if "unch" in output else 0

    folder = write(tmp_path / "class", {"a.py": doubling(), "b.py": doubling("x"), "c.py": ""})
    assert reused() == 0
    before = (folder / "out" / "results.json").read_bytes()
    assert reused() == 3
    assert (folder / "out" / "results.json").read_bytes() == before

    write(folder, {"b.py": doubling("x + x"), "out/feedback/mine.html": ""})
    (folder / "c.py").unlink()
    assert reused() == 1
    assert scores(folder / "out") == {"a": 4, "b": 4}
    pages = {path.name for path in (folder / "out" / "feedback").iterdir()}
    assert pages == {"a.html", "b.html", "mine.html"}

    assert reused("--seed", "5") == 0
    checks = course / "solutions" / "checks" / "twice.py"
    checks.write_text(checks.read_text().replace('"double", 4', '"double", 6'))
    assert reused() == 0
    assert scores(folder / "out") == {"a": 6, "b": 6}
    assert json.loads((folder / "out" / "results.json").read_text())["seed"] == 5


def test_marks_do_not_depend_on_the_number_of_judges(gradeck, tmp_path, course):
    lucky = {f"s{n}.py": doubling(f"2 * x if x > {n / 10} else 0") for n in range(8)}
    write(tmp_path / "class", lucky)
    for jobs in "13":
        gradeck("grade", "class", "-o", jobs, "-j", jobs, "--seed", "7", "--course", course)
    assert results(tmp_path / "1") == results(tmp_path / "3")
    assert set(scores(tmp_path / "1").values()) > {4}


def test_the_sandbox_is_on_unless_it_is_turned_off(gradeck, tmp_path, course):
    factor = write(tmp_path, {"factor.txt": "2"}) / "factor.txt"
    write(tmp_path / "class", {"a.py": doubling(f"int(open({str(factor)!r}).read()) * x")})
    done = gradeck("grade", "class", "-o", "out", "--course", course, "--no-sandbox")
    assert "without isolation" in done.stderr
    assert scores(tmp_path / "out") == {"a": 4}
    gradeck("grade", "class", "-o", "out", "--course", course)
    assert scores(tmp_path / "out") == {"a": 0}


def test_isolation_needs_no_privileges(tmp_path, course):
    """Root runs it with no capabilities, as another user might not reach this Python."""
    factor = write(tmp_path, {"factor.txt": "2"}) / "factor.txt"
    work = {
        "honest.py": doubling(),
        "reads.py": doubling(f"int(open({str(factor)!r}).read()) * x"),
        "signals.py": "import os\n" + doubling("os.kill(os.getppid(), 0) or 2 * x"),
        "unreadable/x.py": doubling(),
    }
    (write(tmp_path / "class", work) / "unreadable" / "x.py").chmod(0)
    drop = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    grade = [sys.executable, "-P", "-m", "gradeck", "grade", "class", "-o", "out"]
    subprocess.run([*drop, *grade, "--course", course], cwd=tmp_path, check=True)
    assert scores(tmp_path / "out") == {"honest": 4, "reads": 0, "signals": 0, "unreadable": 0}
    assert "Permission denied" in results(tmp_path / "out")["unreadable"]["problem"]


def test_a_deadline_marks_later_attempts(gradeck, tmp_path, course):
    stamps = {"a": "01-31-23-59-30", "b": "02-01-00-00-00"}
    write(tmp_path / "c", {f"HW_{s}_attempt_2026-{t}_x.py": doubling() for s, t in stamps.items()})
    gradeck("grade", "c", "-o", "out", "--course", course, "--deadline", "2026-01-31 23:59")
    assert [student["late"] for student in results(tmp_path / "out").values()] == [False, True]


def test_moodles_worksheet_says_who_was_late(gradeck, tmp_path, course):
    sheet = (
        "Identifier,Full name,Status,Grade,Maximum Grade\n"
        "Participant 1,Al,Submitted for grading,,8.00\n"
        "Participant 2,Al,Submitted for grading - 1 hour 5 mins late,,8.00\n"
    )
    work = {f"c/Al_{n}_assignsubmission_file/x.py": doubling() for n in (1, 2)}
    write(tmp_path, {**work, "sheet.csv": sheet})
    done = gradeck("grade", "c", "-o", "out", "--course", course, "--gradebook", "sheet.csv")
    assert "download a fresh worksheet" in done.stdout
    students = json.loads((tmp_path / "out" / "results.json").read_text())["students"]
    assert [student["late"] for student in students] == [False, True]
    assert (tmp_path / "out" / "gradebook.csv").read_text() == sheet.replace(",,", ",8,")


CANVAS = "Student,ID,HW (7)\nPoints Possible,,10\nAl,1,7.50\nBo,2,EX\n"


@pytest.mark.parametrize("more", ["", "def relu(z):\n    return z\n"], ids=["none", "one shared"])
def test_with_the_course_forgotten_no_gradebook_is_written(gradeck, tmp_path, more):
    write(tmp_path, {"c/al_1_11_x.py": doubling() + more, "sheet.csv": CANVAS})
    done = gradeck("grade", "c", "-o", "out", "--gradebook", "sheet.csv", status=2)
    assert f"course {find_course(None).title!r}" in done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == [DATABASE_NAME]


def test_what_the_sheet_held_is_reported(gradeck, tmp_path, course):
    work = {"c/al_1_11_x.py": doubling(), "c/bo_2_12_x.py": doubling()}
    write(tmp_path, {**work, "sheet.csv": CANVAS})
    done = gradeck("grade", "c", "-o", "out", "--course", course, "--gradebook", "sheet.csv")
    assert "Al (1): 7.50 becomes 10" in done.stdout
    assert "Bo (2): EX" in done.stdout


def test_no_edit_and_no_file_of_the_users_is_overwritten(gradeck, tmp_path, course):
    def grade(*options, status=0):
        return gradeck("grade", "c", "-o", "out", "--course", course, *options, status=status)

    write(tmp_path, {"c/Al.py": doubling(), "c/Bo.py": doubling(), "sheet.csv": CANVAS})
    grade()
    out = write(tmp_path / "out", {"grades.csv": "corrected", "feedback/Bo.html": "comment"})
    (tmp_path / "c" / "Bo.py").unlink()
    assert "grades.csv is now grades-kept-1.csv" in grade().stdout
    assert (out / "grades-kept-1.csv").read_text() == "corrected"
    assert (out / "feedback" / "Bo-kept-1.html").read_text() == "comment"

    write(out, {"gradebook.csv": CANVAS})
    assert "did not write it" in grade("--gradebook", "sheet.csv", status=2).stderr
    assert "another name" in grade("--gradebook", "out/gradebook.csv", status=2).stderr
    assert (out / "gradebook.csv").read_text() == CANVAS


def test_a_result_is_redone_when_the_libraries_change(gradeck, tmp_path, course):
    def is_reused():
        path = os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
        done = gradeck("grade", "c", "-o", "out", "--course", course, env={"PYTHONPATH": path})
        return "unchanged" in done.stdout

    write(tmp_path, {"c/a.py": doubling(), "site/fancy-1.0.dist-info/": ""})
    assert [is_reused(), is_reused()] == [False, True]
    (tmp_path / "site/fancy-1.0.dist-info").rename(tmp_path / "site/fancy-2.0.dist-info")
    assert not is_reused()


def test_the_installation_changes_with_gradecks_own_code(tmp_path, monkeypatch):
    monkeypatch.setattr("grader.__path__", [str(write(tmp_path / "g", {"a/b.py": "x = 1"}))])
    before = installation.__wrapped__()
    write(tmp_path / "g", {"a/b.py": "x = 2"})
    assert installation.__wrapped__() != before


def test_a_fault_of_the_course_is_charged_to_nobody(gradeck, tmp_path, course):
    write(tmp_path, {"class/a.py": doubling(), "course/solutions/checks/twice.py": "1 / 0"})
    done = gradeck("grade", "class", "-o", "out", "--course", course, status=2)
    assert "twice.py" in done.stderr
    assert not (tmp_path / "out" / "grades.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("class -o site", "would be overwritten"),
        ("class -o class", "folder of its own"),
        ("site -o out", "holds no submissions"),
        ("class -o out -e nope", "no exercise"),
        ("class -o out --gradebook site/index.html", "neither"),
    ],
)
def test_refusals_write_nothing(gradeck, tmp_path, arguments, message):
    write(tmp_path, {"class/a.py": RIGHT, "site/index.html": "mine"})
    assert message in gradeck("grade", *arguments.split(), status=2).stderr
    assert (tmp_path / "site" / "index.html").read_text() == "mine"
    assert not (tmp_path / "out").exists()


def test_a_newer_store_is_refused(gradeck, tmp_path, course):
    write(tmp_path, {"class/a.py": doubling(), "out/": ""})
    with closing(sqlite3.connect(tmp_path / "out" / DATABASE_NAME)) as database:
        database.execute("PRAGMA user_version = 99")
    done = gradeck("grade", "class", "-o", "out", "--course", course, status=2)
    assert "newer gradeck" in done.stderr
