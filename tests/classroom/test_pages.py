import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from html import unescape

import pytest

from gradeck.assignments import Question
from gradeck.classroom.model import GradedStudent, HandMark
from gradeck.classroom.reports import overview
from gradeck.classroom.reports.folder import write_reports
from gradeck.classroom.reports.pages import Pages
from gradeck.classroom.storage.database import Written
from gradeck.classroom.storage.opening import open_database
from grader.course.folder import load_course
from grader.results import CheckResult, Example, Location, Result, Slip, Verdict
from grader.submission.files import Submission

MARKUP = "<img src=x onerror=\"document.title='run'\">`<b id=b>`&amp;\ud800"


def student(name, score=10, mistake=None, helper=None):
    status = "passed" if score == 10 else "failed"
    return GradedStudent(
        name, result=Result((Verdict("e", "f", status, score, 10, mistake, helper=helper),))
    )


def slipped(name, line="return x + x + 1", kind="constant", behaviour=None):
    place = Location("f.py", 2, line, span=(len(line) - 1, len(line)))
    slip = Slip(kind, f"This {kind} is wrong.", place, "return SECRET_REPAIR")
    task = Verdict("e", "f", "failed", 0, 10, file="f.py", location=place, slips=(slip,))
    files = Submission({"f.py": f"def f(x):\n    {line}\n".encode()})
    result = Result((replace(task, behaviour=behaviour),))
    return GradedStudent(name, result=result, submission=lambda: files)


