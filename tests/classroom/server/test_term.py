"""Assignments, marks by hand, and what a restart may not change."""

import html
import re

import pytest

from gradeck.student.handin.protocol import TOKEN
from tests.classroom.classes import write
from tests.classroom.server.running import (
    PARTLY,
    RIGHT,
    Server,
    Visitor,
    form,
    rows,
    work,
    write_course,
)
from tests.classroom.terms import FUTURE, HALVE, PAST, REPORT, answered, write_term

ESSAY = '[assignments.essay]\n[questions.essay.text]\npoints = 5\nfile = "*.pdf"\n'
HIDDEN = """\
from gradeck import Check

CHECKS = {"double": [Check("below zero", lambda rng: {"x": -1 - rng.random()})]}
"""
LATER = '[assignments.later]\nexercises = ["twice"]\nopens = "2998-01-01"\n'


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("term"), students=[f"S{n}" for n in range(12)])
    write_term(server.course, more=REPORT + ESSAY + LATER)
    write(server.course, {"solutions/hidden/twice.py": HIDDEN})
    try:
        yield server.start()
    finally:
        server.kill()
    assert "Traceback" not in server.log


def marking(student, item="why", exercise="half", assignment="hw2"):
    query = f"assignment={assignment}&exercise={exercise}&item={item}"
    return f"/class/students/{student.number}/mark?{query}"


def test_work_goes_to_the_assignment_that_is_named_once_it_is_open(term):
    student = term.student()
    assert "hw1, hw2, essay, later" in student.upload(RIGHT).json["error"]
    assert student.upload(RIGHT, "hw9").status == 404
    assert "opens on Mon 2998-01-01 00:00:00" in student.upload(RIGHT, "later").json["error"]
    assert "empty" in student.upload(" \n", "hw1").json["error"]
    assert [student.hand_in(RIGHT, name)["attempt"] for name in ("hw1", "hw2")] == [1, 1]
    row = term.gradebook("hw1")[student.number]
    assert (row["score"], row["penalty"]) == ("9", "3")


def test_two_markers_cannot_overwrite_each_other_unawares(term, gradeck):
    student = term.student()
    student.hand_in(answered("First."), "hw2", "a.ipynb")
    issued = gradeck("serve", "--data", term.folder / "class-data", "--assistant", "Tam").stdout
    tam, path = Visitor(term, *TOKEN.findall(issued)), marking(student)
    term.gradebook("hw2")
    opened = form(tam, path)
    assert [tam.post(path, **opened, points=bad).status for bad in ("4", "nan", "-1")] == [400] * 3
    assert [tam.post(path, **opened, points="1").status for _ in "12"] == [303, 303]
    clash = term.instructor.post(path, **opened, points="3", comment="Mine")
    assert (clash.status, "Tam changed this" in clash.text) == (409, True)
    assert 'value="Mine"' in clash.text
    assert term.gradebook("hw2")[student.number]["score"] == "7"
    assert term.instructor.post(path, **form(tam, path), rubric="Names base two").status == 303
    assert term.gradebook("hw2")[student.number]["score"] == "8"
    assert re.findall(r"(Instructor|Tam), ", tam.get(path).text) == ["Instructor", "Tam"]

    opened = form(tam, path)
    student.hand_in(answered("First.", f"{HALVE}# tidied"), "hw2", "renamed.ipynb")
    assert "has changed since" not in tam.get(path).text
    student.hand_in(answered("Second."), "hw2", "a.ipynb")
    assert "has changed since" in tam.get(path).text
    assert tam.post(path, **opened, points="3").status == 409

    for action in ("publish", "regrade", "students/1/token", "students/1/extension"):
        assert tam.post(f"/class/{action}?assignment=hw2", published="yes").status == 403
    assert student.get(path).status == student.post(path, points="3").status == 403
    gradeck("serve", "--data", term.folder / "class-data", "--remove-assistant", "tam")
    assert tam.get(path).status == 401


