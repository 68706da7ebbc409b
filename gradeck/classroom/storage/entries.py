"""What people entered: marks, comments, excuses and extensions. No regrade touches it."""

import json
from dataclasses import astuple, dataclass
from itertools import starmap

from gradeck.classroom.model import Item
from gradeck.classroom.storage.database import Database

EXCUSE: Item = ("", "excused")
"""An entry for this, with any points, excuses the student."""


@dataclass(frozen=True)
class Entry:
    """A later one for the same item replaces it, and none is ever deleted."""

    exercise: str
    name: str
    author: int
    time: int
    points: float | None
    comment: str = ""
    work: str = ""
    basis: str = ""
    """Changes with the part of the work that was marked."""
    maximum: float = 0
    rubric: tuple[str, ...] = ()
    number: int = 0
    author_name: str = ""

    @property
    def item(self) -> Item:
        return self.exercise, self.name

    @property
    def is_blank(self) -> bool:
        return self.points is None and not self.comment


@dataclass(frozen=True)
class Extension:
    deadline: int | None = None
    extra_attempts: int = 0
    reopened: int = 0
    """The number of the last attempt that is taken although the marks are published."""


class Entries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, assignment: str, person: int, entry: Entry) -> None:
        insert = "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        values = (*astuple(entry)[:-3], json.dumps(entry.rubric))
        self._database.run(insert, assignment, person, *values)

    def of(self, assignment: str, person: int) -> list[Entry]:
        """Oldest first."""
        rows = self._database.run(
            "SELECT exercise, e.name, author, time, points, comment, work, basis, maximum, rubric, "
            "e.number, p.name FROM entries e JOIN people p ON p.number = author "
            "WHERE assignment = ? AND person = ? ORDER BY e.number",
            *(assignment, person),
        )
        found = ([*row[:-3], tuple(json.loads(row[-3])), *row[-2:]] for row in rows)
        return list(starmap(Entry, found))

    def extension(self, assignment: str, person: int) -> Extension:
        query = "SELECT * FROM extensions WHERE assignment = ? AND person = ?"
        rows = self._database.run(query, assignment, person)
        return Extension(*rows[0][2:]) if rows else Extension()

    def extend(self, assignment: str, person: int, extension: Extension) -> None:
        insert = "REPLACE INTO extensions VALUES (?, ?, ?, ?, ?)"
        self._database.run(insert, assignment, person, *astuple(extension))
