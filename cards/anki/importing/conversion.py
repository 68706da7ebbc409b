"""Which cards to write for an Anki note, with their sides as Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape

from cards.anki import notetypes
from cards.anki.importing import limits, templates
from cards.anki.importing.collection import Card, Note, NoteType
from cards.anki.importing.losses import Loss, Losses, count_losses, label, losses_of_type
from cards.anki.importing.markdown import Link, to_markdown
from cards.anki.importing.tidying import plain_text, with_portable_embeds, without_invisible
from cards.anki.origins import GUID_BYTES, OWN_ID, Origin
from cards.errors import CardsError
from cards.model import Kind

_OWN_FIELDS = (notetypes.BASIC.fields, notetypes.CLOZE.fields)
_MEDIA_LINK = re.compile(r"!\[[^\[\]]*\]\(media/[^()]*\)")


@dataclass(frozen=True, slots=True)
class ImportedCard:
    deck: str
    kind: Kind
    question: str
    answer: str
    tags: list[str]
    trail: tuple[str, ...]
    """In a deck that gradeck built: the headings that the card stood under."""
    sources: tuple[Card, ...]
    """The Anki cards that it stands for: one, a forward and a reverse one, or one for each gap."""
    origin: Origin | None = None
    hidden_fields: tuple[tuple[str, str], ...] = ()
    """The names and text of the note's fields that none of its cards shows."""


class Converter:
    def __init__(self, link: Link, losses: Losses) -> None:
        self._link, self._losses = link, losses
        self._characters_left = limits.TEXT_CHARACTERS
        self._own_ids: set[str] = set()

    def cards(self, note: Note) -> list[ImportedCard]:
        kind = note.type
        if kind is None or not (note.cards and kind.templates):
            self._losses.add(Loss.BROKEN, label(note))
            return []
        if kind.is_cloze and any("::image-occlusion:" in value for value in note.values):
            self._losses.add(Loss.OCCLUSION, note.cards[0].deck)
            return []
        note = replace(note, values=list(map(with_portable_embeds, note.values)))
        fields = dict(zip(kind.fields, note.values, strict=False))
        trail: tuple[str, ...] = ()
        own_id, unshown = "", {}
        if kind.fields in _OWN_FIELDS:
            own_id = fields.get("Id", "")
            if fields.get("Reverse"):  # it must stay one card, so its two sides must be mirrors
                unshown, fields["Extra"] = {"Extra": fields["Extra"]}, ""
                note = replace(
                    note, cards=[replace(c, deck=note.cards[0].deck) for c in note.cards]
                )
            trail = self._trail(fields.get("Trail", ""))
            fields |= dict.fromkeys(("Trail", "Source", "Id"), "")
        else:
            for loss, name in losses_of_type(kind):
                self._losses.add_once(loss, name)
        count_losses(note, kind, self._losses)

        form: Kind = "cloze" if kind.is_cloze else "basic"
        found, shown = [], set(templates.switches(kind))
        for card, sides in self._sides(note, kind, fields):
            question = self._markdown(without_invisible(sides.question), gaps=kind.is_cloze)
            if not question:
                self._losses.add(Loss.EMPTY, label(note))
                continue
            answer = self._markdown(sides.answer).removeprefix("<hr>").lstrip("\n")
            sources = tuple(note.cards) if kind.is_cloze else (card,)
            found.append(ImportedCard(card.deck, form, question, answer, note.tags, trail, sources))
            shown |= sides.fields
        rest = {name: value for name, value in fields.items() if name not in shown}
        found = list(self._with_origins(_merge_reversed(found), note, own_id))
        return self._with_hidden_fields(found, rest | unshown)

    def _with_origins(
        self, cards: list[ImportedCard], note: Note, own_id: str
    ) -> Iterator[ImportedCard]:
        """Only the first card can be the Anki note, and only one Anki note can have an own id."""
        if not OWN_ID.fullmatch(own_id) or own_id in self._own_ids:
            own_id = ""
        self._own_ids.add(own_id)
        guid = note.guid if note.guid != own_id and len(note.guid.encode()) <= GUID_BYTES else ""
        for card in cards:
            is_cloze = card.kind == "cloze" and notetypes.GAP_OPENER.search(card.question)
            if card.kind == "cloze" and not is_cloze:
                card = replace(card, kind="basic", sources=card.sources[:1])
            templates = () if is_cloze else tuple(source.ordinal for source in card.sources)
            yield replace(card, origin=Origin(0 if own_id else note.id, own_id, templates, guid))
            own_id = guid = ""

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
        self._characters_left -= len(html)
        if self._characters_left < 0:
            raise CardsError(
                f"The cards come to more than {limits.TEXT_CHARACTERS:,} characters. "
                "Export the decks one by one."
            )
        return to_markdown(html.strip(), self._link, gaps)

    def _summary(self, html: str) -> str:
        """A field's text and its media, which is copied so that it is not lost."""
        has_media = "src=" in html or "[sound:" in html
        media = _MEDIA_LINK.findall(self._markdown(html)) if has_media else []
        return " ".join([plain_text(html), *media]).strip()

    def _with_hidden_fields(
        self, cards: list[ImportedCard], fields: dict[str, str]
    ) -> list[ImportedCard]:
        hidden_fields = tuple(
            (name, text) for name in fields if (text := self._summary(fields[name]))
        )
        if not (cards and hidden_fields):
            return cards
        for name, _ in hidden_fields:
            self._losses.add_once(Loss.HIDDEN_FIELD, name)
        return [replace(cards[0], hidden_fields=hidden_fields), *cards[1:]]


def _special_fields(note: Note, card: Card, kind: str, template: str) -> dict[str, str]:
    subdeck = card.deck.rpartition("::")[2]
    values = (" ".join(note.tags), card.deck, subdeck, kind, template)
    return dict(zip(("Tags", "Deck", "Subdeck", "Type", "Card"), map(escape, values), strict=True))


def _merge_reversed(cards: list[ImportedCard]) -> list[ImportedCard]:
    merged: dict[tuple[str, str, str], ImportedCard] = {}
    for card in cards:
        mirror = card.deck, card.answer, card.question
        if not (forward := merged.get(mirror)):
            merged.setdefault((card.deck, card.question, card.answer), card)
        elif forward.kind != "reversed":
            sources = forward.sources + card.sources
            merged[mirror] = replace(forward, kind="reversed", sources=sources)
    return list(merged.values())
