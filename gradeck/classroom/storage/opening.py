"""Opening a term's folder, and bringing what version 0.1.0 left there up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gradeck.classroom.storage.database import Database
from gradeck.classroom.storage.migrations import OLD_RESULTS, import_results, upgrade_class
from gradeck.classroom.storage.schema import TABLES, VERSION
from gradeck.databases import Schema, connect
from gradeck.errors import UserError

DATABASE_NAME = "class.sqlite"

# A receipt promises that the work is on disk.
_SHARED = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON"
# The lock keeps everyone else out, and lets the log work on a network drive.
_ALONE = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL"


def holds_term(folder: Path) -> bool:
    return (folder / DATABASE_NAME).is_file() or (folder / OLD_RESULTS).is_file()


@contextmanager
def open_database(folder: Path, alone: bool = False) -> Iterator[Database]:
    path = folder / DATABASE_NAME
    schema = Schema(
        VERSION, TABLES, "WAL", f"{_ALONE if alone else _SHARED}; PRAGMA foreign_keys=1"
    )
    try:
        with connect(path, schema, timeout=1 if alone else 5) as connection:
            database = Database(connection)
            if database.run("PRAGMA user_version") < [(VERSION,)]:
                with only_server(folder):  # an older server may still be running
                    upgrade_class(database, folder)
            if (folder / OLD_RESULTS).is_file():
                import_results(database, folder)
            yield database
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise UserError(
                f"Another `gradeck grade` or `gradeck serve` is using {folder}. Stop it first."
            ) from None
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
