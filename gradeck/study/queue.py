"""Which card comes next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from fsrs import Rating

from gradeck.study.database import Database, Review
from gradeck.study.material import is_within
from gradeck.study.schedule import card_scheduler, day_start

Kind = Literal["mistake", "learning", "review", "new"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Turn:
    card: str | None
    kind: Kind | None
    counts: dict[Kind, int]
    """How many cards of each kind are left today."""


class Queue:
    """Keeps the latest reviews and today's cards in memory, so that a turn need not read all."""

    def __init__(self, database: Database, new_per_day: int) -> None:
        self.database = database
        self.new_per_day = new_per_day
        self.latest: dict[str, Review] = {}
        self.suspended: set[str] = set()
        self._read_at: tuple[int, float] | None = None
        self._today = self._tomorrow = 0.0
        self._forgotten: dict[str, int] | None = None
        self._due: dict[Kind, dict[str, float]] = {}
        """Today's cards of each kind, each with a rank. The lowest comes first."""
        self.set_cards({}, {})

    def set_cards(
        self,
        decks: Mapping[str, str],
        urgent: Mapping[str, float],
        siblings: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """As a `Material` has them. An urgent card is first until answered after its mistake."""
        self._decks, self._siblings = decks, siblings or {}
        self._urgent = {card: (place, at) for place, (card, at) in enumerate(urgent.items())}
        self._deck: str | None = None
        self._places: dict[str, int] = {}
        """The cards of `_deck`, for which `_due` was worked out."""

    def read_again(self) -> None:
        """Makes the next `refresh` read the database, after a write that went past the queue."""
        self._read_at = None

    def refresh(self, now: float) -> None:
        """Reads the database again on a new day, or when another process has written to it."""
        stamp = self.database.outside_changes(), day_start(now)
        if stamp != self._read_at:
            self.latest, self.suspended = self.database.all_latest(now), self.database.suspended()
            self.scheduler = card_scheduler(self.database.retention())
            self._today, self._tomorrow = day_start(now), day_start(now, 1)
            self._read_at, self._deck, self._places = stamp, None, {}
            self._forgotten = None

    def cards_in(self, deck: str) -> list[str]:
        """With its subdecks. The deck "" holds every card."""
        inside = {name for name in set(self._decks.values()) if is_within(name, deck)}
        return [card for card, its in self._decks.items() if its in inside]

    def next(self, deck: str, now: float, preferred: str | None = None) -> Turn:
        """`preferred` goes first if it is due at all."""
        self.refresh(now)
        if deck != self._deck:
            self._choose(deck)
        due = self._due
        started = self.database.started_between(self._today, self._tomorrow)
        allowance = self.new_per_day - len(self._places.keys() & started)
        counts = {kind: len(ranks) for kind, ranks in due.items()}
        counts["new"] = max(0, min(counts["new"], allowance))
        for kind in KINDS:
            if preferred in due[kind]:
                return Turn(preferred, kind, counts)
        # A learning card waits for its step to end, unless nothing else is left.
        step_over = any(moment <= now for moment in due["learning"].values())
        for kind in KINDS if step_over else sorted(KINDS, key=lambda kind: kind == "learning"):
            if counts[kind]:
                return Turn(min(zip(due[kind].values(), due[kind], strict=True))[1], kind, counts)
        return Turn(None, None, counts)

    def waiting_for_siblings(self) -> set[str]:
        """The cards of the last turn's deck that would be offered today but for a sibling."""
        return {
            card
            for card in self._siblings.keys() & self._places.keys()
            if (standing := self._standing(card)) and card not in self._due[standing[0]]
        }

    def answer(
        self, card: str, version: int, rating: Rating, now: float, seconds: float
    ) -> Review | None:
        if review := self.database.answer(self.scheduler, card, version, rating, now, seconds):
            self.latest[card], self._forgotten = review, None
            self._update(card)
        return review

    def undo(self, card: str, version: int, now: float) -> bool:
        if not self.database.undo(card, version):
            return False
        self.latest.pop(card, None)
        self._forgotten = None
        if earlier := self.database.latest(card, now):
            self.latest[card] = earlier
        self._update(card)
        return True

    def set_suspended(self, card: str, suspended: bool) -> None:
        self.database.set_suspended(card, suspended)
        (self.suspended.add if suspended else self.suspended.discard)(card)
        self._update(card)

    def times_forgotten(self) -> dict[str, int]:
        if self._forgotten is None:
            self._forgotten = self.database.times_forgotten()
        return self._forgotten

    def set_retention(self, retention: float) -> None:
        self.database.set_retention(retention)
        self.scheduler = card_scheduler(retention)

    def _choose(self, deck: str) -> None:
        self._deck, self._due = deck, {kind: {} for kind in KINDS}
        self._places = {card: place for place, card in enumerate(self.cards_in(deck))}
        for card in self._places:
            if family := self._siblings.get(card):
                if card == family[0]:
                    self._update(card)
            elif standing := self._standing(card):
                self._due[standing[0]][card] = standing[1]

    def _update(self, card: str) -> None:
        """Siblings give each other away, so only one is started each day: the most pressing."""
        if card not in self._places:
            return
        family = self._siblings.get(card, [card])
        for ranks in self._due.values():
            for member in family:
                ranks.pop(member, None)
        due = {member: standing for member in family if (standing := self._standing(member))}
        pressing = sorted(due, key=lambda member: (KINDS.index(due[member][0]), due[member][1]))
        answered = [
            member
            for member in family
            if member in self.latest and self.latest[member].schedule.reviewed_at >= self._today
        ]
        for member in due.keys() & (answered or pressing[:1]):
            kind, rank = due[member]
            self._due[kind][member] = rank

    def _standing(self, card: str) -> tuple[Kind, float] | None:
        """A card's kind and rank, if it is due today."""
        if card in self.suspended:
            return None
        last = self.latest.get(card)
        if mistake := self._urgent.get(card):
            place, made_at = mistake
            if last is None or last.schedule.reviewed_at < made_at:
                return "mistake", place
        if last is None:
            return "new", self._places[card]
        if last.schedule.step is not None:
            return "learning", last.schedule.due
        return ("review", last.schedule.due) if last.schedule.due < self._tomorrow else None
