"""Which cards to write for an Anki note. Their sides are still HTML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from html import escape

from cards.importing import templates
from cards.importing.collection import Card, Note, NoteType
from cards.importing.losses import Loss, Losses
from cards.importing.templates import Sides
from cards.importing.tidying import plain_text, without_invisible
from cards.model import Kind

_STYLED = re.compile(r"font-(?:family|size)\s*:|text-align\s*:|<font (?:face|size)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Draft:
    deck: str
    kind: Kind
    sides: Sides
    tags: list[str]
    unshown: tuple[tuple[str, str], ...] = ()
    """The names and text of the note's fields that no template shows."""


def label(note: Note) -> str:
    """Enough of a note to find it in Anki."""
    text = plain_text(note.values[0][:400])
    return text if len(text) <= 40 else f"{text[:39]}…"


def drafts(note: Note, losses: Losses) -> list[Draft]:
    kind = note.type
    if kind is None or not (note.cards and kind.templates):
        losses.add(Loss.BROKEN, label(note))
        return []
    if kind.is_cloze and any("::image-occlusion:" in value for value in note.values):
        losses.add(Loss.OCCLUSION, note.cards[0].deck)
        return []
    fields = dict(zip(kind.fields, note.values, strict=False))
    found = list(_merge_reversed(_each_card(note, kind, fields, losses)))
    _count_losses(note, kind, losses)
    unshown = tuple((name, plain_text(fields.get(name, ""))) for name in _survey(kind).unshown)
    if found and (unshown := tuple(field for field in unshown if field[1])):
        found[0] = replace(found[0], unshown=unshown)
        for name, _ in unshown:
            losses.add_once(Loss.HIDDEN_FIELD, name)
    return found


def _each_card(
    note: Note, kind: NoteType, fields: dict[str, str], losses: Losses
) -> Iterator[Draft]:
    # All the gaps of a cloze note share one template, and become one note again.
    for card in note.cards[:1] if kind.is_cloze else note.cards:
        ordinal = 0 if kind.is_cloze else card.ordinal
        if not 0 <= ordinal < len(kind.templates):
            losses.add(Loss.EMPTY, label(note))
            continue
        template = kind.templates[ordinal]
        values = {**_special_fields(note, card, kind.name, template.name), **fields}
        sides = templates.render(template.front, template.back, values)
        sides = Sides(without_invisible(sides.question).strip(), sides.answer.strip())
        yield Draft(card.deck, "cloze" if kind.is_cloze else "basic", sides, note.tags)


def _special_fields(note: Note, card: Card, kind: str, template: str) -> dict[str, str]:
    subdeck = card.deck.rpartition("::")[2]
    values = (" ".join(note.tags), card.deck, subdeck, kind, template)
    return dict(zip(("Tags", "Deck", "Subdeck", "Type", "Card"), map(escape, values), strict=True))


def _merge_reversed(cards: Iterator[Draft]) -> Iterator[Draft]:
    merged: dict[tuple[str, str, str], Draft] = {}
    for card in cards:
        question, answer = card.sides.question, card.sides.answer
        if (mirror := (card.deck, answer, question)) in merged:
            merged[mirror] = replace(merged[mirror], kind="reversed")
        else:
            merged[card.deck, question, answer] = card
    yield from merged.values()


def _count_losses(note: Note, kind: NoteType, losses: Losses) -> None:
    for card in note.cards:
        if card.reviewed:
            losses.add(Loss.HISTORY, card.deck)
        if card.suspended:
            losses.add(Loss.SUSPENDED, card.deck)
    content = "".join(note.values)
    if "[latex]" in content:
        losses.add(Loss.LATEX, label(note))
    if _STYLED.search(content):
        losses.add(Loss.STYLE, label(note))
    for loss, name in _survey(kind).losses:
        losses.add_once(loss, name)


@dataclass(frozen=True)
class _Survey:
    unshown: list[str]
    losses: list[tuple[Loss, str]]


@lru_cache(maxsize=256)
def _survey(kind: NoteType) -> _Survey:
    """What holds for every note of a type."""
    fronts = [part for template in kind.templates for part in templates.parse(template.front)]
    backs = [part for template in kind.templates for part in templates.parse(template.back)]
    used = {part.field for part in fronts + backs if not isinstance(part, str)}
    placeholders = [part for part in fronts + backs if isinstance(part, templates.Placeholder)]
    filters = {name for part in placeholders for name in part.filters}
    markup = "".join(part for part in fronts + backs if isinstance(part, str)).lower()
    features = {
        Loss.TYPING: "type" in filters,
        Loss.SPEECH: "tts" in filters,
        Loss.SCRIPT: "<script" in markup,
    }
    losses = [(loss, kind.name) for loss, present in features.items() if present]
    for part in fronts:
        if isinstance(part, templates.Placeholder) and "hint" in part.filters:
            losses.append((Loss.HINT, part.field))
    return _Survey([name for name in kind.fields if name not in used], losses)
