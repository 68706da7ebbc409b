"""The pages in Chromium, served by the real command."""

import os
import signal
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
expect.set_options(timeout=20_000)

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="900" height="40"/>'
KINDS = f"""\
Which shape is this? ![](shape.svg) #card
$$\\frac{{a}}{{b}} = {" + ".join("abcdefghijklmnopqrstuvwxyz")}$$

The capital of Peru is {{{{c1::Lima}}}}. #card

der Hund #card-reverse
the dog
"""


@pytest.fixture
def card(page):
    """The card on the page. A script error or a blocked resource fails the test."""
    errors = []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("console", lambda said: "Security Policy" in said.text and errors.append(said.text))
    yield page.locator("#card .card")
    assert errors == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def come_back_to(page):
    page.evaluate("dispatchEvent(new Event('focus'))")


def test_the_keys_show_rate_undo_and_suspend(page, card, study, vault, ratings):
    page.goto(study(vault).url)
    expect(card).to_contain_text("France")
    press(page, "3")
    expect(card).not_to_contain_text("Paris")
    press(page, "Space")
    expect(card).to_contain_text("Paris")
    assert page.locator("#ratings small").all_inner_texts()[:3] == ["1m", "6m", "10m"]
    press(page, "4")
    expect(card).to_contain_text("derivative")
    press(page, "Space", "Space")
    expect(card).to_contain_text("spider")
    assert ratings() == [4, 3]
    press(page, "@")
    expect(card).to_contain_text("derivative")
    page.reload()
    expect(card).to_contain_text("derivative")
    for key, question in [("u", "spider"), ("Control+z", "derivative"), ("u", "France")]:
        press(page, key)
        expect(card).to_contain_text(question)
    expect(page.locator("#undo")).to_be_disabled()
    assert ratings() == []


def test_a_double_click_and_a_second_tab_count_once(page, card, study, vault, ratings):
    url, other = study(vault).url, page.context.new_page()
    for tab in (other, page):
        tab.goto(url)
        tab.locator("#show").dblclick()
    page.locator("#ratings .good").dblclick(delay=80)
    expect(card).to_contain_text("derivative")
    expect(page.locator("#show")).to_be_visible()
    other.locator("#ratings .again").dispatch_event("click")
    expect(other.locator("#notice")).to_contain_text("answered already")
    expect(other.locator("#card .card")).to_contain_text("derivative")
    assert ratings() == [3]


def test_a_click_that_also_brings_the_window_forward_counts(page, card, study, vault, ratings):
    page.goto(study(vault).url)
    page.click("#show")
    page.evaluate("dispatchEvent(new Event('focus')); document.querySelector('.easy').click()")
    expect(card).to_contain_text("derivative")
    assert ratings() == [4]


def test_the_page_stays_put_while_the_server_is_dead(page, card, study, vault, ratings):
    server = study(vault)
    page.goto(server.url)
    page.click("#show")
    server.kill()
    press(page, "4")
    expect(page.locator("#problem")).to_contain_text("not saved")
    expect(card).to_contain_text("Paris")
    page.goto(study(vault, "--port", server.port).url)
    page.click("#show")
    press(page, "4")
    expect(card).to_contain_text("derivative")
    expect(page.locator("#problem")).to_be_hidden()
    assert ratings() == [4]


def test_every_kind_of_card_fits_a_phone_and_needs_no_network(page, card, study, vault):
    (vault / "facts.md").write_text(KINDS)
    (vault / "shape.svg").write_text(PICTURE)
    url, asked = study(vault).url, []
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size({"width": 320, "height": 568})
    page.goto(url)
    expect(card.locator("img")).to_have_js_property("naturalWidth", 900)
    press(page, "Space")
    above, below = (card.locator("[data-mml-node=mfrac] > g").nth(n).bounding_box() for n in (0, 1))
    assert above["y"] < below["y"]
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    for shown, hidden in [("Peru", "Lima"), ("Hund", "dog")]:
        press(page, "4")
        expect(page.locator("#show")).to_be_visible()
        expect(card).to_contain_text(shown)
        assert hidden not in card.inner_text()
        press(page, "Space")
        expect(card).to_contain_text(hidden)
    press(page, "4")
    expect(page.locator("#done")).to_be_visible()
    expect(page.locator("#done")).to_contain_text("wait until tomorrow: 1 card")
    page.click("text=See your progress")
    expect(page.locator("#answers")).to_have_text("3")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert all(address.startswith((url, "data:")) for address in asked)


def test_an_edit_shows_on_coming_back_and_keeps_the_answer_open(page, card, study, vault):
    page.goto(study(vault).url)
    page.click("#show")
    note = vault / "facts.md"
    note.write_text("First now? #card\nYes\n\n" + note.read_text().replace("Paris", "It is Paris"))
    come_back_to(page)
    expect(card).to_contain_text("It is Paris")


