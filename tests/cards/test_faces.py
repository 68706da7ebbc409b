"""Cards as a browser shows them, mostly on the preview page."""

from base64 import b64decode

import pytest

from cards.render.faces import cards_of
from cards.render.mathjax import formula_problem
from cards.render.mathml import mathml
from cards.render.preview.page import MEDIA_BYTES

PIXEL = b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
SOUND = [
    r"\text{if $x_{1}$ \unknown} \tag{1}",
    r"\begin{split}a\end{split} \sum_{\substack{a\\b}}",
    r"\left\lceil \langle a \rangle \right\} \ce{SO4^2-}",
    r"\def\open{\left(} \open x \right)",
    r"\verb|{| \require{physics} \abs{x}",
]
FAULTY = {
    r"\frac{1": r"the { after \frac has no }",
    r"a}": "} closes nothing",
    r"\left( x": r"\left has no \right",
    r"\begin{cases} a \end{matrix}": r"\begin{cases} needs \end{cases} before \end{matrix}",
    r"\text{a} \foo": r"\foo is not a command that Anki knows",
}


def test_the_browser_gets_formulas_media_and_both_directions(notes):
    source = "$a<b$ `\\(c\\)` #card-reverse\n![[p.png]]"
    [note] = notes.write({"a.md": source, "p.png": b"x"}).load().notes
    forward, reverse = cards_of(note, "/media/")
    assert '<span class="formula">a&lt;b</span> <code>\\(c\\)</code>' in forward.front
    assert f'src="/media/{note.media[0].name}"' in reverse.front and "formula" not in reverse.front


def test_a_faulty_formula_is_told_by_its_command_and_a_sound_one_passes():
    assert {tex: formula_problem(tex) for tex in [*SOUND, *FAULTY]} == dict.fromkeys(
        SOUND, ""
    ) | FAULTY


@pytest.mark.parametrize(
    ("tex", "drawn"),
    [(r"\cancel{x}", "to top left"), (r"\bcancel{x}", "to top right"), (r"\boxed{x}", "border")],
)
def test_mathml_needs_no_element_that_chromium_lacks(tex, drawn):
    html = mathml(tex, display=False)
    assert drawn in html and "<menclose" not in html


@pytest.fixture
def preview(notes, gradeck, page, tmp_path):
    """Opens the preview of these notes on a phone at night. It may ask for no network."""
    trouble = []
    page.on(
        "request", lambda request: request.url[:4] in ("file", "data") or trouble.append(request)
    )
    page.on("console", trouble.append)
    page.on("pageerror", trouble.append)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 900})

    def show(files):
        notes.write(files)
        gradeck("preview", "notes")
        page.goto((tmp_path / "notes.html").as_uri())
        page.wait_for_selector("body[data-checked]")
        return page

    yield show
    assert not trouble


def drawn(page):
    page.locator(".formula:not(.drawn)").first.wait_for(state="detached")
    return page


@pytest.mark.browser
def test_wide_formulas_scroll_and_nothing_else_does(preview):
    wide = " + ".join(["\\frac{a}{b}"] * 40)
    source = (
        f"Größe? #card\n$${wide}$$ ![[p.gif]]\n\nNot in it\n\nOther? #card\n![[p.gif]] ${wide}$"
    )
    files = {"<img src=x onerror=alert(1)>.md": source + "</div><script>", "p.gif": PIXEL}
    page = drawn(preview(files))
    assert page.locator("[data-mml-node=mfrac]").count() == 80
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [1, 1]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for formula in page.locator(".formula").all():
        assert formula.bounding_box()["width"] < 360
        assert formula.evaluate("formula => (formula.scrollLeft = 500, formula.scrollLeft)") == 500
    assert page.locator(".line-out").first.text_content() == "Not in it"


