"""One run of `study`: the material, its queue and the workspace, kept in step."""

import time
from typing import Any

from cards.errors import CardsError
from gradeck.errors import UserError
from gradeck.study.database import Database, Review
from gradeck.study.exercises import exercise_reviews
from gradeck.study.journal import Journal
from gradeck.study.material import LiveNotes, Material
from gradeck.study.mistakes import Coursework
from gradeck.study.progress import Mastery, exercise_mastery
from gradeck.study.queue import Queue, Turn
from gradeck.study.schedule import CARDS, day_start, describe_due, outcomes


class Session:
    def __init__(
        self,
        database: Database,
        source: LiveNotes,
        coursework: Coursework | None,
        new_per_day: int,
    ) -> None:
        self.queue = Queue(database, new_per_day)
        self._source, self._coursework = source, coursework
        self._journal = Journal()
        self._exercises: dict[str, Review] = {}
        self._collect_cards()
        self.refresh()

    def refresh(self) -> None:
        """Takes in what `check`, `drill` or another `study` has done meanwhile."""
        now = time.time()
        if work := self._coursework:
            before, self._journal = self._journal, work.read_journal()
            if self._journal.mistakes != before.mistakes:
                self._collect_cards()
            self._exercises = exercise_reviews(self.queue.database, work.course, self._journal, now)
        self.queue.refresh(now)

    def reread_notes(self) -> str | None:
        """Takes in edits, or says why it cannot."""
        try:
            if self._source.reread():
                self._collect_cards()
        except (CardsError, UserError, OSError) as error:
            return f"These are the cards from before your edit. {error}"
        return None

    def next(self, deck: str, preferred: str | None = None, insist: bool = False) -> dict[str, Any]:
        """All that the review page shows. With `insist`, `preferred` need not be due."""
        now = time.time()
        turn = self.queue.next(deck, now, preferred)
        if insist and turn.card != preferred:
            turn = Turn(preferred, "review", turn.counts)
        tomorrow = day_start(now, 1)
        return {
            "card": self._card(turn, now),
            "counts": turn.counts,
            "drills": [name for name, r in self._exercises.items() if r.schedule.due < tomorrow],
            "outlook": "" if turn.card else self._outlook(deck, now),
        }

    def mastery(self) -> list[Mastery]:
        names = self._coursework.course.exercises if self._coursework else ()
        return [
            exercise_mastery(name, self._exercises.get(name), self._journal, time.time())
            for name in names
        ]

    def _collect_cards(self) -> None:
        cards, work = self._source.cards, self._coursework
        self.material = Material(cards, work.cards_for(self._journal, cards) if work else [])
        self.queue.set_cards(self.material.decks, self.material.urgent)

    def _card(self, turn: Turn, now: float) -> dict[str, Any] | None:
        if turn.card is None:
            return None
        faces, last = self.material.faces(turn.card), self.queue.latest.get(turn.card)
        after = outcomes(CARDS, turn.card, last.schedule if last else None, now)
        return {
            "key": turn.card,
            "version": last.id if last else 0,
            "kind": turn.kind,
            "front": faces.front,
            "back": faces.back,
            "intervals": [schedule.interval for schedule in after.values()],
        }

    def _outlook(self, deck: str, now: float) -> str:
        """What the page says when no card is left for today."""
        cards, latest = set(self.queue.cards_in(deck)) - self.queue.suspended, self.queue.latest
        dues = [latest[card].schedule.due for card in cards if card in latest]
        sentences = [f"The next review is due {describe_due(min(dues), now)}."] if dues else []
        if waiting := len(cards) - len(dues):
            limit = self.queue.new_per_day
            sentences.append(
                f"New cards waiting: {waiting:,}. The limit, --new-per-day, is {limit:,}."
            )
        if not self.material.decks:
            return "The lessons hold no cards. Mistakes that “gradeck check” names will come here."
        return " ".join(sentences) or "All cards here are suspended."
