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
# One side of a note gives away the other, so new siblings come this many notes apart.
SIBLING_GAP = 7


def card_key(guid: str, ordinal: int) -> str:
    """What the database calls a card. The ordinal tells the directions or gaps of one apart."""
    return f"{guid} {ordinal}"


class Material:
    """Every card by its key. `mistakes` pairs each note for a mistake with when that was made."""

    def __init__(self, notes: Sequence[Card], mistakes: Sequence[tuple[Card, float]] = ()) -> None:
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
        """The cards for mistakes, newest first, with the time of the mistake."""
        self.media = {media.name: media.path for note in unique for media in note.media}
        paths = {tuple(deck.split("::")) for deck in set(self.decks.values())}
        tree = {path[: depth + 1] for path in paths for depth in range(len(path))}
        self.deck_names = ["::".join(path) for path in sorted(tree)]
        """Every deck and those above it, each before its subdecks."""

    def card(self, key: str) -> Faces:
        note, ordinal = self._cards[key]
        return next(card for card in cards_of(note, MEDIA_PREFIX) if card.ordinal == ordinal)


class LiveNotes:
    """The notes that `study` was started on, read again once they have been edited."""

    def __init__(self, paths: Sequence[Path], tag: str | None, course: Path | None) -> None:
        self._paths, self._tag, self._course = paths, tag, course
        self._reported: set[Report] = set()
        self._stamps = set(self._file_stamps())
        self.notes = self._load()

    def reread(self) -> bool:
        """Whether there was an edit. If the notes cannot be read, the cards stay as they were."""
        stamps = set(self._file_stamps())
        if stamps == self._stamps:
            return False
        self.notes = self._load()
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
