"""The review log, in SQLite.

There is one for each user, keyed by card id, so it does not matter where the notes lie, how much
of them is studied, or from which folder. A card's schedule is its latest review. One that came
from elsewhere without any is kept as a review with no rating.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from fsrs import Rating, Scheduler, State
from platformdirs import user_data_path

from gradeck.databases import Schema, connect
from gradeck.errors import UserError
from gradeck.study.schedule import CARDS, Schedule, current_schedule, is_misdated, outcomes

_TABLES = """
CREATE TABLE IF NOT EXISTS reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used again, so it can name a card's version
    card TEXT NOT NULL,
    rating INTEGER NOT NULL,  -- 0 if there was no answer
    seconds REAL NOT NULL,
    state_before INTEGER,  -- NULL for a new card
    reviewed_at REAL NOT NULL,
    state INTEGER NOT NULL,
    step INTEGER,
    stability REAL NOT NULL,
    difficulty REAL NOT NULL,
    due REAL NOT NULL
);
DROP INDEX IF EXISTS reviews_by_card;
CREATE INDEX IF NOT EXISTS reviews_by_card_and_time ON reviews (card, reviewed_at);
CREATE INDEX IF NOT EXISTS reviews_by_time ON reviews (reviewed_at);
CREATE TABLE IF NOT EXISTS suspended (card TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS carried (
    card TEXT PRIMARY KEY, due REAL NOT NULL, interval INTEGER, ease REAL
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
"""
# A rollback journal keeps all reviews in the one file, and works on network homes.
_SCHEMA = Schema(2, _TABLES, "DELETE", "PRAGMA synchronous = EXTRA")
_RATINGS = (None, *Rating)
_STATES: dict[int | None, Any] = {None: None, **{state.value: state for state in State}}


class Review(NamedTuple):
    id: int
    card: str
    rating: Rating | None
    seconds: float
    state_before: State | None
    schedule: Schedule


class Carried(NamedTuple):
    """What another scheduler knew of a card. FSRS has no use for it, but Anki wants it back."""

    due: float
    interval: int | None
    """In days. It holds for as long as `due` does."""
    ease: float | None


class Database:
    """One connection, for one thread at a time. Each write is on disk when it returns."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.sql = connection

    def latest(self, card: str, now: float) -> Review | None:
        """The card's last review, with the schedule that holds now."""
        history = self.history(card)
        if not history:
            return None
        schedule = current_schedule([review.schedule for review in history], now)
        return history[-1]._replace(schedule=schedule)

    def all_latest(self, now: float) -> dict[str, Review]:
        """As `latest` for every card. It reads a whole history only if the dates are wrong."""
        query = """SELECT reviews.*, newest FROM reviews JOIN
            (SELECT max(id) AS id, max(reviewed_at) AS newest FROM reviews GROUP BY card) USING (id)
        """
        found = {}
        for *row, newest in self.sql.execute(query).fetchall():
            review = _review(row)
            if is_misdated(newest, now) or newest > review.schedule.reviewed_at:
                review = self.latest(review.card, now) or review
            found[review.card] = review
        return found

    def since(self, moment: float) -> list[tuple[str, float, int, int | None]]:
        """Each review's card, time, rating and earlier state. Plain rows, as a year holds many."""
        query = """SELECT card, reviewed_at, rating, state_before FROM reviews
            WHERE reviewed_at >= ? AND rating"""
        return self.sql.execute(query, [moment]).fetchall()

    def started_between(self, start: float, end: float) -> list[str]:
        """The cards that got their first answer in that time."""
        query = "SELECT card FROM reviews WHERE reviewed_at BETWEEN ? AND ? AND state_before ISNULL"
        return [card for (card,) in self.sql.execute(query, [start, end])]

    def outside_changes(self) -> int:
        """A number that moves when another process writes."""
        return int(self.sql.execute("PRAGMA data_version").fetchone()[0])

    def times_forgotten(self) -> dict[str, int]:
        query = """SELECT card, count(*) FROM reviews
            WHERE rating = 1 AND state_before NOTNULL GROUP BY +card"""  # + avoids a slow index
        return dict(self.sql.execute(query))

    def version(self, card: str) -> int:
        """The id of the card's latest review, which moves whenever its history changes."""
        query = "SELECT coalesce(max(id), 0) FROM reviews WHERE card = ?"
        return int(self.sql.execute(query, [card]).fetchone()[0])

    def versions(self) -> dict[str, int]:
        return dict(self.sql.execute("SELECT card, max(id) FROM reviews GROUP BY card"))

    def history(self, card: str) -> list[Review]:
        """Oldest first."""
        rows = self.sql.execute("SELECT * FROM reviews WHERE card = ? ORDER BY id", [card])
        return list(map(_review, rows))

    def suspended(self) -> set[str]:
        return {card for (card,) in self.sql.execute("SELECT card FROM suspended")}

    def answer(
        self,
        scheduler: Scheduler,
        card: str,
        version: int,
        rating: Rating,
        now: float,
        seconds: float = 0,
    ) -> Review | None:
        """Adds a review, unless the card has been answered since it was shown.

        `version` is the id that its latest review had then, or 0 for a new card.
        """
        with self.transaction():
            last = self.latest(card, now)
            if version != (last.id if last else 0):
                return None
            before = last.schedule if last else None
            after = outcomes(scheduler, card, before, now)[rating]
            self.replace([], [Review(0, card, rating, seconds, before and before.state, after)])
            return self.latest(card, now)

    def replace(self, old: Iterable[Review], new: Iterable[Review]) -> None:
        """Puts `new` at the end of the log, under fresh ids. Call it in a transaction."""
        self.sql.executemany("DELETE FROM reviews WHERE id = ?", [[review.id] for review in old])
        self.sql.executemany(
            "INSERT INTO reviews VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(r.card, r.rating or 0, r.seconds, r.state_before, *r.schedule) for r in new],
        )

    def carried(self, card: str) -> Carried | None:
        query = "SELECT due, interval, ease FROM carried WHERE card = ?"
        row = self.sql.execute(query, [card]).fetchone()
        return Carried(*row) if row else None

    def set_carried(self, card: str, carried: Carried) -> None:
        self.sql.execute("REPLACE INTO carried VALUES (?, ?, ?, ?)", [card, *carried])

    def retention(self) -> float:
        """The share of due cards that the user wants to remember."""
        row = self.sql.execute("SELECT value FROM settings WHERE name = 'retention'").fetchone()
        return float(row[0]) if row else CARDS.desired_retention

    def set_retention(self, value: float) -> None:
        self.sql.execute("REPLACE INTO settings VALUES ('retention', ?)", [value])

    def undo(self, card: str, version: int) -> bool:
        """Takes a review back, if it is still the card's latest."""
        query = """DELETE FROM reviews
            WHERE id = ? AND id = (SELECT max(id) FROM reviews WHERE card = ?)"""
        return self.sql.execute(query, [version, card]).rowcount > 0

    def set_suspended(self, card: str, suspended: bool) -> None:
        add = "INSERT OR IGNORE INTO suspended VALUES (?)"
        self.sql.execute(add if suspended else "DELETE FROM suspended WHERE card = ?", [card])

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the write lock from the start, so what is read inside stays true."""
        self.sql.execute("BEGIN IMMEDIATE")
        with self.sql:
            yield


def database_path() -> Path:
    return user_data_path("gradeck", appauthor=False) / "study.sqlite3"


@contextmanager
def open_database(path: Path | None = None) -> Iterator[Database]:
    path = path or database_path()
    try:
        with connect(path, _SCHEMA) as connection:
            if connection.execute("PRAGMA user_version").fetchone() == (1,):  # it lacks two tables
                connection.executescript(
                    f"BEGIN IMMEDIATE; {_TABLES} PRAGMA user_version = 2; COMMIT"
                )
            yield Database(connection)
    except sqlite3.DatabaseError as error:
        raise UserError(f"The study database {path} cannot be used: {error}.") from None


def _review(row: Sequence[Any]) -> Review:
    schedule = Schedule(row[5], _STATES[row[6]], row[7], row[8], row[9], row[10])
    return Review(row[0], row[1], _RATINGS[row[2]], row[3], _STATES[row[4]], schedule)
