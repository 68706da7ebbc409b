"""The files in released/ were written by version 0.1.0, for the course of `write_course`."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.classroom.classes import scores, write
from tests.classroom.server.running import PARTLY, RIGHT, form, write_course

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="grading needs the sandbox")

LATE = 'deadline = "2020-01-31 23:59Z"\nlate_penalty = "50%"\nattempts = 1'
RELEASED = Path(__file__).with_name("released")


@pytest.fixture(autouse=True)
def released(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)


def test_a_results_folder_keeps_its_seed_and_any_corrections(gradeck, tmp_path):
    write_course(tmp_path / "course")
    write(tmp_path, {"class/Ada.py": RIGHT, "class/Cy.py": PARTLY, "results/grades.csv": "Ada,11"})
    gradeck("grade", "class", "-o", "results", "--course", "course")
    results = tmp_path / "results"
    assert json.loads((results / "results.json").read_text())["seed"] == 2548797732979001
    assert scores(results) == {"Ada": 12, "Cy": 8}
    assert {page.name for page in (results / "feedback").iterdir()} == {"Ada.html", "Cy.html"}
    assert (results / "grades-kept-1.csv").read_text() == "Ada,11"


def test_a_results_folder_opens_for_marking(tmp_path, new_server):
    before = (tmp_path / "results/.grading.sqlite").read_bytes()
    server = new_server().start("--data", "results", "--course", "course", bare=True)
    assert server.term() == {"Ada": "12 12/12", "Bo": "8 8/12"}
    path = "/class/students/2/mark?exercise=twice&item=double"
    server.instructor.post(path, **form(server.instructor, path), points="9")
    assert server.term()["Bo"] == "9 9/12"
    assert (tmp_path / "results/.grading-backup.sqlite").read_bytes() == before


def test_a_published_class_keeps_its_marks_and_extensions(gradeck, tmp_path, new_server):
    """released/published/ was served with `LATE`. Bo has an extension, and Cy left the roster."""
    server = new_server(LATE, students=("Ada", "Bo"))
    (server.course / "solutions/twice.py").write_text(PARTLY)  # a regrade would show
    issued = gradeck("serve", "--data", "published", "--reissue-instructor").stdout
    (tmp_path / "log").write_text(issued)
    server.start("--data", "published")
    assert server.term() == {"Ada": "6 6/12", "Bo": "8 8/12", "Cy": "6 6/12"}
    assert "Published." in server.instructor.get("/class").text
    assert 'value="2"' in server.instructor.get("/class/students/2").text
    with closing(sqlite3.connect(tmp_path / "published/class-backup.sqlite")) as backup:
        assert backup.execute("PRAGMA user_version").fetchone() == (1,)
        assert backup.execute("SELECT count(*) FROM work").fetchone() == (3,)


def test_a_class_database_keeps_its_seed_tokens_receipts_and_marks(gradeck, tmp_path, new_server):
    server = new_server(students=("Ada", "Bo"))
    (tmp_path / "log").write_text(gradeck("serve", "--reissue-instructor").stdout)
    server.start()
    assert [row["score"] for row in server.gradebook().values()] == ["12", "8"]
    assert "3717782338119134" in server.instructor.get("/class").text
    ada = server.student(1)
    receipts = [receipt["receipt"] for receipt in ada.receipts()]
    assert receipts == ["4c14-0a19-f1ff-eb74", "f4f1-9e8b-ddc2-ecee"]
    assert ada.upload(RIGHT).json["receipt"] == receipts[-1]
