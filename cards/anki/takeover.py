"""Finds the Anki notes that another tool made from the same note files, or that `import` read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import unescape
from typing import NamedTuple

from cards.anki.fields import MARKUP, Note, bare_text
from cards.anki.live import OWN_NOTES, Action, Anki, AnkiCard
from cards.anki.notetypes import ordinals
from cards.anki.origins import origin_of
from cards.model import Card

REPLACED = "gradeck::replaced"
REFUSED = -1
"""In the place of an original's id, when the user wants the card beside it."""

_GAP = re.compile(r"\{\{c(\d+)::(.*?)(?:::.*?)?\}\}", re.S)
_TAG = re.compile(r"(?<![^\s>])#[^\s<]+")
_WORD = re.compile(r"[^\W_]+")
_SEARCHED_BY_WORD = 30
"""For more cards than this, it is quicker to read every note than to search for each."""


class Takeover(NamedTuple):
    card: Card
    note: Note
    originals: dict[int, AnkiCard]
    """By the ordinal that takes the place of each."""

    @property
    def is_converted(self) -> bool:
        """Whether it is gradeck's own note, whose type the user has changed."""
        sides = list(self.note.fields.values())[:2]
        return not _named_note(self.card) and sides == [self.card.front, self.card.back]

    def retiring(self, successor: int) -> list[Action]:
        """The successor's note gets the original's tags, such as `leech` and `marked`."""
        tags = " ".join(tag for tag in self.note.tags if tag != REPLACED)
        tagging: list[Action] = [("addTags", {"notes": [successor], "tags": tags})] if tags else []
        return [
            *tagging,
            ("suspend", {"cards": [original.id for original in self.originals.values()]}),
            ("addTags", {"notes": [self.note.id], "tags": REPLACED}),
        ]


def find_takeovers(anki: Anki, cards: Sequence[tuple[Card, int | None]]) -> list[Takeover]:
    """Each card comes with the note that was found for it before, 0, or None if none was sought.

    A card may also name its original. Only one that was never sought is looked for by its text.
    """
    cards = [(card, before) for card, before in cards if before != REFUSED]
    named = {card.guid: key for card, before in cards if (key := before or _named_note(card))}
    notes = anki.notes(set(named.values()))
    pairs = {guid: notes[key] for guid, key in named.items() if key in notes}
    sought = [card for card, before in cards if before is None and card.guid not in pairs]
    pairs |= _by_text(anki, sought, set(notes))
    anki_cards = anki.cards(key for note in pairs.values() for key in note.cards)
    takeovers, taken = [], set()
    for card, _ in cards:
        if (note := pairs.get(card.guid)) and note.fields.get("Id") != card.guid:
            has = {anki_cards[key].ordinal: anki_cards[key] for key in note.cards}
            originals = {
                ours: has[theirs]
                for ours, theirs in _counterparts(card, note).items()
                if theirs in has and has[theirs].id not in taken
            }
            taken |= {original.id for original in originals.values()}
            is_retired = all(original.suspended for original in originals.values())
            if originals and not (is_retired and REPLACED in note.tags):
                takeovers.append(Takeover(card, note, originals))
    return takeovers


def _named_note(card: Card) -> int:
    if origin := origin_of(card.block_id, card.kind == "cloze"):
        return origin.note
    return int(card.foreign_id) if re.fullmatch("[0-9]{1,18}", card.foreign_id) else 0


def _by_text(anki: Anki, cards: Sequence[Card], claimed: set[int]) -> dict[str, Note]:
    """Pairs a card and a note only if each is the other's one match."""
    if not cards:
        return {}
    search = f"-{OWN_NOTES} -tag:{REPLACED}"
    if len(cards) <= _SEARCHED_BY_WORD:
        search += f" ({' or '.join(filter(None, map(_search_for, cards))) or 'nid:0'})"
    notes = anki.notes(set(anki.call("findNotes", query=search)) - claimed)
    by_key = defaultdict(set)
    for note in notes.values():
        for key in filter(None, _note_keys(note)):
            by_key[key].add(note.id)
    suitors = defaultdict(list)
    for card in cards if notes else ():
        found = by_key.get(card.foreign_id) or by_key.get(_card_key(card), set())
        if len(found) == 1:
            suitors[min(found)].append(card.guid)
    return {guids[0]: notes[key] for key, guids in suitors.items() if len(guids) == 1}


def _search_for(card: Card) -> str:
    """The card's longest words."""
    sides = card.front if card.kind == "cloze" else f"{card.front} {card.back}"
    text = _TAG.sub(" ", _GAP.sub(r" \2 ", unescape(MARKUP.sub(" ", sides))))
    words = sorted(_WORD.findall(text), key=len)[-2:]
    search = " ".join(f'"{word}"' for word in words)
    by_id = f' or "{card.foreign_id}"' if re.fullmatch(r"[\w-]+", card.foreign_id) else ""
    return f"({search}){by_id}" if words else ""


def _card_key(card: Card) -> str:
    return _key([card.front] if card.kind == "cloze" else [card.front, card.back])


def _note_keys(note: Note) -> Iterator[str]:
    """Some tools make a cloze of every card, with the answer as its gap."""
    values = list(note.fields.values())
    yield _key(values[:2])
    yield from (_key([value]) for value in values if "{{c" in value)
    yield note.fields.get("uuid", "")


def _key(sides: Iterable[str]) -> str:
    return "".join(bare_text(_TAG.sub("", _GAP.sub(r"\2", side))) for side in sides)


def _counterparts(card: Card, note: Note) -> dict[int, int]:
    """The original's ordinal for each of ours. Tools number gaps in different ways."""
    origin = origin_of(card.block_id, card.kind == "cloze")
    if origin and origin.templates:
        return dict(zip(ordinals(card), origin.templates, strict=False))
    same = {ordinal: ordinal for ordinal in ordinals(card)}
    if origin:
        return same
    theirs, by_text = _gaps("".join(note.fields.values())), {}
    for text, ordinal in _gaps(card.front):
        if twin := next((gap for gap in theirs if gap[0] == text), None):
            theirs.remove(twin)
            by_text[ordinal] = twin[1]
    return {n: n for n in same if n not in by_text.values()} | by_text


def _gaps(text: str) -> list[tuple[str, int]]:
    return [(bare_text(answer), int(number) - 1) for number, answer in _GAP.findall(text)]
