"""Which cards to write for an Anki note. Their sides are still HTML."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape

from cards.importing import templates
from cards.importing.collection import Card, Note, NoteType
from cards.importing.losses import Loss, Losses
from cards.importing.survey import count_losses, label, switches
from cards.importing.templates import Sides
from cards.importing.tidying import plain_text, without_invisible
from cards.model import Kind


@dataclass(frozen=True, slots=True)
class Draft:
    deck: str
    kind: Kind
    sides: Sides
    tags: list[str]
    unshown: tuple[tuple[str, str], ...] = ()
    """The names and text of the note's fields that none of its cards shows."""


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
    count_losses(note, kind, losses)
    rest = fields.keys() - switches(kind).union(*(draft.sides.fields for draft in found))
    texts = ((name, plain_text(value)) for name, value in fields.items() if name in rest)
    if found and (unshown := tuple(field for field in texts if field[1])):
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
        sides = Sides(without_invisible(sides.question).strip(), sides.answer.strip(), sides.fields)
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