def test_the_deck_filter_and_unsuspending_in_the_list(page, card, study, vault):
    (vault / "zoo & co").mkdir()
    (vault / "zoo & co" / "a.md").write_text("Who has a <script>x()</script> trunk? #card\nJumbo\n")
    page.goto(study(vault).url)
    page.select_option("#deck", "vault::zoo & co")
    expect(card).to_contain_text("trunk")
    page.click("#suspend")
    expect(page.locator("#done")).to_be_visible()
    page.click("nav >> text=Progress")
    expect(page.locator(".legend")).to_contain_text("0 new")
    page.click("text=1 suspended")
    page.click("#cards >> text=trunk")
    page.click("text=Unsuspend")
    expect(page.locator(".standing")).to_have_text("new")
    page.click("nav >> text=Progress")
    expect(page.locator(".legend")).to_contain_text("1 new")


def test_the_deck_menu_agrees_with_the_page_after_back_and_a_renaming(page, card, study, vault):
    (vault / "zoo").mkdir()
    (vault / "zoo" / "a.md").write_text("Who has a trunk? #card\nJumbo\n")
    page.goto(study(vault).url)
    page.select_option("#deck", "vault::zoo")
    expect(card).to_contain_text("trunk")
    page.go_back()
    expect(card).to_contain_text("France")
    expect(page.locator("#deck")).to_have_value("")
    page.go_forward()
    expect(card).to_contain_text("trunk")
    (vault / "zoo").rename(vault / "park")
    come_back_to(page)
    expect(page.locator("#notice")).to_contain_text("no deck “vault::zoo”")
    expect(card).to_contain_text("France")
    expect(page.locator("#deck")).to_contain_text("park")


def test_space_after_enter_on_suspend_shows_the_answer_and_links_keep_the_tab(
    page, card, study, vault
):
    (vault / "facts.md").write_text("A? #card\nB\n\nC? #card\n[More](https://example.org)\n")
    page.goto(study(vault).url)
    expect(card).to_contain_text("A?")
    page.press("#suspend", "Enter")
    expect(card).to_contain_text("C?")
    press(page, "Space")
    expect(card.locator("a")).to_have_attribute("target", "_blank")


def test_cramming_repeats_what_was_missed_and_changes_no_schedule(
    page, card, study, vault, ratings
):
    page.goto(study(vault, "--new-per-day", 0).url + "cards")
    page.fill("#search", "what")
    expect(page.locator("#found")).to_have_text("2 cards")
    page.click("text=Cram these")
    expect(page.locator("#counts")).to_have_text("2 cards to go")
    missed, other = ("France", "derivative")[:: 1 if "France" in card.inner_text() else -1]
    press(page, "Space", "1")
    expect(card).to_contain_text(other)
    press(page, "Space", "Space")
    expect(page.locator("#counts")).to_have_text("1 card to go")
    page.reload()
    expect(card).to_contain_text(missed)
    press(page, "Space", "2")
    expect(page.locator("#done")).to_contain_text("You knew 2 cards")
    press(page, "u")
    expect(card).to_contain_text(missed)
    assert ratings() == []


def test_the_list_works_by_keyboard_and_opens_a_note(page, card, study, vault, tmp_path):
    os.mkfifo(opened := tmp_path / "opened")
    many = "".join(f"Number {n}? #card\nAnswer {n}\n\n" for n in range(50))
    (vault / "many.md").write_text(many)
    editor = f"sh -c 'echo $0 > {opened}' {{file}}:{{line}}"
    page.goto(study(vault, "--editor", editor).url + "cards")
    expect(page.locator("#cards > li")).to_have_count(40)
    page.click("#more")
    expect(page.locator("#cards > li")).to_have_count(53)
    press(page, "/", *"legs", "Enter")
    expect(page.locator("#cards > li:only-child")).to_be_focused()
    press(page, "Space")
    expect(page.locator("#cards .card")).to_contain_text("Eight")
    press(page, "e")
    expect(page.locator("#notice")).to_have_text("Opened facts.md at line 7.")
    assert opened.read_text() == f"{vault}/facts.md:7\n"
    page.click("nav >> text=Study")
    expect(card).to_contain_text("France")
    press(page, "e")
    assert opened.read_text() == f"{vault}/facts.md:1\n"
    page.go_back()
    expect(page.locator("#search")).to_have_value("legs")
    expect(page.locator("#found")).to_have_text("1 card")


