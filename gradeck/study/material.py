"""The cards that are being studied, and the note files that they are read from."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from cards.anki.notetypes import ordinals
from cards.build import Build
from cards.model import Card, Faces, Report
from cards.render.faces import cards_of, place_names
from cards.text import plain
from cards.vault.contents import Vault
from gradeck.notes import chosen_notes, warn_of

MEDIA_PREFIX = "media/"


def card_key(guid: str, ordinal: int) -> str:
    """Names what has a schedule of its own: one direction of a card, or one of its gaps."""
    return f"{guid} {ordinal}"


def is_within(deck: str, outer: str) -> bool:
    """Whether it is that deck or one below it. All decks are within ""."""
    return not outer or deck == outer or deck.startswith(f"{outer}::")


class Material:
    """Every card by its key. `mistakes` pairs each card for a mistake with when that was made."""

    def __init__(self, cards: Sequence[Card], mistakes: Sequence[tuple[Card, float]] = ()) -> None:
        unique = {card.guid: card for card in (*cards, *(card for card, _ in mistakes))}.values()
        self.cards: dict[str, Card] = {}
        self.siblings: dict[str, list[str]] = {}
        """All directions or gaps of a card that has several, by the key of each."""
        for card in unique:
            keys = [card_key(card.guid, ordinal) for ordinal in ordinals(card)]
            for key in keys:
                self.cards[key] = card
                if len(keys) > 1:
                    self.siblings[key] = keys
        self.decks = {key: card.deck for key, card in self.cards.items()}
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
        [faces] = cards_of(self.cards[key], MEDIA_PREFIX, only=int(key.rpartition(" ")[2]))
        return faces

    @cached_property
    def places(self) -> dict[Path | None, str]:
        return place_names({card.path for card in self.cards.values()})


class LiveNotes:
    """The notes that `study` was started on, read again once they have been edited."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._paths: Sequence[Path] = args.notes
        self._reported: set[Report] = set()
        self._stamps = set(self._file_stamps())
        self.cards: Sequence[Card] = ()
        self.deleted: dict[str, str] = {}
        """The last known deck of each card that has left these notes, by guid."""
        # A course without cards still has mistakes and drills.
        self._take(chosen_notes(args, may_be_empty=not self._paths))

    def reread(self) -> bool:
        """Whether there was an edit. If the notes cannot be read, the cards stay as they were."""
        stamps = set(self._file_stamps())
        if stamps == self._stamps:
            return False
        before = self.cards
        if left := [path for path in self._paths if path.exists()]:
            args = argparse.Namespace(**{**vars(self._args), "notes": left})
            build = chosen_notes(args, may_be_empty=True, remember=False)
            if build.notes:  # with none, an editor may be half-way through saving
                build.history.save(packaged=False)
            self._take(build)
        else:
            self.cards = ()
        present = {card.guid for card in self.cards}
        self.deleted |= {card.guid: card.deck for card in before if card.guid not in present}
        self._stamps = stamps
        return True

    def _take(self, build: Build) -> None:
        warn_of([report for report in build.reports if report not in self._reported])
        self.cards, self._reported = build.notes, set(build.reports)
        if removed := build.history.removed():
            paths = self._paths
            inside = tuple(plain(path.resolve().as_posix()).rstrip("/") + "/" for path in paths)
            by_file = {card.path: card.deck for card in self.cards}
            decks = {path.parent: deck for path, deck in by_file.items() if path}
            self.deleted = {
                entry.guid: entry.deck or decks.get(Path(entry.file).parent, "")
                for entry in removed
                if not paths or f"{entry.file}/".startswith(inside)
            } | self.deleted

    def _file_stamps(self) -> Iterator[tuple[str, int, int]]:
        for path in self._paths:
            inside = [os.path.join(path, name) for name in Vault(path).walk()]
            for file in inside or [str(path)]:
                with suppress(OSError):
                    stat = os.stat(file)
                    yield file, stat.st_size, stat.st_mtime_ns