def text(page):
    return " ".join(unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", page)).split())


@pytest.fixture
def pages(course):
    return Pages(load_course(course))


@pytest.fixture
def publish(tmp_path, course):
    def publish(*students, strays=()):
        out = tmp_path / "out"
        with open_database(out) as database:
            store = Written(database, "")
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


def test_one_error_is_listed_once_however_many_tasks_it_stops():
    error = "It raises NameError: name 'np' is not defined."
    tasks = (
        *(Verdict("e", name, "error", 0, 1, message=error) for name in "ab"),
        *(Verdict("e", name, "error", 0, 1, "wrong-helper", helper="a") for name in "cde"),
        Verdict("e", "unwritten", "todo", 0, 1),
        Verdict("e", "waiting", "error", 0, 1, "wrong-helper", helper="unwritten"),
    )
    (found,) = overview.common_mistakes([GradedStudent("a", result=Result(tasks))])
    assert (found.example.message, found.tasks, found.students) == (error, ["a", "b"], [0])


def test_students_are_grouped_by_slip_and_by_equal_wrong_results():
    students = [
        slipped("a", behaviour="1"),
        slipped("b", "return 2 * x + 1", behaviour="1"),
        slipped("c", "return 2 * x + 3", behaviour="3"),
        slipped("d", "return 2 * y", "variable"),
    ]
    constant, variable = overview.common_mistakes(students)
    assert (constant.students, variable.students) == ([0, 1, 2], [3])
    assert [group.students for group in constant.by_results()] == [[0, 1]]


@pytest.mark.parametrize(
    ("alike", "right", "doubted"), [(6, 4, True), (5, 4, False), (3, 0, False)]
)
def test_the_reference_is_doubted_when_most_of_the_class_agrees(pages, alike, right, doubted):
    idle = GradedStudent("c", result=Result((Verdict("e", "f", "todo", 0, 10),)))
    students = [slipped("a", behaviour="1")] * alike + [student("b")] * right + [idle] * 9
    page = text(pages.class_page(students, lambda _: None))
    assert (f"{alike} of the {alike + right} who attempted f give the same" in page) == doubted


def test_only_instructors_see_the_repair(pages):
    ada = slipped("Ada")
    own = pages.feedback_page(ada)
    assert own.count("return x + x + <mark>1</mark>") == 2  # at the top, and in the file
    assert "This constant is wrong." in own
    assert "SECRET_REPAIR" not in own
    assert "SECRET_REPAIR" in pages.feedback_page(ada, for_instructor=True)
    assert "SECRET_REPAIR" in pages.class_page([ada], lambda _: None)


def test_feedback_opens_with_the_cause_and_not_with_what_it_stops(pages):
    tasks = (
        Verdict("e", "unwritten", "todo", 0, 1),
        Verdict("e", "forgiven", "failed", 0, 1),
        Verdict("e", "caller", "error", 0, 1, helper="cause"),
        Verdict("e", "cause", "error", 0, 1, message="It raises."),
    )
    ada = GradedStudent("Ada", result=Result(tasks), by_hand={("e", "forgiven"): HandMark(1)})
    page = text(pages.feedback_page(ada))
    assert page.index("Fix first: cause0 / 1 It raises.") < page.index("unwritten")
    assert "Fix first" not in pages.feedback_page(student("Bo"))


def test_a_renamed_file_has_its_original_name_and_the_other_copies_are_named(pages):
    ada = slipped("Ada")
    notebook = json.dumps({"cells": [{}, {"cell_type": "code", "source": "\ndef f(x): ..."}]})
    others = {"older/f.py": b"'''\ndef f(): 0\n'''\ndef f(x): ...", "hw.ipynb": notebook.encode()}
    files = Submission({**ada.submission().files, **others})
    originals = {"f.py": "f (2).py", "older/f.py": "f.py"}
    page = text(pages.feedback_page(replace(ada, submission=lambda: files, originals=originals)))
    assert "f (2).py, line 2" in page
    assert (
        "f is written 3 times: f (2).py, line 1; f.py, line 4; hw.ipynb, cell 2, line 2. "
        "f (2).py was graded."
    ) in page
    assert "older/" not in page


def test_late_work_is_told_the_times_and_the_cost(pages):
    due, sent = datetime(2027, 1, 4, 23, 59, 59, tzinfo=UTC), datetime(2027, 1, 6, 2, 0, tzinfo=UTC)
    late = replace(student("Ada"), late=True, penalty=0.2, received=sent, deadline=due)
    assert (
        "Handed in on Wed 2027-01-06 02:00 UTC, 1 day and 2 hours after the deadline of "
        "Mon 2027-01-04 23:59 UTC. 10 points before the late penalty of 20%."
    ) in text(pages.feedback_page(late))


def test_marks_by_hand_are_shown_and_only_staff_see_who_made_them(pages):
    questions = (Question("e", "why", 3), Question("e", "how", 2))
    hand = {("e", "f"): HandMark(6, "Close.", "Tess", stale=True)}
    hand["e", "why"] = HandMark(2, rubric=("Names the cause",))
    ada = replace(student("Ada", 4), questions=questions, by_hand=hand)
    own, staff = (text(pages.feedback_page(ada, for_instructor=flag)) for flag in (False, True))
    for words in ("8 of 15", "The checks gave 4.", "Close.", "Names the cause", "Not marked yet"):
        assert words in own
    assert [("Tess" in page, "changed since" in page) for page in (own, staff)] == [
        (False, False),
        (True, True),
    ]


def test_a_pages_name_keeps_the_vowels_of_any_script(publish):
    out = publish(student("अनिल शर्मा"), student("jane_doe"), GradedStudent("Bo", missing=True))
    names = {path.name for path in (out / "feedback").iterdir()}
    assert names == {"अनिल-शर्मा.html", "jane_doe.html"}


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
def test_the_table_sorts_and_searches_and_every_bar_leads_to_its_students(page, publish):
    def shown():
        return [name.strip() for name in page.locator(".students td:first-child").all_inner_texts()]

    others = [student(f"Mo {number}", 5, "sign") for number in range(60)]
    out = publish(student("Zed", 8.958), student("Émile"), GradedStudent("Bo"), *others)
    page.goto((out / "index.html").as_uri())
    assert (shown()[:2], shown()[-1]) == (["Bo", "Émile"], "Zed")
    assert page.locator(".students").bounding_box()["y"] < 500
    page.locator(".scroll").evaluate("box => box.scrollTop = 900")
    assert page.locator("th").first.bounding_box()["y"] < 500
    page.click("th:has-text('Score') button")
    assert shown()[-3:] == ["Zed", "Émile", "Bo"]
    page.click("th:has-text('Score') button")
    assert (shown()[:2], shown()[-1]) == (["Émile", "Zed"], "Bo")
    page.click("#distribution a:has-text('80–89')")
    assert shown() == ["Zed"]
    assert "89%" in page.inner_text(".students")
    page.click(".students a")
    page.go_back()
    assert shown() == ["Zed"]
    page.click("#functions a.passed")
    assert shown() == ["Émile"]
    page.click("#mistakes .share >> nth=0")
    assert len(shown()) == 60
    page.click("#chosen")
    page.fill("input", "emi")
    assert shown() == ["Émile"]


@pytest.mark.browser
def test_a_notebook_shows_its_plots_and_runs_nothing(page, pages):
    run = "top.document.title='run'"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="{run}"/>'
    forms = [{"image/svg+xml": svg}, {"text/html": MARKUP}, {"application/javascript": run}]
    prose = f"{MARKUP} <script>{run}</script> [a](javascript:{run}) ![b](http://localhost:9/b.png)"
    cells = [
        {"cell_type": "markdown", "source": rf"{prose} $\text{{<img src=x id=b>}}$ $$<i id=b>$$"},
        {"cell_type": "code", "source": MARKUP, "outputs": [{"data": data} for data in forms]},
    ]
    files = Submission({"<i id=b>.ipynb": json.dumps({"cells": cells}).encode()})
    html = pages.feedback_page(replace(student("Ada"), submission=lambda: files))
    page.set_content(re.sub("<meta http-equiv.*", "", html))  # safe even without the policy
    assert page.locator("script, #b, #files a").count() == 0
    assert page.locator("img").evaluate_all("all => all.map(one => one.naturalWidth)") == [9]
    assert page.title() == "Ada: T"
    assert f"<script>{run}</script>" in page.inner_text("#files")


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
