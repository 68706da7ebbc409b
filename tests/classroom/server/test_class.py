"""Marks, from the time of receipt to the instructor's downloads."""

import re
from datetime import UTC, datetime, timedelta

from benchmarks.cohort.downloads import zipped
from gradeck.student.handin.protocol import TOKEN
from grader.course.folder import load_course
from grader.marking.key import LiveKey
from tests.classroom.classes import results, wait_until
from tests.classroom.server.running import PARTLY, RIGHT, WRONG, Visitor, rows, work, write_course


def utc(**offset):
    return f"{datetime.now(UTC) + timedelta(**offset):%Y-%m-%d %H:%M:%S}"


def due(deadline, more=""):
    return f'timezone = "UTC"\ndeadline = "{deadline}"\n{more}'


def test_the_time_of_receipt_decides(new_server):
    server = new_server(due(utc(days=1))).start()
    early, late = server.student(), server.student()
    receipt = early.hand_in(f"import time\n{work('time.sleep(0.2) or 2 * x')}")
    server.kill()
    received = re.search(r"\d.*\d", receipt["received"])[0]
    write_course(server.course, due(received, 'late_penalty = "25% per day"'))
    wait_until(lambda: utc() > received)
    assert "Grading 1 of 1 attempt" in server.start().log

    assert late.get("/api/account").json["late"] == "loses 25%"
    claims = {"Arrival": "0", "Date": "Thu, 01 Jan 2015 00:00:00 GMT"}
    reply = late.request("POST", "/api/attempts", zipped({"twice.py": RIGHT}), claims)
    assert reply.json["late"] == "loses 25%"
    again = early.upload(f"import time\n{work('time.sleep(0.2) or 2 * x')}")
    assert again.json == {**receipt, "repeated": True}
    marks = server.gradebook()
    assert [(row["score"], row["late"]) for row in marks.values()] == [
        ("12", ""),
        ("9", "yes"),
        ("", ""),
    ]


def test_limits_extensions_and_published_marks(new_server):
    server = new_server(due(utc(hours=-30), 'late_penalty = "25% per day"\nattempts = 2')).start()
    ada, bo, instructor = server.student(), server.student(), server.instructor
    first = ada.hand_in(RIGHT)
    assert (first["late"], ada.hand_in(PARTLY)["attempts_left"]) == ("loses 50%", 0)
    assert ada.upload(WRONG).json == {"error": "You have used your 2 attempts."}
    assert ada.upload(PARTLY).status == 200
    bo.hand_in(RIGHT)
    assert server.gradebook()[1]["score"] == "6"

    extension = "/class/students/1/extension"
    for wrong in ({"deadline": "soon"}, {"deadline": utc(days=-9)}, {"attempts": "-1"}):
        assert instructor.post(extension, **wrong).status == 400
    assert instructor.post(extension, deadline=utc(hours=1)[:16], attempts="2").status == 303
    assert [row["score"] for row in server.gradebook().values()] == ["12", "6", ""]

    instructor.post("/class/publish", published="yes")
    assert "published" in bo.upload(PARTLY).json["error"]
    assert "This is your mark" in bo.get(f"/attempts/{bo.receipts()[0]['receipt']}").text
    assert ada.result(ada.hand_in(WRONG))["score"] == 0
    assert "from the public cases" in ada.get(f"/attempts/{first['receipt']}").text
    instructor.post("/class/publish", published="no")
    assert bo.hand_in(PARTLY)["attempt"] == 2


def test_no_attempt_tells_anything_of_the_secret_cases(shared):
    """Two programs that differ only on the secret cases get the same words and figures."""
    spy, honest = shared.student(), shared.student()
    telling = work("print(repr(x)) or 0.0")
    (task,) = spy.result(spy.hand_in(telling))["tasks"]
    printed = re.findall(r"\d+\.\d+", task["example"]["printed"])
    assert printed

    syllabus = LiveKey(load_course(shared.course)).syllabus
    task = syllabus.task("double")
    public = [case["x"] for check in task.checks for case in syllabus.cases(task, check, None)]
    assert set(map(float, printed)) <= set(public)
    receipts = [
        spy.hand_in(work(f"2 * x if x in {public} else 1 / 0")),
        honest.hand_in(RIGHT),
    ]
    assert spy.result(receipts[0]) == honest.result(receipts[1])
    marks = shared.gradebook()
    assert (marks[spy.number]["score"], marks[honest.number]["score"]) == ("0", "12")
    page = f"/attempts/{receipts[0]['receipt']}"
    assert "not other cases" in shared.instructor.get(page).text
    assert '"big">12<' in spy.get(page).text
    assert "<b>12</b>" in spy.get("/").text
    assert "Counts" not in spy.get("/").text


