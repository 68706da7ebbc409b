"""Which card comes next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from fsrs import Rating

from gradeck.study.database import Database, Review
from gradeck.study.schedule import CARDS, day_start

Kind = Literal["mistake", "learning", "review", "new"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Turn:
    card: str | None
    kind: Kind | None
    counts: dict[Kind, int]
    """How many cards of each kind are left today."""


class Queue:
    """Keeps each card's latest review in memory, as reading them all is too slow for each turn."""

    def __init__(self, database: Database, new_per_day: int) -> None:
        self.database = database
        self.new_per_day = new_per_day
        self.latest: dict[str, Review] = {}
        self.suspended: set[str] = set()
        self._read_at: tuple[int, float] | None = None
        self.set_cards({}, {})

    def set_cards(self, decks: Mapping[str, str], urgent: Mapping[str, float]) -> None:
        """Takes each card's deck, in the order for new cards, and the times of their mistakes.

        A card comes first, in the order of `urgent`, until it is answered after its mistake.
        """
        self._decks, self._urgent = decks, urgent

    def refresh(self, now: float) -> None:
        """Reads the database again on a new day, or when another process has written to it."""
        stamp = self.database.outside_changes(), day_start(now)
        if stamp != self._read_at:
            self.latest, self.suspended = self.database.all_latest(now), self.database.suspended()
            self._read_at = stamp

    def cards_in(self, deck: str) -> list[str]:
        """With its subdecks. The deck "" holds every card."""
        if not deck:
            return list(self._decks)
        below = f"{deck}::"
        return [card for card, its in self._decks.items() if its.startswith(below) or its == deck]

    def next(self, deck: str, now: float, preferred: str | None = None) -> Turn:
        """`preferred` goes first if it is due at all."""
        self.refresh(now)
        cards = self.cards_in(deck)
        due = self._due_today(cards, now)
        started = self.database.started_between(day_start(now), day_start(now, 1))
        allowance = self.new_per_day - len(set(started).intersection(cards))
        counts = {kind: len(ranks) for kind, ranks in due.items()}
        counts["new"] = max(0, min(counts["new"], allowance))
        for kind in KINDS:
            if preferred in due[kind]:
                return Turn(preferred, kind, counts)
        # A learning card waits for its step to end, unless nothing else is left.
        step_over = any(moment <= now for moment in due["learning"].values())
        for kind in KINDS if step_over else sorted(KINDS, key=lambda kind: kind == "learning"):
            if counts[kind]:
                return Turn(min(due[kind], key=due[kind].__getitem__), kind, counts)
        return Turn(None, None, counts)

    def answer(
        self, card: str, version: int, rating: Rating, now: float, seconds: float
    ) -> Review | None:
        if review := self.database.answer(CARDS, card, version, rating, now, seconds):
            self.latest[card] = review
        return review

    def undo(self, card: str, version: int, now: float) -> bool:
        if not self.database.undo(card, version):
            return False
        self.latest.pop(card, None)
        if earlier := self.database.latest(card, now):
            self.latest[card] = earlier
        return True

    def set_suspended(self, card: str, suspended: bool) -> None:
        self.database.set_suspended(card, suspended)
        (self.suspended.add if suspended else self.suspended.discard)(card)

    def _due_today(self, cards: list[str], now: float) -> dict[Kind, dict[str, float]]:
        """The cards of each kind, with a rank. The lowest comes first."""
        due: dict[Kind, dict[str, float]] = {kind: {} for kind in KINDS}
        tomorrow = day_start(now, 1)
        mistakes = {
            card: place
            for place, (card, made_at) in enumerate(self._urgent.items())
            if card not in self.latest or self.latest[card].schedule.reviewed_at < made_at
        }
        for card in cards:
            if card in self.suspended:
                continue
            if card in mistakes:
                due["mistake"][card] = mistakes[card]
            elif (last := self.latest.get(card)) is None:
                due["new"][card] = 0
            elif last.schedule.step is not None:
                due["learning"][card] = last.schedule.due
            elif last.schedule.due < tomorrow:
                due["review"][card] = last.schedule.due
        return due
