"""hashcards: `Q:` and `A:`, or `C:` with `[gaps]`. A file is a deck."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath

from cards.extract.dialects.note import Cut, Dialect, Note, Side, gap

_NAME = re.compile(r"\s*---\s+(?:\w+ *=.*\s+)*?name *= *([\"'])(.*)\1")
_BRACKETS = re.compile(r"!\[[^\]]*\]|\\([\[\]])|\[((?:[^\[\]\\]++|\\.)++)\](?!\(\w+:)", re.S)
_ESCAPED = re.compile(r"\\([\[\]])")
_FROM_ROOT = re.compile(r"(?<=\]\()@/")


def is_marked(note: Note) -> bool:
    """Prose has `Q:` too, so only the tool's database beside the notes is a mark."""
    return note.settings.has_hashcards_database


def cuts(note: Note, is_asked_for: bool) -> Iterator[Cut]:
    named = _NAME.match(note.text)
    deck = named[2] if named else PurePosixPath(note.name).stem
    starts = [n for n, line in note.prose() if line[:2] in ("Q:", "C:") or line.strip() == "---"]
    for first, following in pairwise([*starts, len(note.lines)]):
        last = following - 1
        if note.lines[first].startswith("C:"):
            text = _BRACKETS.sub(_gap, _side(note, first, last).text)
            yield Cut(first, last, Side(first, text), deck=deck)
        elif note.lines[first].startswith("Q:"):
            lines = (n for n in range(first, following) if n not in note.literal)
            start = next((n for n in lines if note.lines[n].startswith("A:")), following)
            sides = _side(note, first, start - 1), (_side(note, start, last),)
            yield Cut(first, last, *sides, deck=deck)


def _side(note: Note, first: int, last: int) -> Side:
    return Side(first, _FROM_ROOT.sub("/", note.part(first, last)[2:].lstrip(" ")))


def _gap(found: re.Match[str]) -> str:
    return gap(0, _ESCAPED.sub(r"\1", found[2])) if found[2] else found[1] or found[0]


DIALECT = Dialect(is_marked, cuts)
