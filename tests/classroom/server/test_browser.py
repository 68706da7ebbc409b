import pytest
from playwright.sync_api import expect

from gradeck.student.handin.protocol import TOKEN
from tests.classroom.server.running import PARTLY, RIGHT, reply, rows

pytestmark = pytest.mark.browser

POLICY = """\
deadline = "2020-01-31 23:59"
timezone = "Europe/Berlin"
late_penalty = "50%"
attempts = 2
"""
PATIENCE = 60_000


def sign_in(page, server, token):
    page.goto(server.url)
    page.get_by_label("Your token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def hand_in(page, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.get_by_label("Your files").set_input_files([file])
    page.get_by_role("button", name="Hand in").click()


def test_a_student_uploads_and_the_instructor_sees_it(new_server, page):
    server = new_server(POLICY).start()
    sign_in(page, server, "gradeck_wrong")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    sign_in(page, server, server.student().token)
    expect(page.locator("main")).to_contain_text("Fri 2020-01-31 23:59:59 CET")
    hand_in(page, "essay.txt", "")
    expect(page.get_by_role("alert")).to_contain_text("no .py file")
    page.get_by_role("link", name="Back").click()
    hand_in(page, "twice.py", PARTLY)
    expect(page.locator("#receipt")).to_contain_text("Late: loses 50%")
    expect(page.locator(".big")).to_have_text("4", timeout=PATIENCE)
    expect(page.locator("main")).to_contain_text("A case that fails")
    page.get_by_role("link", name="Your attempts").click()
    hand_in(page, "twice.py", RIGHT)
    page.get_by_role("link", name="Your attempts").click()
    expect(page.locator("main")).to_contain_text("You have used your 2 attempts.")
    page.get_by_role("button", name="Sign out").click()

    server.gradebook()
    sign_in(page, server, server.instructor.token)
    expect(page.locator("#students tr", has_text="Ada")).to_contain_text("50%")
    expect(page.locator("#not-graded")).to_contain_text("Handed in nothing: Bo (2)")
    page.locator("#students").get_by_role("link", name="Ada").click()
    page.get_by_label("Own deadline").fill("2999-01-01T12:00")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#attempts li", has_text="Counts")).to_contain_text("12 / 12")
    page.get_by_role("button", name="Reissue").click()
    expect(page.locator("#new-token")).to_contain_text(TOKEN)
    page.get_by_role("link", name="Attempt 1").click()
    page.get_by_role("link", name="Read the code").click()
    expect(page.locator("pre")).to_contain_text("if x < 5")

    page.goto(server.url)
    page.get_by_role("button", name="Regrade all").click(timeout=PATIENCE)
    page.get_by_role("button", name="Apply").click(timeout=PATIENCE)
    page.get_by_text("Close and publish marks").click()
    page.get_by_role("button", name="Publish marks").click()
    expect(page.locator("#assignment")).to_contain_text("Published.")
    server.gradebook()
    with page.expect_download() as download:
        page.get_by_role("link", name="Gradebook").click()
    assert rows(download.value.path().read_bytes())[0]["score"] == "12"


def test_another_site_cannot_use_the_instructors_browser(shared, page, listener):
    """It runs on another port of the same host, so the browser does send the cookie."""
    student = shared.student()
    sign_in(page, shared, shared.instructor.token)
    key = page.locator("[name=form_key]").first.input_value()
    form = (
        f'<form method="post" action="{shared.url}/class/students/{student.number}/token">'
        f'<input name="form_key" value="{key}"><button>Go</button></form>'
    )
    page.goto(listener(lambda handler: reply(handler, 200, b"<!doctype html>" + form.encode())).url)
    page.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("from another site")
    assert student.get("/api/account").status == 200
