"""What the grading machine cannot run is put to the instructor, and is never a student's 0."""

import os
import sys

import pytest

from tests.classroom.classes import results, write
from tests.classroom.server.running import RIGHT, form, work, write_course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="grading needs the sandbox")

REMEDY = "Install scipy on this machine."
NEEDS_SCIPY = work(note="needs scipy")
# Python runs this at the start of each judge.
SITECUSTOMIZE = f"""\
import sys

if "gradeck.classroom.judges" in sys.orig_argv[-1]:
    from grader.engine import Grader
    from grader.errors import MachineError

    def without_scipy(method):
        def run(grader, submission, *more):
            if any(b"needs scipy" in code for code in submission.code.values()):
                raise MachineError({REMEDY!r})
            return method(grader, submission, *more)

        return run

    Grader.grade, Grader.check = without_scipy(Grader.grade), without_scipy(Grader.check)
"""


@pytest.fixture
def repair(tmp_path, monkeypatch):
    """Judges lack a library until this is called."""
    site = write(tmp_path / "site", {"sitecustomize.py": SITECUSTOMIZE})
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    return (site / "sitecustomize.py").unlink


def test_grade(gradeck, tmp_path, repair):
    def grade():
        done = gradeck("grade", "c", "-o", "out", "--course", "course", "--gradebook", "sheet.csv")
        return done.stdout, (tmp_path / "out" / "gradebook.csv").read_text().splitlines()[1:]

    write_course(tmp_path / "course")
    sheet = "Student,ID,HW (7)\nAl,1,7.50\nBo,2,\n"
    write(tmp_path, {"c/Al.py": NEEDS_SCIPY, "c/Bo.py": RIGHT, "sheet.csv": sheet})
    output, rows = grade()
    assert f"Al: {REMEDY}" in output
    assert results(tmp_path / "out")["Al"]["problem"] == REMEDY
    assert rows == ["Bo,2,,,,12"]
    repair()
    output, rows = grade()
    assert "(1 unchanged" in output
    assert rows == ["Al,1,,,,12", "Bo,2,,,,12"]


def test_serve(new_server, repair):
    server = new_server().start()
    server.student(1).hand_in(NEEDS_SCIPY)
    row = server.gradebook()[1]
    assert (row["score"], row["note"]) == ("", f"Not graded: {REMEDY}")
    assert REMEDY in server.log
    path = server.instructor.get("/class/mark?exercise=twice&item=double").headers["Location"]
    server.instructor.post(path, **form(server.instructor, path), points="11")
    assert server.gradebook()[1]["score"] == "11"
    server.instructor.post(path, **form(server.instructor, path))
    server.kill()
    repair()
    assert server.start().gradebook()[1]["score"] == "12"
