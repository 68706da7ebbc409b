"""Fills in the page. It holds its own styles, script and media."""

import mimetypes
from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import sha256
from html import escape
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader

from cards.anki.notetypes import CSS, back_side, front_side, ordinals
from cards.model import Card, Report
from cards.render.faces import fill_gaps, for_browser
from cards.vault.folders import read_note

_HERE = Path(__file__).parent
_CONTEXT_LINES = 2


class Shown(NamedTuple):
    note: Card
    html: str
    source: str
    """HTML, like `html`."""
    problems: list[str]


def preview_page(title: str, notes: Sequence[Card], reports: Sequence[Report]) -> Iterator[str]:
    script = (_HERE / "page.js").read_text("utf-8")
    templates = Environment(loader=FileSystemLoader(_HERE), autoescape=True)
    return templates.get_template("page.html").generate(
        title=title,
        cards=_shown(notes, reports),
        total=sum(len(ordinals(note)) for note in notes),
        decks=sorted({note.deck for note in notes}),
        reports=reports,
        styles=CSS + (_HERE / "page.css").read_text("utf-8"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _shown(notes: Sequence[Card], reports: Sequence[Report]) -> Iterator[Shown]:
    problems: dict[tuple[Path | None, int], list[str]] = {}
    for report in reports:
        problems.setdefault((report.path, report.line), []).append(report.message)
    files = {media.name: media.path for note in notes for media in note.media}
    lines_of = lru_cache(maxsize=1)(lambda path: read_note(path).split("\n"))

    def media_url(name: str) -> str:
        """A file is in the page once. The script hands it on to the other places."""
        if name not in files:
            return f"data:;name={name},"
        content = b64encode(files.pop(name).read_bytes()).decode()
        return f"data:{mimetypes.guess_type(name)[0] or ''};name={name};base64,{content}"

    for note in notes:
        question = note.front
        if note.kind == "cloze":
            question = fill_gaps(question, {ordinal + 1 for ordinal in ordinals(note)}, hide=False)
        html = back_side(front_side(note.trail, question), note.back, "")
        start, _, end = note.extent
        found = [m for line in range(start, end + 1) for m in problems.get((note.path, line), ())]
        lines = "".join(_source_lines(note, lines_of(note.path)))
        yield Shown(note, for_browser(html, note, media_url), lines, found)


def _source_lines(note: Card, lines: Sequence[str]) -> Iterator[str]:
    start, answer, end = note.extent
    before = [n for n in range(max(1, start - 5), start) if lines[n - 1].strip()]
    after = [n for n in range(end + 1, min(len(lines), end + 5) + 1) if lines[n - 1].strip()]
    for number in (*before[-1:], *range(start, min(end, len(lines)) + 1), *after[:_CONTEXT_LINES]):
        part = "out" if not start <= number <= end else "q" if number < answer else "a"
        part, text = "q" if number == note.line else part, escape(lines[number - 1], quote=False)
        yield f'<div class="line-{part}" data-line="{number}">{text}</div>'
