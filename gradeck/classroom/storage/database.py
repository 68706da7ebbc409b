"""One connection to a term's file, which threads take turns at."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.turn = threading.RLock()
        """Hold it to read several things with no write in between."""

    def run(self, statement: str, *values: object) -> list[Any]:
        with self.turn:
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One inside another is part of it."""
        with self.turn:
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


class Written:
    """The digest of each report that `grade` wrote into one folder, by its path."""

    def __init__(self, database: Database, folder: str) -> None:
        self._database, self._setting = database, f"written:{folder}"

    def written(self) -> dict[str, str]:
        return self._database.setting(self._setting) or {}

    def set_written(self, digests: dict[str, str]) -> None:
        self._database.set(self._setting, digests)
