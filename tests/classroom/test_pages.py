import json

import pytest

from gradeck.classroom.model import GradedStudent
from gradeck.classroom.reports import overview
from gradeck.classroom.reports.folder import write_reports
from gradeck.classroom.reports.pages import Pages
from gradeck.classroom.store import open_store
from grader.course.folder import load_course
from grader.results import CheckResult, Example, Location, Result, Verdict

MARKUP = "<img src=x onerror=\"document.title='run'\">`<b id=b>`&amp;\ud800"


def student(name, score=10, mistake=None, helper=None):
    status = "passed" if score == 10 else "failed"
    return GradedStudent(
        name, result=Result((Verdict("e", "f", status, score, 10, mistake, helper=helper),))
    )


@pytest.fixture
def publish(tmp_path, course):
    def publish(*students, strays=()):
        out = tmp_path / "out"
        with open_store(out) as store:
            pages = Pages(load_course(course))
            write_reports(out, students, strays, {"seed": 987654321}, store, pages)
        return out

    return publish


def test_the_distribution_counts_only_those_who_were_graded():
    students = [student("a", score) for score in (0, 0.99, 3, 8.958, 9, 10)] + [GradedStudent("b")]
    assert overview.distribution(students) == [[0, 1], [], [], [2], [], [], [], [], [3], [4, 5]]
    assert overview.whole_percent(students[3].share) == 89


def test_a_mistake_is_counted_where_it_was_made():
    tasks = (
        Verdict("e", "g", "failed", 0, 1, "sign"),
        Verdict("e", "f", "failed", 0, 1, "sign", helper="g"),
    )
    students = [GradedStudent("a", result=Result(tasks)), *[student("b", 0, "axis")] * 2]
    found = overview.common_mistakes(students)
    assert [(m.example.name, m.example.mistake, len(m.students)) for m in found] == [
        ("f", "axis", 2),
        ("g", "sign", 1),
    ]


def test_every_student_has_a_page_of_their_own_on_any_file_system(publish):
    names = ["Kim", "kim", "Kim?", "Kim-2", "../../x", "CON", "", "?", "李" * 200]
    out = publish(*map(student, names))
    pages = [s["feedback"] for s in json.loads((out / "results.json").read_text())["students"]]
    assert len({page.casefold() for page in pages} - {"feedback/con.html"}) == len(names)
    assert {out / page for page in pages} == set((out / "feedback").iterdir())


def test_results_json_holds_each_whole_result(publish):
    task = Verdict("e", "f", "error", 0, 1, location=Location("a.py", 1, "x"))
    result = Result((task,), ("b.ipynb",))
    out = publish(GradedStudent("a", result=result))
    (record,) = json.loads((out / "results.json").read_text())["students"]
    assert record.items() >= json.loads(json.dumps(result.to_json())).items()


@pytest.mark.browser
def test_an_instructor_finds_who_made_a_mistake(page, publish):
    out = publish(student("Zoë #1", 4, "bias-averaged"), student("Al"), GradedStudent("Bo"))
    page.goto((out / "index.html").as_uri())
    assert "50%" in page.inner_text("#functions")
    assert "Bo" in page.inner_text("#not-graded")
    assert "Bias averaged in f" in page.inner_text("#mistakes")
    page.click("#mistakes .who a")
    assert page.inner_text("h1") == "Zoë #1"
    assert "4 of 10 points" in page.inner_text("main")
    assert page.locator("a:not([href^='#'])").count() == 0


@pytest.mark.browser
def test_students_text_stays_text(page, publish):
    task = Verdict(
        *("e", "f", "error", 0, 1, "m", MARKUP, MARKUP),
        file=MARKUP,
        location=Location(MARKUP, 1, MARKUP),
        example=Example(*[MARKUP] * 4),
        checks=(CheckResult("c", False),),
    )
    name = MARKUP[:-1]
    out = publish(
        GradedStudent(name, name, Result((task,), (MARKUP,)), notes=(MARKUP,)),
        GradedStudent(name, problem=MARKUP),
        strays=[MARKUP],
    )
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 375, "height": 700})
    paths = [out / "index.html", *(out / "feedback").iterdir()]
    for path in paths:
        page.goto(path.as_uri())
        assert page.locator("img, #b").count() == 0
        assert name in page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert len(requests) == len(paths)
