"""Finds `#card` and its relatives in a paragraph."""

import re
from functools import cache
from typing import NamedTuple

from cards.errors import CardsError
from cards.markdown.spans import mask

_HASHTAG = r"#(?:\[\[[^\[\]\n]+\]\]|(?!\d+(?![\w/-]))\w(?:[\w/-]|::)*+)"
_HASHTAGS = re.compile(_HASHTAG)
_AFTER = re.compile(
    rf"(?P<tags>(?:[ \t,]*+{_HASHTAG})*+)(?P<closers>[*_=~?!.)？！。）]*+)(?::(?!:)|[：，])?"
    r"(?:[ \t]+\^(?P<id>[\w-]+)(?=[ \t]*(?:\n|$)))?[ \t]*"
)
_TAGS_BEFORE = re.compile(rf"(?<!\S)(?:{_HASHTAG}[ \t,]*+)++$")
_LOOK_BACK = 400


class Mark(NamedTuple):
    """A card tag with the tags beside it."""

    start: int
    end: int
    modes: frozenset[str]
    """Any of reverse, cloze and spaced."""
    tags: tuple[str, ...]
    closers: str
    """What closes the question after the tag, as in `**Why #card**`."""
    block_id: str


@cache
def tag_pattern(extra: str | None = None) -> re.Pattern[str]:
    names = "card|flashcard"
    if extra is not None:
        if not _HASHTAGS.fullmatch(f"#{extra.removeprefix('#')}"):
            raise CardsError(f"{extra!r} is not a tag. Use one word, as in --tag fc.")
        names += "|" + re.escape(extra.removeprefix("#"))
    # Each alternative starts with a plain character, which lets the search skip ahead.
    return re.compile(
        rf"#(?i:(?:{names})(?:[-/](reverse|cloze|spaced)d?)?)(?![\w/-])"
        rf"|#\[\[(?i:{names})\]\]|\[\[(?i:{names})\]\]"
    )


def find_marks(text: str, pattern: re.Pattern[str]) -> list[Mark]:
    marks: list[Mark] = []
    visible = None
    done = 0
    while found := pattern.search(text, done):
        visible = visible or mask(text)
        start, floor, done = found.start(), marks[-1].end if marks else 0, found.end()
        if visible[start] == "\0":
            continue
        after = _AFTER.match(text, done)
        assert after
        beside = after["tags"]
        floor = max(floor, start - _LOOK_BACK)
        if text.find("#", floor, start) >= 0 and (
            before := _TAGS_BEFORE.search(text, floor, start)
        ):
            start = before.start() if visible[before.start()] == "#" else start
            beside = f"{text[start : found.start()]} {beside}"
        modes = {found[1].lower()} if found[1] else set()
        tags = []
        for tag in _HASHTAGS.findall(beside):
            if another := pattern.fullmatch(tag):
                modes |= {another[1].lower()} if another[1] else set()
            else:
                tags.append(anki_tag(tag[1:].strip("[]")))
        done = after.end()
        marks.append(
            Mark(start, done, frozenset(modes), tuple(tags), after["closers"], after["id"] or "")
        )
    return marks


def without_marks(text: str, pattern: re.Pattern[str]) -> str:
    pieces, done = [], 0
    for mark in find_marks(text, pattern):
        pieces.append(text[done : mark.start].rstrip(" \t") + mark.closers + " ")
        done = mark.end
    return "".join(pieces) + text[done:]


def anki_tag(name: str) -> str:
    return "_".join(name.strip("/").replace("/", "::").split())
