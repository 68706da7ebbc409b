"""A term of downloads: `grade -a`, and marking its folder by hand."""

import json
import sys

import pytest

from gradeck.assignments import Question
from gradeck.classroom.answers import answer_digest, find_answer
from gradeck.classroom.platforms.roster import Enrolment
from gradeck.classroom.storage.opening import open_database
from gradeck.classroom.storage.people import People
from tests.classroom.classes import write
from tests.classroom.server.running import PARTLY, RIGHT, form, rows
from tests.classroom.terms import HALVE, answered, write_term


@pytest.mark.skipif(sys.platform != "linux", reason="grading needs the sandbox")
def test_downloads_add_up_and_marks_by_hand_outlast_reruns(gradeck, tmp_path, new_server):
    def grade(name, *options):
        command = ("grade", name, "-a", name, "-o", "class-data", "--course", "course", "-j", "1")
        return gradeck(*command, *options).stdout

    def term():
        found = rows((tmp_path / "class-data/term.csv").read_bytes())
        return {row["student"]: (row["hw1"], row["hw2"], row["total"]) for row in found}

    server = new_server(students=("Ada Byron", "Bo Li", "Cy Ng"))
    write_term(server.course)
    work = {
        "hw1/adabyron_LATE_71_1_twice.py": RIGHT,
        "hw1/boli_72_2_twice.py": PARTLY,
        "hw2/Ada Byron_5_assignsubmission_file/hw.ipynb": answered("Base two."),
        "hw2/Bo Li_9_assignsubmission_file/hw.ipynb": "damaged",
    }
    write(tmp_path, work)
    assert "hw1, hw2" in gradeck("grade", "hw1", "-o", "x", "--course", "course", status=2).stderr
    assert "adabyron (71): 25%" in grade("hw1")
    assert "1 written answer to mark" in grade("hw2")
    assert (tmp_path / "class-data/hw2/feedback.zip").is_file()

    marker = server.start(bare=True).instructor
    assert not (tmp_path / "tokens.csv").exists()
    for item, points in [("why", "2"), ("why", "1"), ("halve", "5")]:
        path = marker.get(f"/class/mark?assignment=hw2&exercise=half&item={item}")
        path = path.headers["Location"]
        assert marker.post(path, **form(marker, path), points=points).status == 303
    busy = gradeck("grade", "hw1", "-a", "hw1", "-o", "class-data", "--course", "course", status=2)
    assert "Stop it first" in busy.stderr
    server.kill()

    write(tmp_path, {"hw2/Ada Byron_5_assignsubmission_file/hw.ipynb": answered("Else.", "")})
    write(tmp_path, {"hw2/Cy Ng_2_assignsubmission_file/half.py": HALVE})
    assert "Cy Ng" in grade("hw1", "--roster", "students.csv").partition("Handed in nothing")[2]
    said = grade("hw2")
    assert "Ada Byron (5): 8 / 9 becomes 2 / 9" in said
    assert "Ada Byron (5): why" in said
    assert term() == {
        "Ada Byron": ("9", "2", "11"),
        "Bo Li": ("8", "6", "14"),
        "Cy Ng": ("", "6", "6"),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="grading needs the sandbox")
def test_a_download_is_late_by_the_assignments_rules(gradeck, tmp_path):
    rules = 'deadline = "2026-01-31 23:59"\ntimezone = "Asia/Tokyo"\nlate_penalty = "25% per day"'
    write_term(tmp_path / "course", hw1=rules)
    sheet = (
        "Identifier,Full name,Status,Grade,Maximum Grade\n"
        "Participant 1,Di,Submitted for grading - 2 days 1 hour late,,12.00\n"
    )
    names = ["HW_a_attempt_2026-01-31-23-59-30_x.py", "HW_b_attempt_2026-02-02-00-00-30_x.py"]
    names += ["cy_LATE_3_4_x.py", "Di_1_assignsubmission_file/x.py"]
    write(tmp_path, {"sheet.csv": sheet, **{f"c/{name}": RIGHT for name in names}})
    for options in (["--gradebook", "sheet.csv"], []):
        gradeck("grade", "c", "-a", "hw1", "-o", "out", "--course", "course", "-j", "1", *options)
        found = rows((tmp_path / "out/hw1/grades.csv").read_bytes())
        assert [row["score"] for row in found] == ["12", "6", "9", "3"]
        assert ["least penalty" in row["note"] for row in found] == [False, False, True, False]


