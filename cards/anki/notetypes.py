"""The two Anki note types.

Their ids, fields and template names can never change: Anki would take them for new types, and
skip every note that it already has. The styles and the templates' text can.
"""

import re
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import NamedTuple

from cards.model import Card
from cards.text import plain

DESIGNED = 1799081000
"""Anki takes new styles and templates only if this time stamp is later than that of its own."""
CSS = Path(__file__).with_name("card.css").read_text("utf-8")
GAP_OPENER = re.compile(r"\{\{c(\d+)::")


class NoteType(NamedTuple):
    id: int
    name: str
    fields: tuple[str, ...]
    templates: dict[str, tuple[str, str]]
    is_cloze: bool


def front_side(trail: str, question: str) -> str:
    return f'<div class="trail">{trail}</div><div dir="auto" class="question">{question}</div>'


def back_side(front: str, answer: str, source: str, extra: str = "") -> str:
    return (
        f'{front}<div dir="auto" id="answer" class="answer">{answer}</div>'
        f'<div class="extra">{extra}</div><div class="source">{source}</div>'
    )


def _front(question: str) -> str:
    return front_side("{{Trail}}", question)


def _back(answer: str, front: str = "{{FrontSide}}") -> str:
    return back_side(front, answer, "{{Source}}", "{{Extra}}")


BASIC = NoteType(
    1760211840417,
    "gradeck",
    ("Front", "Back", "Trail", "Source", "Id", "Extra", "Reverse"),
    {
        "Forward": (_front("{{Front}}"), _back("{{Back}}")),
        "Reverse": ("{{#Reverse}}" + _front("{{Back}}") + "{{/Reverse}}", _back("{{Front}}")),
    },
    is_cloze=False,
)
CLOZE = NoteType(
    1760211840418,
    "gradeck cloze",
    ("Text", "Back", "Trail", "Source", "Id", "Extra"),
    {"Cloze": (_front("{{cloze:Text}}"), _back("{{Back}}", _front("{{cloze:Text}}")))},
    is_cloze=True,
)


def ordinals(note: Card) -> list[int]:
    """Which cards the note has."""
    if note.kind == "cloze":
        return sorted({int(number) - 1 for number in GAP_OPENER.findall(note.front)})
    return [0, 1] if note.kind == "reversed" else [0]


def source_field(card: Card) -> str:
    """The note file's name, as a link to it. It has no line, so moving text leaves it alone."""
    return _source(card.path, card.link)


@lru_cache(maxsize=8)
def _source(path: Path | None, link: str) -> str:
    name = escape(plain(path.name), quote=False) if path else ""
    return f'<a href="{escape(link)}">{name}</a>' if link else name


def search_for(guids: list[str]) -> str:
    """What selects these notes in Anki's browser."""
    return f"Id:{guids[0]}" if len(guids) == 1 else f'"Id:re:^({"|".join(guids)})$"'
