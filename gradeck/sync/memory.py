"""What the last sync saw in one Anki profile.

Without it, the next sync reads every note again, and cannot know which cards were deleted in Anki.
"""

import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from platformdirs import user_data_path

from gradeck.databases import Schema, connect
from gradeck.errors import UserError

_TABLES = """
CREATE TABLE IF NOT EXISTS notes (
    profile TEXT, guid TEXT, note INTEGER, digest INTEGER, file TEXT, deck TEXT, removed INTEGER,
    parked TEXT, original INTEGER, PRIMARY KEY (profile, guid)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS cards (
    profile TEXT, key TEXT, card INTEGER, reps INTEGER, suspended INTEGER, version INTEGER,
    PRIMARY KEY (profile, key)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS runs (profile TEXT PRIMARY KEY, began REAL) WITHOUT ROWID;
"""
_SCHEMA = Schema(1, _TABLES, "DELETE", "PRAGMA synchronous = FULL")


class SeenNote(NamedTuple):
    note: int = 0
    """Anki's id, or 0 while the note is being added."""
    digest: int = 0
    """Of the card that the note is in step with, or 0 if it must be looked at."""
    file: str = ""
    """The card's note file. Empty if the note is only known to be in Anki."""
    deck: str | None = None
    """Where the notes put the card. The user may have moved it since."""
    removed: bool = False
    parked: str = ""
    """The ids of the cards that sync has suspended, and will bring back."""
    original: int | None = None
    """The note that waits to be taken over, 0 or `REFUSED`. None if none was sought."""

    def parked_cards(self) -> set[int]:
        return set(map(int, self.parked.split()))


class SeenCard(NamedTuple):
    """One direction or gap, when Anki and the study database last agreed on it."""

    card: int
    reps: int
    suspended: bool
    version: int
    """The id of its latest review in the study database."""


class Memory:
    """Change `notes` and `cards`, which are by guid and by study key, and then `save`."""

    def __init__(self, connection: sqlite3.Connection, profile: str) -> None:
        self._sql, self._profile, self._began = connection, profile, time.time()
        self.notes = {row[1]: SeenNote._make(row[2:]) for row in self._rows("notes")}
        self.cards = {row[1]: SeenCard._make(row[2:]) for row in self._rows("cards")}
        self.last_run: float = next((row[1] for row in self._rows("runs")), self._began)
        self._saved = dict(self.notes), dict(self.cards)

    def save(self, *, finished: bool = False) -> None:
        self._sql.execute("BEGIN IMMEDIATE")
        with self._sql:
            self._write("notes", self.notes, self._saved[0])
            self._write("cards", self.cards, self._saved[1])
            if finished:
                self._sql.execute("REPLACE INTO runs VALUES (?, ?)", [self._profile, self._began])
        self._saved = dict(self.notes), dict(self.cards)

    def _rows(self, table: str) -> sqlite3.Cursor:
        return self._sql.execute(f"SELECT * FROM {table} WHERE profile = ?", [self._profile])

    def _write(
        self,
        table: str,
        rows: Mapping[str, SeenNote | SeenCard],
        saved: Mapping[str, SeenNote | SeenCard],
    ) -> None:
        if saved.keys() - rows.keys():
            self._sql.execute(f"DELETE FROM {table} WHERE profile = ?", [self._profile])
            saved = {}
        changed = [(self._profile, key, *row) for key, row in rows.items() if saved.get(key) != row]
        if changed:
            marks = ", ".join("?" * len(changed[0]))
            self._sql.executemany(f"REPLACE INTO {table} VALUES ({marks})", changed)


@contextmanager
def open_memory(profile: str) -> Iterator[Memory]:
    path = user_data_path("gradeck", appauthor=False) / "sync.sqlite3"
    try:
        with connect(path, _SCHEMA) as connection:
            yield Memory(connection, profile)
    except sqlite3.DatabaseError as error:
        raise UserError(
            f"{path} cannot be used: {error}. If you delete it, the next sync only adds again "
            "the cards that you deleted in Anki."
        ) from None
