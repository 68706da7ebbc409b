"""The class's one file. Whatever a transaction wrote is on disk when it ends."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from gradeck.errors import UserError

DATABASE_NAME = "class.sqlite"
FORMAT = 1

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE people (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, email TEXT NOT NULL,
    enrolled INTEGER NOT NULL DEFAULT 1, extension INTEGER,
    extra_attempts INTEGER NOT NULL DEFAULT 0, token_hash TEXT UNIQUE
);
CREATE TABLE sessions (
    hash TEXT PRIMARY KEY, person INTEGER NOT NULL REFERENCES people, expires REAL NOT NULL
);
CREATE TABLE attempts (
    receipt TEXT PRIMARY KEY, person INTEGER NOT NULL REFERENCES people,
    number INTEGER NOT NULL, received INTEGER NOT NULL, digest TEXT NOT NULL,
    size INTEGER NOT NULL, files TEXT NOT NULL, notes TEXT NOT NULL, UNIQUE (person, number)
);
CREATE TABLE work (receipt TEXT PRIMARY KEY REFERENCES attempts, archive BLOB NOT NULL);
CREATE TABLE verdicts (
    receipt TEXT NOT NULL REFERENCES attempts, cases TEXT NOT NULL, score REAL, max_score REAL,
    problem TEXT NOT NULL, result TEXT, PRIMARY KEY (receipt, cases)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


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
    path.touch(mode=0o600)
    try:
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        with closing(connection):
            (found,) = connection.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise UserError(
                    f"A newer gradeck wrote {path}: its schema version is {found}, and this one "
                    f"reads up to {FORMAT}. Upgrade gradeck."
                )
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                f"PRAGMA foreign_keys = ON; {'' if found else _SCHEMA}"
            )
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
