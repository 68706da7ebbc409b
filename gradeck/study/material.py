"""The cards that are being studied: those of some notes, and those for mistakes."""

from collections.abc import Sequence

from cards.anki.notetypes import ordinals
from cards.model import Card, Note
from cards.render.faces import cards_of

MEDIA_PREFIX = "/media/"
# One side of a note gives away the other, so new siblings come this many notes apart.
SIBLING_GAP = 7


def card_key(guid: str, ordinal: int) -> str:
    return f"{guid} {ordinal}"


class Material:
    def __init__(self, notes: Sequence[Note], mistakes: Sequence[tuple[Note, float]] = ()) -> None:
        unique = {note.guid: note for note in (*notes, *(note for note, _ in mistakes))}.values()
        placed = [
            (position + sibling * SIBLING_GAP, note, ordinal)
            for position, note in enumerate(unique)
            for sibling, ordinal in enumerate(ordinals(note))
        ]
        placed.sort(key=lambda entry: entry[0])
        self._cards = {card_key(note.guid, ordinal): (note, ordinal) for _, note, ordinal in placed}
        self.decks = {key: note.deck for key, (note, _) in self._cards.items()}
        """Each card's deck, in the order in which new cards come."""
        self.urgent = {
            card_key(note.guid, ordinal): made_at
            for note, made_at in mistakes
            for ordinal in ordinals(note)
        }
        self.media = {media.name: media.path for note in unique for media in note.media}
        paths = {tuple(deck.split("::")) for deck in set(self.decks.values())}
        tree = {path[: depth + 1] for path in paths for depth in range(len(path))}
        self.deck_names = ["::".join(path) for path in sorted(tree)]
        """Every deck and those above it, each before its subdecks."""

    def card(self, key: str) -> Card:
        note, ordinal = self._cards[key]
        return next(card for card in cards_of(note, MEDIA_PREFIX) if card.ordinal == ordinal)
