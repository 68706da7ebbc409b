import json
import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gradeck.classroom.reports.code import ALLOWANCES, Listing, files_html
from grader.results import Location, Slip, Verdict
from grader.submission.cells import read_source


def notebook(*cells):
    return json.dumps({"cells": cells}).encode()


def code(source, *outputs):
    return {"cell_type": "code", "source": source, "outputs": outputs}


def source_lines(html):
    lines = re.findall(r"(?s)<span[^>]*>(.*?)\n</span>", html)
    return [unescape(re.sub(r"</?(b|i|em|mark)>", "", line)) for line in lines]


@given(st.lists(st.sampled_from([*"\"'#\\\n <&x", '"""', "if", "&lt;", "<b>", "\r\n", "\f"])))
def test_colouring_changes_no_character_and_no_line(pieces):
    text = "a" + "".join(pieces) + "z"
    assert source_lines(files_html({"a.py": text.encode()})) == re.split(r"\r?\n", text)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.py", "# coding: cp1252\r\n\r\ngröße = 1\r\nwrong()\r\n".encode("cp1252")),
        ("a.ipynb", notebook({"cell_type": "markdown"}, code(["%%time\n", "\n", "wrong()"]))),
    ],
)
def test_the_marked_line_is_the_one_that_the_grader_means(path, content):
    source = read_source(path, content)
    verdict = Verdict(
        "e", "f", "error", 0, 1, location=source.locate(source.lines.index("wrong()") + 1)
    )
    html = files_html({path: content}, verdicts=[verdict])
    assert re.findall(r'class="marked"[^>]*>(.*)', html) == ["wrong()"]


def test_two_slips_on_one_line_are_both_marked():
    spans = [Location("a.py", 2, "return a + b < c", span=span) for span in ((13, 14), (9, 10))]
    verdict = Verdict("e", "f", "failed", 0, 1, slips=tuple(Slip("k", "", one) for one in spans))
    html = files_html({"a.py": b"def f():\n\treturn a + b < c"}, verdicts=[verdict])
    assert "\treturn a <mark>+</mark> b <mark>&lt;</mark> c\n" in html


def test_a_written_answer_is_drawn_with_its_maths_and_pictures():
    answer = {
        "cell_type": "markdown",
        "source": "**Since** $x^2$ ![a](attachment:a.png) ![b](data:image/png;base64,BBBB)",
        "attachments": {"a.png": {"image/png": "AAAA"}},
    }
    plot = code("plot()", {"data": {"image/png": ["CC", 'CC"\n'], "text/plain": "<Figure>"}})
    html = files_html({"a.ipynb": notebook(code("other()"), answer, plot)}, cells={2, 3})
    assert re.findall(r'src="data:image/png;base64,(.*?)"', html) == ["BBBB", "AAAA", "CCCC&quot;"]
    assert all(part in html for part in ("Cell 2", "<strong>Since</strong>", "<msup>"))
    assert "other()" not in html


@pytest.mark.parametrize("outputs", [[7], [{"data": 1}], [{"text": [1]}], "text"])
def test_a_damaged_output_does_not_hide_the_code(outputs):
    content = notebook({**code("graded()"), "outputs": outputs})
    assert source_lines(files_html({"a.ipynb": content})) == ["graded()"]


def test_half_an_emoji_is_replaced_wherever_it_stands():
    prose = {"cell_type": "markdown", "source": "$\ud83d$"}
    html = files_html({"a.ipynb": notebook(prose, code("'\ud83d'", {"ename": "\ud83d"}))})
    assert html.encode().count(b"?") == 3


@pytest.mark.parametrize("name", ["a.py", "a.ipynb", "a.npy"])
def test_a_file_that_is_not_text_is_named(name):
    assert "cannot be shown" in files_html({name: b"\x93\0\0"})


def test_a_page_has_a_bounded_size_and_outputs_do_not_push_out_the_code():
    loud = code("train()", *[{"text": "loss\n" * 1000}] * 2000)
    files = {"a.ipynb": notebook(loud, code("last()")), "b.py": b"\n" * 900_000 + b"x"}
    html = files_html(files)
    assert source_lines(html) == ["train()", "last()"]
    assert len(html) < ALLOWANCES["text"]
    assert html.count("too long to show") == 2


def test_messages_name_files_as_they_were_handed_in():
    listing = Listing({}, {"f.py": "f (2).py", "older/f.py": "f.py"})
    assert listing.renamed("f.py, older/f.py and elf.py.") == "f (2).py, f.py and elf.py."
