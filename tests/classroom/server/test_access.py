"""Who may see and do what."""

import pytest

from gradeck.student.handin.protocol import TOKEN, new_token
from tests.classroom.server.running import RIGHT, Visitor, rows, work

CLASS_PAGES = ["", "/grades.csv", "/work.zip", "/attempts.zip", "/students/1"]
CLASS_FORMS = ["/regrade", "/publish", "/students/1/token", "/students/1/extension"]


def test_an_attempt_is_seen_by_its_student_and_the_instructor_alone(shared):
    owner, other = shared.student(), shared.student()
    receipt = owner.hand_in(RIGHT)["receipt"]
    for pattern in (
        "/attempts/{}",
        "/attempts/{}/code",
        "/attempts/{}/work.zip",
        "/api/attempts/{}",
    ):
        path = pattern.format(receipt)
        assert owner.get(path).status == shared.instructor.get(path).status == 200
        assert Visitor(shared).get(path).status == 401
        assert other.get(path).status == 404
        assert other.get(path).content == other.get(pattern.format("none")).content
    assert other.receipts() == []
    assert receipt in owner.get("/").text
    assert receipt not in other.get("/").text


def test_the_class_is_the_instructors(shared):
    student = shared.student().sign_in()
    for path in CLASS_PAGES:
        assert shared.instructor.get(f"/class{path}").status == 200
        assert student.get(f"/class{path}").status == 403
        assert Visitor(shared).get(f"/class{path}").status == 401
    for path in CLASS_FORMS:
        assert student.post(f"/class{path}", published="yes").status == 403
        assert Visitor(shared).open_page().post(f"/class{path}", published="yes").status == 401
    assert shared.instructor.upload(RIGHT).status == 403


def test_no_token_or_cookie_is_stored(shared):
    cookie = shared.student().sign_in().cookie.partition("=")[2]
    stored = b"".join(path.read_bytes() for path in (shared.folder / "class-data").glob("class.*"))
    assert b"Student 60" in stored
    assert not TOKEN.search(stored.decode("latin-1"))
    assert cookie.encode() not in stored
    tokens = [row["token"] for row in rows((shared.folder / "tokens.csv").read_bytes())]
    assert len(set(tokens)) == 60
    assert TOKEN.findall(shared.log) == [shared.instructor.token]
    for name in ("tokens.csv", "class-data", "class-data/class.sqlite"):
        assert (shared.folder / name).stat().st_mode & 0o077 == 0


def test_reissuing_ends_the_old_token_and_its_sessions(shared):
    student = shared.student()
    browser, receipt = student.sign_in(), student.hand_in(RIGHT)
    page = f"/class/students/{student.number}"
    (token,) = TOKEN.findall(shared.instructor.post(f"{page}/token").text)
    assert student.get("/api/account").status == browser.get("/api/account").status == 401
    assert Visitor(shared, token).receipts() == [receipt]
    assert not TOKEN.search(shared.instructor.get(page).text)


def test_signing_in_and_out_makes_earlier_cookies_worthless(shared):
    browser = Visitor(shared).open_page()
    reply = browser.post("/sign-in", token=f" {shared.student().token}\n")
    assert {"HttpOnly", "SameSite=Lax"} <= set(reply.headers["Set-Cookie"].split("; "))
    assert browser.get("/api/account").status == 401
    browser.cookie = reply.headers["Set-Cookie"].partition(";")[0]
    assert browser.open_page().get("/api/account").status == 200
    assert browser.post("/sign-out").status == 303
    assert browser.get("/api/account").status == 401


def test_the_cookie_is_secure_behind_tls(shared):
    reply = Visitor(shared).request("GET", "/", headers={"X-Forwarded-Proto": "https"})
    assert "Secure" in reply.headers["Set-Cookie"]
    assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    "forgery",
    [
        {"form_key": ""},
        {"form_key": "é" * 64},
        {"headers": {"Origin": "http://127.0.0.1:1"}},
        {"headers": {"Origin": "null"}},
        {"headers": {"Sec-Fetch-Site": "same-site"}},
        {"headers": {"Sec-Fetch-Site": "cross-site"}},
    ],
)
def test_forms_from_other_sites_are_refused(shared, forgery):
    student, instructor = shared.student(), shared.instructor.sign_in()
    browser, files = student.sign_in(), [("twice.py", RIGHT.encode())]
    assert browser.post("/upload", files, **forgery).status == 403
    assert browser.post("/sign-out", **forgery).status == 403
    assert (
        Visitor(shared).open_page().post("/sign-in", token=student.token, **forgery).status == 403
    )
    for path in CLASS_FORMS:
        assert instructor.post(f"/class{path}", published="yes", **forgery).status == 403
    assert student.receipts() == []
    assert browser.post("/upload", files, headers={"Origin": shared.url}).status == 303


def test_a_form_key_works_only_with_its_own_cookie(shared):
    one, other = shared.student().sign_in(), shared.student().sign_in()
    assert one.post("/sign-out", form_key=other.form_key).status == 403
    assert one.upload(RIGHT).status == 403


def test_wrong_tokens_are_limited_without_shutting_out_right_ones(shared):
    def ask(token):
        headers = {"X-Forwarded-For": "127.0.0.9"}
        return Visitor(shared, token).request("GET", "/api/account", headers=headers)

    replies = [ask(new_token()) for _ in range(41)]  # a new minute may begin among them
    assert {reply.status for reply in replies} == {401, 429}
    assert ask(shared.student().token).status == 200
    assert Visitor(shared, new_token()).get("/api/account").status == 401


def test_a_students_code_cannot_read_the_class_or_the_solutions(shared):
    student = shared.student()
    for name in ("class-data/class.sqlite", "tokens.csv", "course/solutions/twice.py"):
        code = work(f"2 * x * bool(open({str(shared.folder / name)!r}, 'rb').read())")
        (task,) = student.result(student.hand_in(code))["tasks"]
        assert (task["status"], task["score"]) == ("error", 0)
