"""Which card comes next. Cards are dealt to piles once a day, and an answer moves only its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from fsrs import Rating, State

from gradeck.study.database import Database, Review
from gradeck.study.schedule import CARDS, day_start

Kind = Literal["mistake", "learning", "review", "new"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_Place = tuple[float, int, str, str]
"""A rank such as the due time, the position in the notes, the card and its deck."""


@dataclass(frozen=True)
class Turn:
    card: str | None
    kind: Kind | None
    counts: dict[Kind, int]
    """How many cards of each kind are left today."""


def in_deck(deck: str, chosen: str) -> bool:
    return not chosen or deck == chosen or deck.startswith(f"{chosen}::")


class Queue:
    def __init__(self, database: Database, new_per_day: int) -> None:
        self.database = database
        self.new_per_day = new_per_day
        self.latest: dict[str, Review] = {}
        self.suspended: set[str] = set()
        self._outside_changes: int | None = None
        self._piles: dict[Kind, dict[str, _Place]] = {}
        self.set_cards({}, {})

    def set_cards(self, decks: Mapping[str, str], urgent: Mapping[str, float]) -> None:
        """Takes each card's deck, in the order for new cards, and the times of their mistakes.

        A card comes first, in the order of `urgent`, until it is answered after its mistake.
        """
        self._decks, self._deck_names, self._urgent = decks, set(decks.values()), urgent
        self._positions = {card: place for place, card in enumerate(decks)}
        self._urgency = {card: place for place, card in enumerate(urgent)}
        self._day_ends_at = 0.0

    def refresh(self, now: float) -> None:
        """Catches up with the clock, and with other processes such as a second `study`."""
        changes, day_ends_at = self.database.outside_changes(), day_start(now, 1)
        if changes != self._outside_changes:
            self.latest, self.suspended = self.database.all_latest(), self.database.suspended()
        elif day_ends_at == self._day_ends_at:
            return
        self._outside_changes, self._day_ends_at = changes, day_ends_at
        self._piles = {kind: {} for kind in KINDS}
        for card in self._decks:
            self._deal(card)

    def next(self, deck: str, now: float, preferred: str | None = None) -> Turn:
        self.refresh(now)
        chosen = {name for name in self._deck_names if in_deck(name, deck)}
        left = {
            kind: [place for place in pile.values() if place[3] in chosen]
            for kind, pile in self._piles.items()
        }
        started = self.database.started_since(day_start(now))
        allowance = self.new_per_day - sum(self._decks.get(card) in chosen for card in started)
        counts = {kind: len(places) for kind, places in left.items()}
        counts["new"] = max(0, min(counts["new"], allowance))
        for kind, pile in self._piles.items():
            if preferred in pile and self._decks[preferred] in chosen:
                return Turn(preferred, kind, counts)
        # A learning card waits for its step to end, unless nothing else is left.
        ripe = any(place[0] <= now for place in left["learning"])
        order = KINDS if ripe else sorted(KINDS, key=lambda kind: kind == "learning")
        first = next((kind for kind in order if counts[kind]), None)
        return Turn(first and min(left[first])[2], first, counts)

    def answer(
        self, card: str, version: int, rating: Rating, now: float, seconds: float
    ) -> Review | None:
        if review := self.database.answer(CARDS, card, version, rating, now, seconds):
            self.latest[card] = review
            self._move(card)
        return review

    def undo(self, card: str, version: int) -> bool:
        if not self.database.undo(card, version):
            return False
        self.latest.pop(card, None)
        if earlier := self.database.latest(card):
            self.latest[card] = earlier
        self._move(card)
        return True

    def set_suspended(self, card: str, suspended: bool) -> None:
        self.database.set_suspended(card, suspended)
        (self.suspended.add if suspended else self.suspended.discard)(card)
        self._move(card)

    def _move(self, card: str) -> None:
        for pile in self._piles.values():
            pile.pop(card, None)
        if card in self._decks:
            self._deal(card)

    def _deal(self, card: str) -> None:
        if card in self.suspended:
            return
        last = self.latest.get(card)
        kind: Kind
        if card in self._urgent and (not last or last.schedule.reviewed_at < self._urgent[card]):
            kind, rank = "mistake", float(self._urgency[card])
        elif last is None:
            kind, rank = "new", 0.0
        elif last.schedule.state != State.Review:
            kind, rank = "learning", last.schedule.due
        elif last.schedule.due < self._day_ends_at:
            kind, rank = "review", last.schedule.due
        else:
            return
        self._piles[kind][card] = (rank, self._positions[card], card, self._decks[card])