def test_an_answer_may_be_a_file_and_an_assignment_may_have_no_code(term):
    student = term.student()
    files = [("half.py", HALVE.encode()), ("Report.md", f"*Mine* {student.token}".encode())]
    student.sign_in().post("/upload?assignment=hw2", files)
    page = term.instructor.get(marking(student, "report", "hw2")).text
    assert "Mine" in page
    assert student.token not in page
    assert "No answer was found" in term.instructor.get(marking(student)).text

    receipt = student.hand_in("%PDF <script>", "essay", "my essay.pdf")["receipt"]
    download = term.instructor.get(f"/attempts/{receipt}/files/my%20essay.pdf")
    assert download.headers["Content-Disposition"].startswith("attachment")
    path = marking(student, "text", "essay", "essay")
    term.instructor.post(path, **form(term.instructor, path), points="4")
    assert term.gradebook("essay")[student.number]["score"] == "4"


def test_early_feedback_tells_nothing_of_a_hidden_check(term):
    students = term.student(), term.student()
    works = work("2 * abs(x)"), RIGHT
    receipts = [one.hand_in(code, "hw1") for one, code in zip(students, works, strict=True)]
    assert students[0].result(receipts[0]) == students[1].result(receipts[1])
    marks = term.gradebook("hw1")
    assert float(marks[students[0].number]["score"]) < float(marks[students[1].number]["score"])
    for path in ("/?assignment=hw1", f"/attempts/{receipts[0]['receipt']}"):
        page = students[0].get(path).text
        assert ">9<" in page
        assert "below zero" not in page


def test_a_reload_after_reissuing_keeps_the_token(term):
    page = f"/class/students/{term.student().number}"
    shown = form(term.instructor, f"{page}?assignment=hw1")
    first, again = (term.instructor.post(f"{page}/token?assignment=hw1", **shown) for _ in "12")
    assert not TOKEN.search(again.text)
    assert Visitor(term, *TOKEN.findall(first.text)).get("/").status == 200


@pytest.mark.parametrize(
    ("asked", "reached"),
    [("/class?assignment=hw1", None), ("/sign-in?next=//other.invalid/", "/")],
)
def test_signing_in_leads_on_to_a_page_of_this_site(term, asked, reached):
    browser = Visitor(term).open_page()
    action = re.search(r'action="([^"]+)"', browser.get(asked).text) if not reached else None
    reply = browser.post(html.unescape(action[1]) if action else asked, token=term.instructor.token)
    assert reply.headers["Location"] == (reached or asked)
    assert browser.get("/sign-in").status == 302


def test_a_class_of_one_assignment_keeps_what_it_published_and_grows_into_a_term(
    new_server, gradeck, tmp_path
):
    def refused(*options):
        return gradeck("serve", "--port", "0", *options, status=2).stderr

    server = new_server(f'timezone = "UTC"\n{PAST}\nlate_penalty = "50%"\nattempts = 2').start()
    server.kill()
    assert "Doubling" in server.start(bare=True).log.rpartition("Serving")[0][-400:]
    ada, bo = server.student(), server.student()
    ada.hand_in(PARTLY)
    bo.hand_in(PARTLY)
    server.gradebook()
    server.instructor.post("/class/publish", published="yes")
    assert "0 left" in ada.get("/").text
    server.instructor.post("/class/students/1/extension", attempts="1")
    assert "Your files" in ada.get("/").text
    assert ada.hand_in(RIGHT)["attempts_left"] == 0
    assert server.term() == {"Ada": "6 6/12", "Bo": "4 4/12", "Cy": " 0/12"}
    server.kill()

    write_term(server.course)
    write_course(server.course, f'timezone = "UTC"\n{FUTURE}')
    settings = server.course / "exercises/course.toml"
    settings.write_text(settings.read_text().replace('["twice"]', '["twice", "half"]'))
    write(tmp_path, {"fewer.csv": "id,name\n1,Ada\n"})
    assert "is for twice" in refused("-e", "twice", "-e", "half", "--roster", "fewer.csv")
    assert server.start(bare=True).term() == {"Ada": "6 6/12", "Bo": "4 4/12", "Cy": " 0/12"}
    assert bo.get("/").status == 200
    server.kill()

    write_term(server.course, hw1=FUTURE)
    write(tmp_path, {"students.csv": "id,name\n1,Ada\n22,Bo\n3,Cy\n"})
    assert server.start().term() == {"Ada": "6  6/21", "Bo": "4  4/21", "Cy": "  0/21"}
    assert bo.hand_in(HALVE, "hw2")["attempt"] == 1
    assert not (tmp_path / "tokens-2.csv").exists()
    assert [row["id"] for row in rows(server.instructor.get("/class/term.csv").content)][1] == "22"
