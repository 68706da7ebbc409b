"""A card as the fields of an Anki note, and what to change in a note that Anki already has.

The Source field ends in a comment with a checksum of the sides and the tags that gradeck sent.
So any computer can tell the user's edits from gradeck's, whether a package or `sync` made the note.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from html import unescape
from typing import NamedTuple
from urllib.parse import quote, unquote

from cards.anki.notetypes import BASIC, CLOZE, GAP_OPENER, ordinals, source_field
from cards.model import Card, Kind
from cards.text import digest, nfc

_SENT = re.compile(r"<!--sent ([0-9a-f]+) (.*?)-->")
_UNKNOWN = "0"
_SIDES = ("Text", "Front", "Back", "Reverse")
MARKUP = re.compile(r"<[^<>]*>|\[sound:[^\[\]]*\]")


class Note(NamedTuple):
    """One in a running Anki, of any note type."""

    id: int
    fields: dict[str, str]
    tags: list[str]
    mod: int
    cards: list[int]


class Update(NamedTuple):
    fields: dict[str, str]
    """Only those that change."""
    tags: list[str]
    ordinals: list[int]
    """The directions or gaps that the note has afterwards."""
    is_conflict: bool


def fields_of(card: Card) -> dict[str, str]:
    kind = CLOZE if card.kind == "cloze" else BASIC
    return dict(zip(kind.fields, field_values(card), strict=True))


def field_values(card: Card) -> tuple[str, ...]:
    """In the note type's order."""
    kind, front, back = card.kind, card.front, card.back
    source = _source(card, card.checksum or sides_checksum(kind, front, back))
    if kind == "cloze":
        return front, back, card.trail, source, card.guid, ""
    return front, back, card.trail, source, card.guid, "", "y" if kind == "reversed" else ""


def sides_checksum(kind: Kind, front: str, back: str) -> str:
    if kind == "cloze":
        return _checksum_of(front, "", back, "")
    return _checksum_of("", front, back, "y" if kind == "reversed" else "")


def update_for(card: Card, note: Note, packaged_at: int, overwrite: bool) -> Update:
    """The sides change only if Anki has them as they were sent. `packaged_at` is the card's
    `mod` before this build."""
    wanted = fields_of(card)
    ours, theirs = _checksum(wanted), _checksum(note.fields)
    sent, sent_tags = _as_sent(card, note, packaged_at)
    is_edited = theirs not in (sent, ours) and not overwrite
    is_conflict = is_edited and ours != sent
    if is_conflict and _wording(wanted) == _wording(note.fields):
        is_edited = is_conflict = False  # the same edit was made on both sides
    if is_edited:
        wanted = {"Trail": card.trail, "Source": _source(card, sent)}
        kind: Kind = "reversed" if note.fields.get("Reverse", "").strip() else "basic"
        text = note.fields.get("Text", "")
        card = replace(card, front=text, kind="cloze" if card.kind == "cloze" else kind)
    changes = {
        name: value
        for name, value in wanted.items()
        if name != "Extra" and name in note.fields and nfc(value) != nfc(note.fields[name])
    }
    before, now = _folded(sent_tags), _folded(card.tags)
    known = _folded(note.tags) | (set() if overwrite else before)
    tags = [tag for tag in note.tags if tag.casefold() not in before - now]
    tags += [tag for tag in card.tags if tag.casefold() not in known]
    return Update(changes, tags, ordinals(card), is_conflict)


def bare_text(html: str) -> str:
    """What is left of a field without markup and spaces, in which two renderers differ."""
    return "".join(nfc(unescape(MARKUP.sub("", html))).split())


def _as_sent(card: Card, note: Note, packaged_at: int) -> tuple[str, Iterable[str]]:
    """The checksum and the tags. Only time stamps tell of a note from version 0.1."""
    if found := _SENT.search(note.fields.get("Source", "")):
        return found[1], unquote(found[2]).split()
    if note.mod <= packaged_at:
        return _checksum(note.fields), note.tags
    return _checksum(fields_of(card)) if card.mod <= packaged_at else _UNKNOWN, ()


def _source(card: Card, checksum: str) -> str:
    tags = quote(" ".join(card.tags), safe=": ").replace("-", "%2D") if card.tags else ""
    return f"{source_field(card)}<!--sent {checksum} {tags}-->"


def _checksum(fields: Mapping[str, str]) -> str:
    return _checksum_of(*(fields.get(name, "") for name in _SIDES))


def _checksum_of(*sides: str) -> str:
    """In the order of `_SIDES`."""
    return digest(nfc("\0".join(sides)), size=6)


def _wording(fields: Mapping[str, str]) -> list[object]:
    sides = [fields.get(name, "") for name in _SIDES]
    media = re.findall(r'(?:src="|\[sound:)([^"\]]*)', "".join(sides))
    return [*(GAP_OPENER.sub("{{", bare_text(side)) for side in sides), media]


def _folded(tags: Iterable[str]) -> set[str]:
    return {tag.casefold() for tag in tags}