@pytest.mark.browser
def test_formulas_keep_their_meaning_or_say_that_they_cannot(preview):
    answers = [r"$\cancel{x} \ce{SO4^2-}$", r"$\def\pi{3}$ $\pi$", r"$\pi$", "$x^1^2$"]
    page = drawn(preview({f"{n}.md": f"Q{n}? #card\n{tex}" for n, tex in enumerate(answers)}))
    chemistry, own, usual, refused = page.locator(".answer").all()
    assert chemistry.locator("[data-mml-node=menclose] line").count() == 1
    assert chemistry.locator("msup").text_content().endswith("2−")
    assert (own.text_content().strip(), usual.text_content()) == ("3", "π")
    assert refused.inner_text() == "x^1^2"
    assert "Double exponent" in refused.locator(".refused").get_attribute("data-problem")
    assert "notes/3.md:1: this formula does not parse: Double" in page.inner_text("#reports")


@pytest.mark.browser
def test_the_check_of_formulas_agrees_with_mathjax(preview):
    page = preview(
        "".join(f"Q{n}? #card\n$$ {tex} $$\n\n" for n, tex in enumerate([*SOUND, *FAULTY]))
    )
    page.set_viewport_size({"width": 1000, "height": 3000})
    faulty = (
        drawn(page)
        .locator(".formula")
        .evaluate_all("all => all.map(f => f.matches('.refused, [title]'))")
    )
    assert faulty == [False] * len(SOUND) + [True] * len(FAULTY)


@pytest.mark.browser
def test_an_authors_colours_can_be_read_at_night(preview):
    text = '<span style="color:black">A</span> <font color="#111">B</font> $\\color{black}x$'
    page = drawn(preview(f'Q? #card\n{text} <span style="background:yellow">C</span>'))
    lightness = """element => {
        const pen = new OffscreenCanvas(1, 1).getContext("2d"), style = getComputedStyle(element);
        pen.fillStyle = style.color;
        if (element.matches("path")) pen.fillStyle = style.fill;
        pen.fillRect(0, 0, 1, 1);
        return pen.getImageData(0, 0, 1, 1).data[1];
    }"""
    parts = page.locator(".answer :is(span[style], font, path)").all()
    assert [part.evaluate(lightness) > 150 for part in parts] == [True, True, True, False]


@pytest.mark.browser
def test_search_finds_paths_and_questions_without_a_card_and_starts_at_the_top(preview):
    many = "".join(f"Number {n}? #card\nYes\n\n" for n in range(40))
    page = preview(
        {"maths/many.md": many, "art/a.md": "Größe? #card\nYes\n\nWho painted it? #card"}
    )
    page.set_viewport_size({"width": 1000, "height": 600})
    page.evaluate("scrollTo(0, 3000)")
    page.fill("#search", "maths/many")
    assert (page.inner_text("#found"), page.evaluate("scrollY")) == ("40 found", 0)
    page.fill("#search", "who painted")
    page.get_by_text("art/a.md:4").first.wait_for()  # until it is visible
    page.fill("#search", "größe")
    assert page.locator("article:visible").count() == 1 and page.is_hidden("#reports")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(100)
    assert page.locator("article:visible").count() == (1 if page.input_value("#search") else 41)


@pytest.mark.browser
def test_later_cards_come_by_scrolling_or_searching(preview):
    many = "".join(f"Number {n}? #card\nYes\n\n" for n in range(510))
    page = preview({"a.md": f"{many}Last? #card\n$x$ ![](p.gif)", "p.gif": PIXEL})
    assert page.locator("article").count() == 500
    page.fill("#search", "last")
    page.wait_for_selector("article svg")
    assert page.evaluate("document.images[0].decode().then(() => document.images[0].width)") == 1
    page.fill("#search", "")
    page.evaluate("scrollTo(0, 1e6)")
    page.wait_for_selector("article >> nth=510", state="attached")


@pytest.mark.browser
def test_large_pictures_are_linked_and_still_show(preview, tmp_path):
    page = preview({"a.md": "Q? #card\n![](p%231.gif)", "p#1.gif": PIXEL + bytes(MEDIA_BYTES)})
    assert (tmp_path / "notes.html").stat().st_size < 100_000
    assert (
        page.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 1
    )
