import tomllib

import pytest

from gradeck.assignments import find_assignment, is_named, read_assignments
from gradeck.errors import UserError
from grader.course.folder import load_course
from tests.classroom.classes import write
from tests.classroom.server.running import RIGHT
from tests.classroom.terms import HALVE, REPORT, write_term


def test_each_assignment_has_its_own_rules_and_questions(tmp_path):
    own = 'opens = 2027-02-01\ndeadline = "2027-02-01"\nlate_penalty = "1% per hour"'
    hw1, hw2 = read_assignments(load_course(write_term(tmp_path, hw2=own, more=REPORT)))
    assert (hw1.exercises, hw1.questions, hw1.policy.penalty(1)) == (("twice",), (), 0.25)
    assert (hw2.policy.deadline - hw2.policy.opens, hw2.policy.penalty(1)) == (86399, 0.01)
    assert [question.name for question in hw2.questions] == ["why", "report"]
    unnamed = find_assignment(load_course(tmp_path), None, ["half"])
    assert [question.name for question in unnamed.questions] == ["why"]


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ('[assignments.x]\nexercises = ["thrice"]', "some of these: twice, half"),
        ('[assignments.x]\nexercises = ["half"]\ndue = "2027-01-01"', "no key due"),
        ('[assignments."../x"]\nexercises = ["half"]', "another name"),
        ('[assignments.total]\nexercises = ["half"]', "another name"),
        ('[assignments.HW1]\nexercises = ["half"]', "only in case"),
        ('[assignment.x]\nexercises = ["half"]', r"\[assignments.NAME\]"),
        ("[assignments.x]", "add a line such as exercises"),
        ('[assignments.x]\nopens = "2027-02-01"\ndeadline = "2027-01-01"', "after the deadline"),
        ("[questions.q1]\npoints = 1", "questions.EXERCISE.NAME"),
        ("[questions.half.q]\nprompt = 'Why?'", "points = 3"),
        ("[questions.half.q]\npoints = 1\nrubric = ['good']", "write the rubric"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, more, reason):
    with pytest.raises(UserError, match=reason):
        read_assignments(load_course(write_term(tmp_path, more=more)))


def test_an_answers_file_is_found_in_any_folder_and_case():
    paths = ["report.md", "hw2/Report.MD", "myreport.md", "a/figs/x.png", "x.png"]
    found = [path for path in paths if is_named(path, ["report.md", "figs/*.png"])]
    assert found == ["report.md", "hw2/Report.MD", "a/figs/x.png"]


def test_a_handout_holds_one_assignment_and_is_added_to_a_workspace(gradeck, tmp_path):
    write_term(tmp_path / "course", more=REPORT)
    gradeck("course", "handout", "course", "-a", "hw1", "-o", "work")
    files = [path for path in (tmp_path / "work").rglob("*") if path.is_file()]
    assert not [path for path in files if "hal" in path.name or b"base two" in path.read_bytes()]
    settings = tomllib.loads((tmp_path / "work/.gradeck/course/exercises/course.toml").read_text())
    assert settings["questions"]["half"]["why"]["points"] == 3
    assert "lacks hw2" in gradeck("submit", "work", "-a", "hw2", status=2).stderr

    write(tmp_path, {"work/twice.py": RIGHT})
    gradeck("course", "handout", "course", "-a", "hw2", "-o", "second")
    assert "Start on half.py" in gradeck("init", "work", "--course", "second").stdout
    write(tmp_path, {"work/half.py": HALVE, "work/report.md": "Mine."})
    assert "18 / 18" in gradeck("check", "work").stdout
    packed = gradeck("submit", "work", "-a", "hw2").stdout
    assert "6 / 6" in packed
    assert "report.md" in packed
