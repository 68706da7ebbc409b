"""One run of `study`: the material, its queue and the workspace, kept in step."""

import time
from typing import Any

from cards.errors import CardsError
from gradeck import terminal
from gradeck.errors import UserError
from gradeck.study.carrying import take_written
from gradeck.study.database import Database, Review
from gradeck.study.exercises import exercise_reviews
from gradeck.study.journal import Journal
from gradeck.study.material import LiveNotes, Material, is_within
from gradeck.study.mistakes import Coursework
from gradeck.study.progress import Mastery, Progress, card_progress, exercise_mastery
from gradeck.study.queue import Queue, Turn
from gradeck.study.schedule import day_start, describe_due, outcomes
from gradeck.study.search import Search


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
        self._troubles: dict[str, str] = {}
        self._collect_cards()
        self.refresh()

    @property
    def problem(self) -> str | None:
        """What cannot be read just now. Studying goes on without it."""
        return " ".join(self._troubles.values()) or None

    def refresh(self) -> None:
        """Takes in what `check`, `drill` or another `study` has done meanwhile."""
        now = time.time()
        if work := self._coursework:
            before = self._journal
            try:
                self._journal = work.read_journal()
                self._troubles.pop("journal", None)
            except (UserError, OSError) as error:
                self._troubles["journal"] = str(error)
            if self._journal.mistakes != before.mistakes:
                self._collect_cards()
            self._exercises = exercise_reviews(self.queue.database, work.course, self._journal, now)
        self.queue.refresh(now)

    def reread_notes(self) -> None:
        try:
            if self._source.reread():
                self._collect_cards()
            self._troubles.pop("notes", None)
        except (CardsError, UserError, OSError) as error:
            self._troubles["notes"] = f"These are the cards from before your edit. {error}"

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

    def shown(self, key: str) -> dict[str, Any]:
        """What every page needs of a card."""
        faces, card = self.material.faces(key), self.material.cards[key]
        place = card.path and f"{self.material.places[card.path]}:{card.line}"
        return {"key": key, "front": faces.front, "back": faces.back, "place": place}

    def progress(self, deck: str) -> Progress:
        cards = set(self.queue.cards_in(deck))
        guids = {guid for guid, its in self._source.deleted.items() if is_within(its, deck)}
        guids.update(self.material.cards[key].guid for key in cards)  # it may have lost a gap
        return card_progress(self.queue, cards, time.time(), guids)

    def mastery(self) -> list[Mastery]:
        names = self._coursework.course.exercises if self._coursework else ()
        return [
            exercise_mastery(name, self._exercises.get(name), self._journal, time.time())
            for name in names
        ]

    def _collect_cards(self) -> None:
        cards, work = self._source.cards, self._coursework
        if take_written(self.queue.database, cards):
            self.queue.read_again()
        self.material = Material(cards, work.cards_for(self._journal, cards) if work else [])
        self.queue.set_cards(self.material.decks, self.material.urgent, self.material.siblings)
        self.search = Search(self.material, self.queue)

    def _card(self, turn: Turn, now: float) -> dict[str, Any] | None:
        if turn.card is None:
            return None
        last = self.queue.latest.get(turn.card)
        after = outcomes(self.queue.scheduler, turn.card, last.schedule if last else None, now)
        return {
            **self.shown(turn.card),
            "version": last.id if last else 0,
            "kind": turn.kind,
            "intervals": [schedule.interval for schedule in after.values()],
        }

    def _outlook(self, deck: str, now: float) -> str:
        """What the page says when no card is left for today."""
        if not self.material.decks:
            later = " Mistakes that “gradeck check” names will come here."
            return f"These notes hold no cards.{later if self._coursework else ''}"
        held, latest = self.queue.waiting_for_siblings(), self.queue.latest
        cards = set(self.queue.cards_in(deck)) - self.queue.suspended - held
        dues = [latest[card].schedule.due for card in cards if card in latest]
        sentences = [f"The next review is due {describe_due(min(dues), now)}."] if dues else []
        if held:
            number = terminal.count(len(held), "card")
            sentences.append(f"Other directions and gaps wait until tomorrow: {number}.")
        if waiting := len(cards) - len(dues):
            limit = self.queue.new_per_day
            sentences.append(
                f"New cards waiting: {waiting:,}. The limit, --new-per-day, is {limit:,}."
            )
        return " ".join(sentences) or "All cards here are suspended."