@pytest.mark.skipif(sys.platform != "linux", reason="grading needs the sandbox")
def test_late_work_that_a_platform_took_loses_nothing_without_a_stated_penalty(gradeck, tmp_path):
    write_term(tmp_path / "course", hw1='deadline = "2026-01-31 23:59Z"')
    settings = tmp_path / "course" / "exercises" / "course.toml"
    settings.write_text(settings.read_text().replace('late_penalty = "25%"', ""))
    write(tmp_path, {"c/cy_LATE_3_4_x.py": RIGHT})
    gradeck("grade", "c", "-a", "hw1", "-o", "out", "--course", "course", "-j", "1")
    (row,) = rows((tmp_path / "out/hw1/grades.csv").read_bytes())
    assert (row["score"], bool(row["late"])) == ("12", True)


def cells(*sources, **metadata):
    """The last cell gets the metadata."""
    listed = [{"cell_type": "markdown", "source": source} for source in sources]
    listed[-1]["metadata"] = metadata
    return {"hw.ipynb": json.dumps({"cells": listed}).encode()}


@pytest.mark.parametrize(
    ("where", "files", "found"),
    [
        ({"cell": "q"}, cells("a", "b", tags=["x", "q"]), [(2,)]),
        ({"cell": "q"}, cells("a", "b", nbgrader={"grade_id": "q"}), [(2,)]),
        ({"cell": "q"}, cells("a", "b", otter={"name": "q"}), [(2,)]),
        ({"cell": "q"}, cells("a", "b", tags="qq", nbgrader=3), []),
        ({"cell": "q", "marker": "Q 1"}, cells("Q 10", "Q 1.2", "**q  1.**", "b", "c"), [(3, 4)]),
        ({"marker": "Q1", "until": "END"}, cells("END Q1", "a", "b END", "c"), [(1, 2, 3)]),
        ({"marker": "Q1", "until": "END"}, cells("Q1 a END", "b"), [(1,)]),
        ({"marker": "Q1", "until": "# Q2"}, {"a.py": b"x\n# Q1\n# so\n# Q2"}, [b"# Q1\n# so\n"]),
        ({"marker": "Q1"}, {"a.ipynb": b"{"}, []),
        ({"file": "*.md"}, {"a.py": b"x", "b/R.MD": b"so"}, [b"so"]),
        ({}, {"a.py": b"x"}, [b"x"]),
    ],
)
def test_where_an_answer_is(where, files, found):
    question = Question("half", "q", 1, **where)
    assert [part.cells or part.content for part in find_answer(question, files)] == found
    assert answer_digest(question, files) != answer_digest(question, {})


@pytest.mark.parametrize(
    ("new", "is_same"),
    [
        (Enrolment("20", "Bo Wu", "BO@x.edu"), True),
        (Enrolment("20", "Bo", ""), True),
        (Enrolment("20", "Bo", "other@x.edu"), False),
        (Enrolment("20", "Di", ""), False),
    ],
)
def test_a_corrected_id_is_the_same_student_and_a_namesake_is_not(tmp_path, new, is_same):
    with open_database(tmp_path) as database:
        people, ada = People(database), Enrolment("1", "Ada", "")
        people.enrol([ada, Enrolment("2", "Bo", "bo@x.edu")])
        token = people.issue(people.numbered(2))
        people.enrol([ada, new])
        assert (len(people.students()) == 2) == bool(people.with_token(token)) == is_same
