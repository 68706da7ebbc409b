"""The cards that are being studied, and the note files that they are read from."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from cards.anki.notetypes import ordinals
from cards.model import Card, Faces, Report
from cards.render.faces import cards_of
from cards.vault.contents import Vault
from gradeck import terminal
from gradeck.notes import load_notes

MEDIA_PREFIX = "media/"
# One direction or gap of a card gives away the others, so new ones come this many cards apart.
SIBLING_GAP = 7


def card_key(guid: str, ordinal: int) -> str:
    """Names what has a schedule of its own: one direction of a card, or one of its gaps."""
    return f"{guid} {ordinal}"


class Material:
    """Every card by its key. `mistakes` pairs each card for a mistake with when that was made."""

    def __init__(self, cards: Sequence[Card], mistakes: Sequence[tuple[Card, float]] = ()) -> None:
        unique = {card.guid: card for card in (*cards, *(card for card, _ in mistakes))}.values()
        placed = [
            (position + sibling * SIBLING_GAP, card, ordinal)
            for position, card in enumerate(unique)
            for sibling, ordinal in enumerate(ordinals(card))
        ]
        placed.sort(key=lambda entry: entry[0])
        self._cards = {card_key(card.guid, ordinal): (card, ordinal) for _, card, ordinal in placed}
        self.decks = {key: card.deck for key, (card, _) in self._cards.items()}
        """Each card's deck, in the order in which new cards come."""
        self.urgent = {
            card_key(card.guid, ordinal): made_at
            for card, made_at in mistakes
            for ordinal in ordinals(card)
        }
        """The cards for mistakes, newest first, with the time of the mistake."""
        self.media = {media.name: media.path for card in unique for media in card.media}
        paths = {tuple(deck.split("::")) for deck in set(self.decks.values())}
        tree = {path[: depth + 1] for path in paths for depth in range(len(path))}
        self.deck_names = ["::".join(path) for path in sorted(tree)]
        """Every deck and those above it, each before its subdecks."""

    def faces(self, key: str) -> Faces:
        card, ordinal = self._cards[key]
        return next(faces for faces in cards_of(card, MEDIA_PREFIX) if faces.ordinal == ordinal)


class LiveNotes:
    """The notes that `study` was started on, read again once they have been edited."""

    def __init__(self, paths: Sequence[Path], tag: str | None, course: Path | None) -> None:
        self._paths, self._tag, self._course = paths, tag, course
        self._reported: set[Report] = set()
        self._stamps = set(self._file_stamps())
        self.cards = self._load()

    def reread(self) -> bool:
        """Whether there was an edit. If the notes cannot be read, the cards stay as they were."""
        stamps = set(self._file_stamps())
        if stamps == self._stamps:
            return False
        self.cards = self._load()
        self._stamps = stamps
        return True

    def _load(self) -> Sequence[Card]:
        # A course without cards still has mistakes and drills.
        build = load_notes(self._paths, self._tag, self._course, may_be_empty=not self._paths)
        for report in build.reports:
            if report not in self._reported:
                terminal.warn(str(report))
        self._reported = set(build.reports)
        return build.notes

    def _file_stamps(self) -> Iterator[tuple[str, int, int]]:
        for path in self._paths:
            inside = [os.path.join(path, name) for name in Vault(path).walk()]
            for file in inside or [str(path)]:
                with suppress(OSError):
                    stat = os.stat(file)
                    yield file, stat.st_size, stat.st_mtime_ns
