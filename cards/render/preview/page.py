"""Fills in the page. It holds its own styles and scripts, and its media unless they are large."""

import mimetypes
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader

from cards.anki.notetypes import back_side, front_side, ordinals
from cards.limits import Refused
from cards.model import Card, Report
from cards.render import faces, mathjax
from cards.render.policy import script_source
from cards.vault.folders import read_note

_HERE = Path(__file__).parent
_CONTEXT_LINES = 2
_LEADING_LINES = 25
_QUOTED_CHARACTERS = 300
_FORMULA = re.compile(r"\\[(\[]")
MEDIA_BYTES = 20_000_000
"""With more than this, the page links to the files instead of holding them."""


class Shown(NamedTuple):
    note: Card
    html: str
    source: str
    """HTML, like `html`."""
    problems: list[str]


def holds_its_media(notes: Sequence[Card]) -> bool:
    files = {media.name: media.path for note in notes for media in note.media}
    return sum(path.stat().st_size for path in files.values()) <= MEDIA_BYTES


def preview_page(
    title: str, notes: Sequence[Card], reports: Sequence[Report], roots: Sequence[Path] = ()
) -> Iterator[str]:
    """`roots` are the files or folders that were named. Paths are shown from their names on."""
    script = faces.SCRIPT.read_text("utf-8") + (_HERE / "page.js").read_text("utf-8")
    has_maths = any(_FORMULA.search(note.trail + note.front + note.back) for note in notes)
    maths = mathjax.SCRIPT.read_text("utf-8") if has_maths else ""
    templates = Environment(loader=FileSystemLoader(_HERE), autoescape=True)
    return templates.get_template("page.html").generate(
        title=title,
        cards=_shown(notes, reports),
        total=sum(len(ordinals(note)) for note in notes),
        decks=sorted({note.deck for note in notes}),
        reports=reports,
        place=faces.place_names(
            {note.path for note in notes} | {r.path for r in reports} | {r.resolve() for r in roots}
        ),
        quoted=_quoted_line,
        styles=faces.STYLES + (_HERE / "page.css").read_text("utf-8"),
        script=script,
        maths=maths,
        script_sources=[script_source(script), script_source(maths)],
    )


@lru_cache(maxsize=1)
def _lines_of(path: Path) -> list[str]:
    try:
        return read_note(path).split("\n")
    except (Refused, OSError):  # a report may be about just that
        return []


def _quoted_line(report: Report) -> str:
    """By this, a search finds a question that made no card."""
    return "".join(_lines_of(report.path)[report.line - 1 : report.line])[:_QUOTED_CHARACTERS]


def _shown(notes: Sequence[Card], reports: Sequence[Report]) -> Iterator[Shown]:
    problems: dict[tuple[Path | None, int], list[str]] = {}
    for report in reports:
        problems.setdefault((report.path, report.line), []).append(report.message)
    files = {media.name: media.path for note in notes for media in note.media}
    inside = holds_its_media(notes)

    def media_url(name: str) -> str:
        """A file is in the page once. The script hands it on to the other places."""
        if not inside:
            return files[name].absolute().as_uri()
        if name not in files:
            return f"data:;name={name},"
        content = b64encode(files.pop(name).read_bytes()).decode()
        return f"data:{mimetypes.guess_type(name)[0] or ''};name={name};base64,{content}"

    for note in notes:
        question = note.front
        if note.kind == "cloze":
            question = faces.fill_gaps(
                question, {ordinal + 1 for ordinal in ordinals(note)}, hide=False
            )
        html = back_side(front_side(note.trail, question), note.back, "")
        found = [m for line in _own_lines(note) for m in problems.get((note.path, line), ())]
        lines = "".join(_source_lines(note, _lines_of(note.path) if note.path else []))
        html = faces.for_browser(html, note, media_url).replace("<img ", '<img loading="lazy" ')
        yield Shown(note, html, lines, list(dict.fromkeys(found)))


def _own_lines(note: Card) -> list[int]:
    """Every card of a callout starts at its title, so a long way down to the tag is left out."""
    start, _, end = note.extent
    nearby = max(start, note.line - _LEADING_LINES)
    return [*range(start, min(start + _LEADING_LINES, nearby)), *range(nearby, end + 1)]


def _source_lines(note: Card, lines: Sequence[str]) -> Iterator[str]:
    start, answer, end = note.extent
    before = [n for n in range(max(1, start - 5), min(start, len(lines))) if lines[n - 1].strip()]
    after = [n for n in range(end + 1, min(len(lines), end + 5) + 1) if lines[n - 1].strip()]
    own = [n for n in _own_lines(note) if n <= len(lines)]
    for number in (*before[-1:], *own, *after[:_CONTEXT_LINES]):
        part = "out" if not start <= number <= end else "q" if number < answer else "a"
        part, text = "q" if number == note.line else part, escape(lines[number - 1], quote=False)
        yield f'<div class="line-{part}" data-line="{number}">{text}</div>'
