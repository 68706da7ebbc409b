"""One class through two assignments, in a browser, and a real proxy with TLS."""

import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gradeck.student.handin.protocol import TOKEN
from tests.classroom.classes import wait_until, write
from tests.classroom.server.running import PARTLY, RIGHT
from tests.classroom.server.test_browser import PATIENCE, hand_in, sign_in
from tests.classroom.terms import FUTURE, answered, write_term

pytestmark = pytest.mark.browser


def test_two_assignments_through_late_work_marking_a_kill_and_a_regrade(new_server, gradeck, page):
    server = new_server()
    write_term(server.course)
    server.start()
    ada, bo, cy = server.student(), server.student(), server.student()

    def follow(*names):
        page.goto(server.url)
        for name in names:
            page.get_by_role("link", name=name, exact=True).first.click()

    def switch_to(token):
        page.get_by_role("button", name="Sign out").click()
        sign_in(page, server, token)

    # The first is overdue, and costs a quarter. One token serves both.
    sign_in(page, server, ada.token)
    follow("hw1")
    hand_in(page, "twice.py", PARTLY)
    expect(page.locator(".big")).to_have_text("6", timeout=PATIENCE)
    follow("Halving")
    hand_in(page, "hw2.ipynb", answered("Only the exponent changes."))
    bo.hand_in(RIGHT, "hw1")
    bo.hand_in(answered("Luck."), "hw2", "mine.ipynb")
    cy.hand_in(RIGHT, "hw1")
    assert server.term() == {"Ada": "6 6 12/21", "Bo": "9 6 15/21", "Cy": "9  9/21"}

    # An assistant marks the question through the class, from the keyboard.
    (assistant,) = TOKEN.findall(gradeck("serve", "--assistant", "Tam").stdout)
    switch_to(assistant)
    follow("Halving")
    expect(page.get_by_text("Close and publish")).to_have_count(0)
    page.get_by_role("link", name="Mark why").click()
    expect(page.locator("#answer")).to_contain_text("Only the exponent changes.")
    expect(page.locator("#answer")).not_to_contain_text("def halve")
    assert page.locator("#answer img").evaluate("picture => picture.naturalWidth") == 1
    assert "why: Ada" in page.title()
    page.keyboard.type("12\n")
    expect(page.locator("#answer")).to_contain_text("Luck.")
    expect(page.get_by_label("Names base two")).to_be_focused()
    page.keyboard.type("p0,5cThink in binary.\n")
    expect(page.locator("#assignment")).to_contain_text("2 marked")
    follow("Halving", "Cy (3)")
    page.get_by_role("button", name="Excuse").click()
    follow("hw1", "Ada (1)", "Adjust double")
    expect(page.get_by_label("Points of 12")).to_be_focused()
    page.keyboard.type("10cNearly there.\n")
    expect(page.locator("#marks")).to_contain_text("Tam: Nearly there.")
    marked = {"Ada": "7.5 9 16.5/21", "Bo": "9 6.5 15.5/21", "Cy": "9 EX 9/12"}
    assert server.term() == marked

    switch_to(server.instructor.token)
    follow("hw1")
    page.get_by_text("Close and publish marks").click()
    page.get_by_role("button", name="Publish marks").click()
    expect(page.locator("#assignment")).to_contain_text("Published.")
    assert "<b>7.5</b> / 12" in ada.get("/").text
    assert "Nearly there." in ada.get(f"/attempts/{ada.receipts('hw1')[0]['receipt']}").text
    assert "binary" not in bo.get(f"/attempts/{bo.receipts('hw2')[0]['receipt']}").text

    # The course changes while the server is down, and no published mark does.
    bo.hand_in(answered("Powers of two."), "hw2", "mine.ipynb")
    server.kill()
    write_term(server.course, hw1=FUTURE)
    assert server.start().term() == marked
    follow("Halving")
    expect(page.locator("#assignment")).to_contain_text("1 changed since marked")

    follow("hw1")
    page.get_by_role("button", name="Regrade all").click(timeout=PATIENCE)
    expect(page.locator("#changes h2")).to_have_text("3 marks would change", timeout=PATIENCE)
    expect(page.locator("#changes tr", has_text="Ada")).to_contain_text("7.5 / 12")
    assert server.term() == marked
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#students tr", has_text="Bo")).to_contain_text("100%")
    assert server.term() == {"Ada": "10 9 19/21", "Bo": "12 6.5 18.5/21", "Cy": "12 EX 12/12"}
    follow()
    expect(page.locator("#gradebook tr", has_text="Cy")).to_contain_text("12 / 12")


@pytest.fixture
def nginx(tmp_path):
    """Starts nginx on loopback with the manual's own configuration. Gives its port first."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    assert program, "install nginx"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 1 "
    request += "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    processes = []

    def start(upstream):
        manual = (Path(__file__).parents[3] / "docs" / "server.md").read_text("utf-8")
        site = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
        site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("8463", str(upstream))
        site = re.sub(r"/etc/\S+\.key", "key.pem", re.sub(r"/etc/\S+\.pem", "cert.pem", site))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{kind}_temp_path {tmp_path};" for kind in kinds)
        top = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
        write(tmp_path, {"nginx.conf": f"{top} http {{ access_log off; {folders} {site} }}"})
        processes.append(subprocess.Popen([program, "-p", tmp_path, "-c", "nginx.conf"]))
        wait_until(lambda: (tmp_path / "nginx.pid").exists() or processes[0].poll())

    yield port, start
    for process in processes:
        process.terminate()
        process.wait()


def test_through_nginx_with_tls(new_server, gradeck, tmp_path, nginx, page):
    port, start_proxy = nginx
    server, url = new_server(), f"https://127.0.0.1:{port}/hw1"
    write_term(server.course)
    start_proxy(server.start("--url", url).port)
    ada, certificate = server.student(), tmp_path / "cert.pem"
    write(tmp_path, {"work/twice.py": RIGHT, "film.zip": bytes(70 * 2**20)})
    submit = ("submit", "work", "--to", url, "-a", "hw1", "--no-check")
    token = {"GRADECK_TOKEN": ada.token}
    assert "not trusted" in gradeck(*submit, env=token, status=2).stderr
    sent = gradeck(*submit, env={**token, "SSL_CERT_FILE": str(certificate)}).stdout
    assert "12 / 12" in sent

    context = page.context.browser.new_context(ignore_https_errors=True)
    tab = context.new_page()
    tab.goto(receipt := re.search(r"https://\S+/attempts/\S+", sent)[0])
    tab.get_by_label("Your token").fill(ada.token)
    tab.get_by_role("button", name="Sign in").click()
    expect(tab).to_have_url(receipt)
    assert [(one["secure"], one["path"]) for one in context.cookies()] == [(True, "/hw1")]
    tab.goto(f"{url}/?assignment=hw2")
    tab.get_by_label("Your files").set_input_files(tmp_path / "film.zip")
    tab.get_by_role("button", name="Hand in").click(timeout=PATIENCE)
    expect(tab.get_by_role("alert")).to_contain_text("20 MB at most", timeout=PATIENCE)
    tab.goto(f"{url}/?assignment=hw2")
    hand_in(tab, "hw2.ipynb", answered("Exact."))
    expect(tab.locator(".big")).to_have_text("6", timeout=PATIENCE)
    context.close()
    assert server.term()["Ada"] == "9 6 15/21"