def test_a_gap_in_a_formula_is_marked_and_the_formula_stays_as_it_is(page, card, study, vault):
    (vault / "facts.md").write_text(r"$E = {{c1::mc}}^2 \text{ or {{c1::x}}}$ #card")
    page.goto(study(vault).url)
    expect(card.locator("svg .cloze")).to_have_count(10)
    press(page, "Space")
    expect(card.locator("svg .cloze")).to_have_count(3)
    assert card.locator("msup > *").all_text_contents() == ["c", "2"]


def test_a_mistake_just_made_comes_first_and_a_solved_exercise_shows(page, card, study, workspace):
    page.goto(study(cwd=workspace.folder).url)
    expect(card).to_be_visible()
    workspace.average_the_bias_gradient()
    workspace.solve("neuron")
    workspace.run("check", status=1)
    come_back_to(page)
    expect(card).to_contain_text("What went wrong here")
    expect(page.locator("#reason")).to_be_visible()
    press(page, "Space")
    expect(card).to_contain_text("too small")
    page.click("nav >> text=Progress")
    expect(page.locator("#mastery tr", has_text="neuron")).to_contain_text("in 3 days")
    expect(page.locator("#mastery tr", has_text="backprop")).to_contain_text("not solved")


@pytest.fixture
def other_site(tmp_path):
    (tmp_path / "site").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_another_site_can_link_to_it_but_not_read_or_post(
    page, study, vault, ratings, other_site, host
):
    server = study(vault)
    answer = {"deck": "", "card": server.next()["key"], "version": 0, "rating": 1}
    page.goto(f"http://{host}:{other_site}/")
    script = """async ([url, answer]) => {
        const body = JSON.stringify({...answer, milliseconds: 1});
        const json = {"Content-Type": "application/json"};
        const tries = await Promise.allSettled([
            fetch(url + "progress"),
            fetch(url + "api/answer", {method: "POST", body, headers: json}),
            fetch(url + "api/answer", {method: "POST", body, mode: "no-cors"}),
        ]);
        document.body.innerHTML = `<a href="${url}">study</a><iframe src="${url}"></iframe>`;
        return tries.filter((one) => one.value?.ok).length;
    }"""
    with page.expect_response(server.url) as framed:
        assert page.evaluate(script, [server.url, answer]) == 0
    assert framed.value.status == 403 and ratings() == []
    page.click("a")
    expect(page.locator("#card .card")).to_contain_text("France")


def test_undo_takes_back_only_what_it_can_show(page, card, study, vault, ratings):
    (vault / "zoo").mkdir()
    (vault / "zoo" / "a.md").write_text("Who has a trunk? #card\nJumbo\n")
    page.goto(study(vault).url)
    for question in ("France", "derivative"):
        expect(card).to_contain_text(question)
        press(page, "Space", "4")
    expect(card).to_contain_text("spider")
    page.select_option("#deck", "vault::zoo")
    expect(card).to_contain_text("trunk")
    expect(page.locator("#undo")).to_be_disabled()
    press(page, "u", "u")
    page.select_option("#deck", "")
    expect(card).to_contain_text("spider")
    assert ratings() == [4, 4]
    press(page, "u")
    expect(card).to_contain_text("derivative")
    assert ratings() == [4]
    (vault / "facts.md").unlink()
    come_back_to(page)
    expect(card).to_contain_text("trunk")
    press(page, "u")
    expect(page.locator("#notice")).to_contain_text("Nothing was undone")
    assert ratings() == [4]


def test_the_page_works_where_the_system_has_wrong_file_types(page, card, study, vault, system):
    system(
        "import mimetypes\n"
        "for suffix in ('.js', '.css', '.svg'): mimetypes.add_type('text/plain', suffix)"
    )
    (vault / "facts.md").write_text(KINDS)
    (vault / "shape.svg").write_text(PICTURE)
    page.goto(study(vault).url)
    expect(card.locator("img")).to_have_js_property("naturalWidth", 900)
    expect(page.locator("header")).to_have_css("display", "flex")


@pytest.mark.skipif(sys.platform != "linux", reason="only there are command lines public")
def test_the_browser_is_started_without_the_key_in_its_command_line(
    page, card, study, vault, tmp_path, monkeypatch
):
    os.mkfifo(tmp_path / "opened")
    monkeypatch.setenv("BROWSER", f"sh -c 'echo %s > {tmp_path / 'opened'}'")
    monkeypatch.setenv("HOME", str(tmp_path))
    server = study(vault, browser=True)
    opened = (tmp_path / "opened").read_text().strip()
    [file] = tmp_path.glob("gradeck-*.html")
    assert opened == file.as_uri() and file.stat().st_mode & 0o077 == 0
    page.goto(opened)
    expect(card).to_contain_text("France")
    server.process.send_signal(signal.SIGINT)
    server.process.wait(10)
    assert not file.exists()
