"""What an output folder remembers between runs: the seed, the results and the pages."""

import json
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gradeck.databases import Schema, connect
from gradeck.errors import UserError
from grader.results import Result

STORE_NAME = ".grading.sqlite"
SEED_BITS = 52  # whole in every JSON reader

_TABLES = """
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS written (path TEXT PRIMARY KEY);
"""
# The lock keeps a second run out, and lets the log work on a network drive.
_SCHEMA = Schema(1, _TABLES, "WAL", "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL")


class Store:
    """Each result is committed as it comes, so a killed run loses only what was under way."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def seed(self, chosen: int | None) -> int:
        """The chosen seed, else the last run's, else a new random one."""
        last = self._database.execute("SELECT value FROM settings WHERE name = 'seed'").fetchone()
        if chosen is None:
            chosen = int(last[0]) if last else secrets.randbits(SEED_BITS)
        self._database.execute("REPLACE INTO settings VALUES ('seed', ?)", (str(chosen),))
        return chosen

    def result(self, key: str) -> Result | None:
        row = self._database.execute("SELECT result FROM results WHERE key = ?", (key,)).fetchone()
        return Result.from_json(json.loads(row[0])) if row else None

    def keep(self, key: str, result: Result) -> None:
        text = json.dumps(result, default=vars)
        self._database.execute("REPLACE INTO results VALUES (?, ?)", (key, text))

    def written(self) -> dict[str, str] | None:
        """The digest of each report that earlier runs wrote, or None if they kept no digests."""
        query = "SELECT value FROM settings WHERE name = 'written'"
        row = self._database.execute(query).fetchone()
        return json.loads(row[0]) if row else None

    def feedback_pages(self) -> list[str]:
        """Those written by runs that kept no digests."""
        return [path for (path,) in self._database.execute("SELECT path FROM written")]

    def set_written(self, digests: dict[str, str]) -> None:
        self._database.execute("REPLACE INTO settings VALUES ('written', ?)", [json.dumps(digests)])


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    path = folder / STORE_NAME
    try:
        with connect(path, _SCHEMA, timeout=1) as database:
            yield Store(database)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise UserError(f"Another `gradeck grade` is writing to {folder}.") from None
        raise UserError(f"{path}: {error}. Delete it to grade everyone afresh.") from None
