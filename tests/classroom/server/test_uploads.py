"""What is taken, what is refused, and what counts once."""

import io
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from werkzeug.exceptions import TooManyRequests

from benchmarks.cohort.downloads import Link, zipped
from gradeck.classroom.server.queue import Turns
from gradeck.classroom.server.rates import Rate
from gradeck.classroom.storage.attempts import Attempt, Origin
from gradeck.samples import notebook
from gradeck.student.handin.protocol import MAX_UPLOAD_BYTES
from tests.classroom.server.running import PARTLY, RIGHT, work


def test_the_same_upload_counts_once_even_all_at_once(shared):
    student = shared.student()
    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(student.upload, [RIGHT] * 6))
    assert sorted(reply.status for reply in replies) == [200] * 5 + [201]
    (receipt,) = {reply.json["receipt"] for reply in replies}
    again = student.sign_in().post("/upload", [("twice.py", RIGHT.encode())])
    assert receipt in again.headers["Location"]
    assert "counts only once" in student.get(again.headers["Location"]).text
    assert len(student.receipts()) == 1


def test_going_back_to_earlier_work_is_a_new_attempt(shared):
    student = shared.student()
    assert [student.hand_in(code)["attempt"] for code in (RIGHT, PARTLY, RIGHT)] == [1, 2, 3]


def test_the_page_takes_scripts_notebooks_and_zips_and_keeps_only_the_work(shared):
    student = shared.student()
    files = [
        ("../../hw.ipynb", notebook("from helper import two", work("two * x")).encode()),
        ("helper (1).py", f"two = 2  # {student.token}".encode()),
        ("more.zip", zipped({"é.py": "", ".env": "A=1", "venv/a.py": "", "secrets.py": "a = 1"})),
        ("report.pdf", b"%PDF"),
    ]
    page = student.sign_in().post("/upload", files).headers["Location"]
    archive = zipfile.ZipFile(io.BytesIO(student.get(f"{page}/work.zip").content))
    assert archive.namelist() == ["helper.py", "hw.ipynb", "more/é.py"]
    assert student.token.encode() not in archive.read("helper.py")
    assert student.result(student.receipts()[0])["score"] == 12
    assert "report.pdf" in student.get(page).text
    assert "report.pdf" in shared.gradebook()[student.number]["note"]


@pytest.mark.parametrize(
    "files",
    [
        [("twice.py.txt", RIGHT.encode()), ("other.py", b"")],
        [("part-1.zip", zipped({"twice.py": RIGHT})), ("part-2.zip", zipped({"other.py": ""}))],
        [("hw.zip", zipped({"twice.py": PARTLY})), ("hw (1).zip", zipped({"a/twice.py": RIGHT}))],
    ],
    ids=["added suffix", "two parts", "two versions"],
)
def test_the_page_takes_files_as_grade_does(shared, files):
    student = shared.student()
    student.sign_in().post("/upload", files)
    assert student.result(student.receipts()[0])["score"] == 12


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"", "not a zip"),
        (RIGHT.encode(), "not a zip"),
        (zipped({"twice.py": RIGHT})[:-30], "damaged"),
        (zipped({"report.pdf": ""}), "no .py file"),
        (zipped({"../twice.py": RIGHT}), "outside its folder"),
        (zipped({"twice.py": Link("other.py")}), "is a link"),
        (zipped({f"{number}.py": "" for number in range(501)}), "500 scripts"),
        (zipped({"C:.zip": zipped({"a.py": ""}), "b.py": ""}), "outside its folder"),
    ],
    ids=range(8),
)
def test_a_bad_upload_is_refused_with_its_reason_and_costs_no_attempt(shared, body, reason):
    student = shared.student()
    reply = student.request("POST", "/api/attempts", body)
    assert (reply.status, student.receipts()) == (400, [])
    assert reason in reply.json["error"]


def test_the_size_limit(shared):
    student, noise = shared.student(), random.Random(0).randbytes(MAX_UPLOAD_BYTES - len(RIGHT))
    browser, files = student.sign_in(), [("twice.py", RIGHT.encode()), ("film.mp4", noise)]
    refusals = [
        browser.post("/upload", [*files, ("a.py", b"#")]),
        student.request("POST", "/api/attempts", 2 * noise),
        student.upload(" " * (2 * MAX_UPLOAD_BYTES + 1)),
        student.request("POST", "/api/attempts", headers={"Content-Length": str(2**40)}),
    ]
    assert all(reply.status == 413 and "20 MB at most" in reply.text for reply in refusals)
    assert student.receipts() == []
    assert browser.post("/upload", files).status == 303


def test_the_rates_of_one_student_limit_no_other(shared):
    student = shared.student()
    uploads = [student.upload(RIGHT) for _ in range(21)]  # a new minute may begin among them
    refusal = next(reply for reply in uploads if reply.status == 429)
    assert "10 uploads a minute" in refusal.json["error"]
    assert 0 < int(refusal.headers["Retry-After"]) <= 60
    assert any("300 requests a minute" in student.get("/api/account").text for _ in range(601))
    assert shared.student().hand_in(RIGHT)["attempt"] == 1


def test_a_rate_starts_afresh_each_minute():
    rate = Rate(2, "calls", iter([0, 1, 58.5, 60]).__next__)
    rate.count("a")
    rate.count("a")
    with pytest.raises(TooManyRequests, match="Wait 2 s"):
        rate.count("a")
    rate.count("a")


def test_students_take_turns_and_new_work_goes_first():
    def attempt(name, person):
        return Attempt(name, "", person, 1, 0, "", 0, name, [], [], Origin())

    turns = Turns()
    for name, person in [("old", 3), ("a1", 1), ("a2", 1), ("a3", 1), ("b1", 2)]:
        turns.add(attempt(name, person), backlog=name == "old")
    first, second, third = turns.take(), turns.take(), turns.take()
    assert [first.receipt, second.receipt, third.receipt] == ["a3", "b1", "old"]
    turns.add(attempt("d1", 4))
    turns.done(first)
    assert [turns.take().receipt, turns.take().receipt] == ["d1", "a2"]
    turns.close()
    assert turns.take() is None
