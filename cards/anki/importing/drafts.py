"""Which cards to write for an Anki note, with their sides as Markdown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape

from cards.anki import notetypes
from cards.anki.importing import limits, templates
from cards.anki.importing.collection import Card, Note, NoteType
from cards.anki.importing.losses import Loss, Losses
from cards.anki.importing.markdown import Link, to_markdown
from cards.anki.importing.survey import count_losses, count_type_losses, label, switches
from cards.anki.importing.tidying import plain_text, without_invisible
from cards.errors import CardsError
from cards.model import Kind

_OWN_TYPES = {(kind.name, kind.fields) for kind in (notetypes.BASIC, notetypes.CLOZE)}


@dataclass(frozen=True, slots=True)
class Draft:
    deck: str
    kind: Kind
    question: str
    answer: str
    tags: list[str]
    trail: tuple[str, ...]
    """In a deck that gradeck built: the headings that the card stood under."""
    unshown: tuple[tuple[str, str], ...] = ()
    """The names and text of the note's fields that none of its cards shows."""


class Drafter:
    def __init__(self, link: Link, losses: Losses) -> None:
        self._link, self._losses = link, losses
        self._room = limits.TEXT_CHARACTERS

    def drafts(self, note: Note) -> list[Draft]:
        kind = note.type
        if kind is None or not (note.cards and kind.templates):
            self._losses.add(Loss.BROKEN, label(note))
            return []
        if kind.is_cloze and any("::image-occlusion:" in value for value in note.values):
            self._losses.add(Loss.OCCLUSION, note.cards[0].deck)
            return []
        fields = dict(zip(kind.fields, note.values, strict=False))
        trail: tuple[str, ...] = ()
        if (kind.name, kind.fields) in _OWN_TYPES:
            trail = self._trail(fields.get("Trail", ""))
            fields |= dict.fromkeys(("Trail", "Source", "Id"), "")
        else:
            count_type_losses(kind, self._losses)
        count_losses(note, kind, self._losses)

        form: Kind = "cloze" if kind.is_cloze else "basic"
        found, shown = [], set(switches(kind))
        for card, sides in self._sides(note, kind, fields):
            question = self._markdown(without_invisible(sides.question), gaps=kind.is_cloze)
            if not question:
                self._losses.add(Loss.EMPTY, label(note))
                continue
            answer = self._markdown(sides.answer).removeprefix("<hr>").lstrip("\n")
            found.append(Draft(card.deck, form, question, answer, note.tags, trail))
            shown |= sides.fields
        rest = {name: value for name, value in fields.items() if name not in shown}
        return self._with_unshown(_merge_reversed(found), rest)

    def _sides(
        self, note: Note, kind: NoteType, fields: dict[str, str]
    ) -> Iterator[tuple[Card, templates.Sides]]:
        # All the gaps of a cloze note share one template, and become one note again.
        for card in note.cards[:1] if kind.is_cloze else note.cards:
            ordinal = 0 if kind.is_cloze else card.ordinal
            if not 0 <= ordinal < len(kind.templates):
                self._losses.add(Loss.EMPTY, label(note))
                continue
            template = kind.templates[ordinal]
            values = _special_fields(note, card, kind.name, template.name) | fields
            yield card, templates.render(template.front, template.back, values)

    def _trail(self, html: str) -> tuple[str, ...]:
        crumbs = (self._markdown(crumb).replace("\n", " ") for crumb in html.split(" › ", 5))
        return tuple(filter(None, crumbs))

    def _markdown(self, html: str, gaps: bool = False) -> str:
        self._room -= len(html)
        if self._room < 0:
            raise CardsError(
                f"The cards come to more than {limits.TEXT_CHARACTERS:,} characters. "
                "Export the decks one by one."
            )
        return to_markdown(html.strip(), self._link, gaps)

    def _with_unshown(self, drafts: list[Draft], fields: dict[str, str]) -> list[Draft]:
        unshown = tuple((name, text) for name in fields if (text := plain_text(fields[name])))
        if not (drafts and unshown):
            return drafts
        for name, _ in unshown:
            self._losses.add_once(Loss.HIDDEN_FIELD, name)
        return [replace(drafts[0], unshown=unshown), *drafts[1:]]


def _special_fields(note: Note, card: Card, kind: str, template: str) -> dict[str, str]:
    subdeck = card.deck.rpartition("::")[2]
    values = (" ".join(note.tags), card.deck, subdeck, kind, template)
    return dict(zip(("Tags", "Deck", "Subdeck", "Type", "Card"), map(escape, values), strict=True))


def _merge_reversed(drafts: list[Draft]) -> list[Draft]:
    merged: dict[tuple[str, str, str], Draft] = {}
    for draft in drafts:
        if (mirror := (draft.deck, draft.answer, draft.question)) in merged:
            merged[mirror] = replace(merged[mirror], kind="reversed")
        else:
            merged[draft.deck, draft.question, draft.answer] = draft
    return list(merged.values())
