"""The class's one file. Whatever a transaction wrote is on disk when it ends."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from gradeck.databases import Schema, connect
from gradeck.errors import UserError

DATABASE_NAME = "class.sqlite"

_TABLES = """
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS people (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, email TEXT NOT NULL,
    enrolled INTEGER NOT NULL DEFAULT 1, extension INTEGER,
    extra_attempts INTEGER NOT NULL DEFAULT 0, token_hash TEXT UNIQUE
);
CREATE TABLE IF NOT EXISTS sessions (
    hash TEXT PRIMARY KEY, person INTEGER NOT NULL REFERENCES people, expires REAL NOT NULL
);
CREATE TABLE IF NOT EXISTS attempts (
    receipt TEXT PRIMARY KEY, person INTEGER NOT NULL REFERENCES people,
    number INTEGER NOT NULL, received INTEGER NOT NULL, digest TEXT NOT NULL,
    size INTEGER NOT NULL, files TEXT NOT NULL, notes TEXT NOT NULL, UNIQUE (person, number)
);
CREATE TABLE IF NOT EXISTS work (
    receipt TEXT PRIMARY KEY REFERENCES attempts, archive BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS verdicts (
    receipt TEXT NOT NULL REFERENCES attempts, cases TEXT NOT NULL, score REAL, max_score REAL,
    problem TEXT NOT NULL, result TEXT, PRIMARY KEY (receipt, cases)
);
"""
_SCHEMA = Schema(
    1, _TABLES, "WAL", "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON"
)


class Database:
    """One connection, which threads take turns at."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._turn = threading.RLock()

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._turn:
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One inside another is part of it."""
        with self._turn:
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield

    def setting(self, name: str) -> Any:
        rows = self.run("SELECT value FROM settings WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def set(self, name: str, value: object) -> None:
        self.run("REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))


@contextmanager
def open_database(folder: Path) -> Iterator[Database]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / DATABASE_NAME
    try:
        with connect(path, _SCHEMA) as connection:
            yield Database(connection)
    except sqlite3.Error as error:
        raise UserError(f"{path}: {error}.") from None


@contextmanager
def only_server(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every system, and ends with the process however that ends."""
    with closing(sqlite3.connect(folder / "server.lock", timeout=1)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise UserError(f"Another `gradeck serve` is using {folder}.") from None
        yield
