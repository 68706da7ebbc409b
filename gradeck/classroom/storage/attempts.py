"""What was handed in, and the verdicts on it."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Any, Literal

from gradeck.classroom.storage.assignments import Pinned
from gradeck.classroom.storage.database import Database
from gradeck.student.handin.packing import unzipped
from grader.results import Result
from grader.submission.archives import collected
from grader.submission.files import Submission

Cases = Literal["public", "secret"]


@dataclass(frozen=True)
class Origin:
    """What is known of an attempt from the names of its files."""

    entry: Sequence[str] = ()
    """The name and id that the download gave its owner. Empty for an upload to the server."""
    name: str = ""
    id: str = ""
    platform: str = ""
    upload_name: str = ""
    late: bool = False
    problem: str = ""
    """Why there are no files."""
    originals: Mapping[str, str] = field(default_factory=dict)
    seconds_late: int = 0
    """If the platform says so, and gives no time."""


@dataclass(frozen=True)
class Attempt:
    receipt: str
    assignment: str
    person: int
    number: int
    received: int | None
    """Some platforms do not say."""
    digest: str
    """Of the files that the judge gets, which leaves out written answers in files of their own."""
    size: int
    work: str
    """The key of its archive and of its verdicts."""
    files: list[str]
    notes: list[str]
    origin: Origin


@dataclass(frozen=True)
class Score:
    points: float | None
    max_points: float | None
    problem: str
    """Why there is no score. It may quote the course's private code."""


def new_receipt() -> str:
    return "-".join(secrets.token_hex(2) for _ in range(4))


class Attempts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, attempt: Attempt) -> None:
        lists = map(json.dumps, (attempt.files, attempt.notes, vars(attempt.origin)))
        insert = "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.run(insert, *[*vars(attempt).values()][:-3], *lists)

    def of(self, assignment: str, person: int) -> list[Attempt]:
        return self._where("assignment = ? AND person = ? ORDER BY number", assignment, person)

    def all(self, assignment: str) -> list[Attempt]:
        return self._where("assignment = ? ORDER BY received", assignment)

    def find(self, receipt: str) -> Attempt | None:
        return next(iter(self._where("receipt = ?", receipt)), None)

    def remove_all(self, assignment: str) -> None:
        self._database.run("DELETE FROM attempts WHERE assignment = ?", assignment)

    def waiting(self, pinned: Pinned, cases: Cases) -> list[Attempt]:
        judged = "SELECT 1 FROM verdicts WHERE edition = ? AND work = attempts.work AND cases = ?"
        condition = f"assignment = ? AND work != '' AND NOT EXISTS ({judged}) ORDER BY received"
        return self._where(condition, pinned.name, pinned.edition, cases)

    def count(self, assignment: str) -> int:
        query = "SELECT count(*) FROM attempts WHERE assignment = ?"
        return int(self._database.run(query, assignment)[0][0])

    def keep(self, work: str, archive: bytes) -> None:
        self._database.run("INSERT OR IGNORE INTO work VALUES (?, ?)", work, archive)

    def archive(self, attempt: Attempt) -> bytes | None:
        rows = self._database.run("SELECT archive FROM work WHERE key = ?", attempt.work)
        return bytes(rows[0][0]) if rows else None

    def files(self, attempt: Attempt) -> dict[str, bytes]:
        """Written answers too."""
        return unzipped(archive) if (archive := self.archive(attempt)) else {}

    def submission(self, attempt: Attempt) -> Submission:
        """For the judge."""
        return replace(collected(self.files(attempt)), unread=())

    def score(self, edition: str, attempt: Attempt, cases: Cases) -> Score | None:
        if attempt.origin.problem:
            return Score(None, None, attempt.origin.problem)
        rows = self._verdicts("score, max_score, problem", edition, attempt.work, cases)
        return Score(*rows[0]) if rows else None

    def outcome(self, edition: str, work: str, cases: Cases) -> Result | str | None:
        """The result, or why there is none, or None while it waits."""
        for result, problem in self._verdicts("result, problem", edition, work, cases):
            return Result.from_json(json.loads(result)) if result else str(problem)
        return None

    def record(self, edition: str, work: str, cases: Cases, outcome: Result | str) -> None:
        row: tuple[object, ...]
        if isinstance(outcome, Result):
            row = outcome.score, outcome.max_score, "", json.dumps(outcome, default=vars)
        else:
            row = None, None, outcome.encode(errors="replace").decode(), None
        insert = "REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._database.run(insert, edition, work, cases, *row)

    def forget_failures(self, edition: str) -> None:
        self._database.run("DELETE FROM verdicts WHERE edition = ? AND score IS NULL", edition)

    def _verdicts(self, columns: str, *key: str) -> list[Any]:
        query = f"SELECT {columns} FROM verdicts WHERE edition = ? AND work = ? AND cases = ?"
        return self._database.run(query, *key)

    def _where(self, condition: str, *values: object) -> list[Attempt]:
        rows = self._database.run(f"SELECT * FROM attempts WHERE {condition}", *values)
        found = (
            [*row, json.loads(files), json.loads(notes), Origin(**json.loads(origin))]
            for *row, files, notes, origin in rows
        )
        return list(starmap(Attempt, found))
