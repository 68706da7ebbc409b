"""Opening one of gradeck's SQLite files, each of which has a schema version."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from gradeck.errors import UserError


@dataclass(frozen=True)
class Schema:
    version: int
    tables: str
    """With IF NOT EXISTS, as two processes may find the file empty at once."""
    journal_mode: str
    pragmas: str
    """Those that last only as long as a connection."""


@contextmanager
def connect(path: Path, schema: Schema, timeout: float = 5) -> Iterator[sqlite3.Connection]:
    """Makes the file, for its owner alone, if need be. Statements commit by themselves."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    connection = sqlite3.connect(path, timeout, isolation_level=None, check_same_thread=False)
    with closing(connection):
        connection.executescript(schema.pragmas)
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found > schema.version:
            raise UserError(
                f"{path} was written by a newer gradeck: its schema version is {found}, and this "
                f"one reads up to {schema.version}. Upgrade to use it."
            )
        connection.execute(f"PRAGMA journal_mode = {schema.journal_mode}")
        if not found:
            connection.executescript(
                f"BEGIN IMMEDIATE; {schema.tables} PRAGMA user_version = {schema.version}; COMMIT"
            )
        yield connection
