"""Which card comes next. Today's cards are sorted once, and each answer moves only its own card."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from fsrs import Rating, State

from gradeck.study.database import Database, Review
from gradeck.study.days import day_of, day_start
from gradeck.study.schedule import CARDS

Kind = Literal["mistake", "learning", "review", "new"]
LEARN_AHEAD_SECONDS = 20 * 60


@dataclass(frozen=True)
class Turn:
    card: str | None
    kind: Kind | None
    counts: dict[Kind, int]
    """How many cards of each kind are left today."""


@dataclass
class _Piles:
    """Dictionaries serve as ordered sets."""

    day: date
    deck: str
    ends_at: float
    cards: dict[Kind, dict[str, None]] = field(
        default_factory=lambda: {"mistake": {}, "learning": {}, "review": {}, "new": {}}
    )
    started: int = 0
    """New cards first seen today."""


def in_deck(deck: str, chosen: str) -> bool:
    return not chosen or deck == chosen or deck.startswith(f"{chosen}::")


class Queue:
    def __init__(self, database: Database, new_per_day: int) -> None:
        self.database = database
        self.new_per_day = new_per_day
        self.latest: dict[str, Review] = {}
        self.suspended: set[str] = set()
        self._decks: Mapping[str, str] = {}
        self._urgent: Mapping[str, float] = {}
        self._piles: _Piles | None = None
        self._outside_changes: int | None = None

    def set_cards(self, decks: Mapping[str, str], urgent: Mapping[str, float]) -> None:
        """Takes each card's deck, in the order for new cards, and the times of their mistakes.

        A card comes first, in the order of `urgent`, until it is answered after its mistake.
        """
        self._decks, self._urgent, self._piles = decks, urgent, None

    def refresh(self) -> None:
        """Catches up with other processes, such as a second `study`."""
        changes = self.database.outside_changes()
        if changes != self._outside_changes:
            self.latest, self.suspended = self.database.all_latest(), self.database.suspended()
            self._outside_changes, self._piles = changes, None

    def next(self, deck: str, now: float, preferred: str | None = None) -> Turn:
        self.refresh()
        piles = self._piles
        if piles is None or (piles.day, piles.deck) != (day_of(now), deck):
            piles = self._piles = self._deal(deck, now)
        counts = {kind: len(pile) for kind, pile in piles.cards.items()}
        counts["new"] = max(0, min(counts["new"], self.new_per_day - piles.started))
        for kind, pile in piles.cards.items():
            if preferred in pile:
                return Turn(preferred, kind, counts)
        learning = min(piles.cards["learning"], key=self._due, default=None)
        wait = self._due(learning) - now if learning else float("inf")
        if counts["mistake"] or wait > 0:
            for kind in ("mistake", "review", "new"):
                if counts[kind]:
                    return Turn(next(iter(piles.cards[kind])), kind, counts)
        if wait <= LEARN_AHEAD_SECONDS:
            return Turn(learning, "learning", counts)
        return Turn(None, None, counts)

    def answer(
        self, card: str, version: int, rating: Rating, now: float, seconds: float
    ) -> Review | None:
        review = self.database.answer(CARDS, card, version, rating, now, seconds)
        if review:
            self.latest[card] = review
            if self._piles and in_deck(self._decks[card], self._piles.deck):
                self._piles.started += review.state_before is None
                self._move(card, self._piles)
        return review

    def undo(self, card: str, version: int) -> bool:
        if not self.database.undo(card, version):
            return False
        self.latest.pop(card, None)
        if earlier := self.database.latest(card):
            self.latest[card] = earlier
        self._piles = None
        return True

    def set_suspended(self, card: str, suspended: bool) -> None:
        self.database.set_suspended(card, suspended)
        (self.suspended.add if suspended else self.suspended.discard)(card)
        if suspended and self._piles:
            self._move(card, self._piles)
        else:
            self._piles = None

    def _deal(self, deck: str, now: float) -> _Piles:
        piles = _Piles(day_of(now), deck, day_start(now, 1))
        chosen = {card: None for card, its in self._decks.items() if in_deck(its, deck)}
        for card in {**{card: None for card in self._urgent if card in chosen}, **chosen}:
            if kind := self._kind(card, piles.ends_at):
                piles.cards[kind][card] = None
        piles.cards["review"] = dict.fromkeys(sorted(piles.cards["review"], key=self._due))
        today = self.database.since(day_start(now))
        piles.started = sum(before is None and card in chosen for card, _, _, before in today)
        return piles

    def _move(self, card: str, piles: _Piles) -> None:
        for pile in piles.cards.values():
            pile.pop(card, None)
        if kind := self._kind(card, piles.ends_at):
            piles.cards[kind][card] = None

    def _kind(self, card: str, day_ends_at: float) -> Kind | None:
        if card in self.suspended:
            return None
        last = self.latest.get(card)
        if card in self._urgent and (not last or last.schedule.reviewed_at < self._urgent[card]):
            return "mistake"
        if last is None:
            return "new"
        if last.schedule.state != State.Review:
            return "learning"
        return "review" if last.schedule.due < day_ends_at else None

    def _due(self, card: str) -> float:
        return self.latest[card].schedule.due