def test_regrading_reads_the_course_again_and_a_fault_in_it_costs_nobody(new_server):
    server = new_server().start()
    ada, reference = server.student(), server.course / "solutions/twice.py"
    receipt = ada.hand_in(WRONG)
    assert server.gradebook()[1]["score"] == "0"

    write_course(server.course, "attempts = 0")
    refusal = server.instructor.post("/class/regrade")
    assert refusal.status == 409
    assert "submissions.attempts" in refusal.text

    write_course(server.course)
    reference.write_text(work("private_name"))
    refusal = server.instructor.post("/class/regrade")
    assert refusal.status == 409
    assert "private_name" in refusal.text
    assert server.gradebook()[1]["score"] == "0"

    reference.write_text(WRONG)
    server.kill()
    assert "until you regrade it" in server.start().log
    assert server.student().hand_in(RIGHT)
    assert [row["score"] for row in server.gradebook().values()] == ["0", "12", ""]
    server.instructor.post("/class/regrade")
    assert server.gradebook()[1]["score"] == "12"
    assert ada.result(receipt)["score"] == 12


def test_downloads_are_taken_by_grade_and_names_stay_text(new_server, gradeck, tmp_path):
    names = ["=1+1 <i>x</i>", "José Núñez", "José Núñez", "../a_1_2_b", ".venv", "Absent"]
    server = new_server(students=names).start()
    for attempts in ([RIGHT, WRONG], [WRONG, PARTLY], [RIGHT], [PARTLY], [work(note="<i>")]):
        student = server.student()
        receipt = [student.hand_in(code) for code in attempts][-1]["receipt"]
    marks = server.gradebook()
    assert [marks[number]["score"] for number in range(1, 7)] == ["12", "8", "12", "8", "12", ""]
    assert marks[1]["student"] == "'=1+1 <i>x</i>"
    for path in ("/class", "/class/students/1", f"/attempts/{receipt}/code"):
        page = server.instructor.get(path).text
        assert "&lt;i&gt;" in page
        assert "<i>x" not in page and "# <i>" not in page

    def graded(name):
        (tmp_path / name).write_bytes(server.instructor.get(f"/class/{name}").content)
        gradeck("grade", name, "-o", "out", "--course", "course", "-j", "1")
        found = results(tmp_path / "out")
        return {re.search(r"\((.*)", key)[1]: value["score"] for key, value in found.items()}

    assert graded("work.zip") == {"1)": 12, "2)": 8, "3)": 12, "4)": 8, "5)": 12, "6)": 0}
    every = graded("attempts.zip")
    assert (len(every), every["1) attempt 2"], every["2) attempt 2"]) == (8, 0, 8)


def test_a_changed_roster_and_reissuing_from_the_command_line(new_server, gradeck, tmp_path):
    server = new_server().start()
    ada, bo, cy = server.student(), server.student(), server.student()
    cy.hand_in(RIGHT)
    exported = (tmp_path / "tokens.csv").read_bytes()
    server.kill()
    (tmp_path / "students.csv").write_text("id;name\n002;Bo B\n1;Ada\n4;Di\n")
    assert "Cy has left" in server.start().log
    assert (tmp_path / "tokens.csv").read_bytes() == exported
    assert [row["name"] for row in rows((tmp_path / "tokens-2.csv").read_bytes())] == ["Di"]
    assert bo.get("/api/account").json["student"] == "Bo B"
    assert cy.get("/api/account").status == 401
    row = server.gradebook()[3]
    assert (row["score"], row["note"]) == ("12", "No longer on the roster.")

    assert "'3'" in gradeck("serve", "--reissue", "3", status=2).stderr
    printed = gradeck("serve", "--reissue", "2", "--reissue-instructor").stdout
    (new,) = rows((tmp_path / "tokens-3.csv").read_bytes())
    assert Visitor(server, new["token"]).get("/api/account").json["student"] == "Bo B"
    assert Visitor(server, *TOKEN.findall(printed)).get("/class").status == 200
    assert [one.get("/").status for one in (ada, bo, server.instructor)] == [200, 401, 401]
    gradeck("serve", "--reissue-all", "--tokens", "all.csv")
    assert len(rows((tmp_path / "all.csv").read_bytes())) == 3
    assert ada.get("/").status == 401
