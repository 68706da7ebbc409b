"""What was handed in, and the verdicts on it."""

import json
import secrets
from dataclasses import dataclass
from typing import Literal

from gradeck.classroom.storage.database import Database
from gradeck.student.handin.packing import Packed
from grader.results import Result

Cases = Literal["public", "secret"]


@dataclass(frozen=True)
class Attempt:
    receipt: str
    person: int
    number: int
    received: int
    digest: str
    size: int
    files: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Score:
    points: float | None
    max_points: float | None
    problem: str
    """Why there is no score. It may quote the course's private code."""


class Attempts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, person: int, number: int, received: int, work: Packed) -> Attempt:
        receipt = "-".join(secrets.token_hex(2) for _ in range(4))
        row = (receipt, person, number, received, work.submission.fingerprint(), len(work.archive))
        lists = sorted(work.submission.files), list(work.notes)
        with self._database.transaction():
            insert = "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            self._database.run(insert, *row, *map(json.dumps, lists))
            self._database.run("INSERT INTO work VALUES (?, ?)", receipt, work.archive)
        return Attempt(*row, *lists)

    def of(self, person: int) -> list[Attempt]:
        return self._where("person = ? ORDER BY number", person)

    def find(self, receipt: str) -> Attempt | None:
        return next(iter(self._where("receipt = ?", receipt)), None)

    def waiting(self, cases: Cases) -> list[Attempt]:
        judged = "SELECT receipt FROM verdicts WHERE cases = ?"
        return self._where(f"receipt NOT IN ({judged}) ORDER BY received", cases)

    def progress(self) -> tuple[int, int]:
        """How many attempts have their marks, and how many there are."""
        ((marked, total),) = self._database.run(
            "SELECT (SELECT count(*) FROM verdicts WHERE cases = 'secret'), count(*) FROM attempts"
        )
        return marked, total

    def archive(self, attempt: Attempt) -> bytes:
        rows = self._database.run("SELECT archive FROM work WHERE receipt = ?", attempt.receipt)
        return bytes(rows[0][0])

    def score(self, attempt: Attempt, cases: Cases) -> Score | None:
        query = "SELECT score, max_score, problem FROM verdicts WHERE receipt = ? AND cases = ?"
        rows = self._database.run(query, attempt.receipt, cases)
        return Score(*rows[0]) if rows else None

    def outcome(self, attempt: Attempt, cases: Cases) -> Result | str | None:
        """The result, or why there is none, or None while it waits."""
        query = "SELECT result, problem FROM verdicts WHERE receipt = ? AND cases = ?"
        for result, problem in self._database.run(query, attempt.receipt, cases):
            return Result.from_json(json.loads(result)) if result else str(problem)
        return None

    def record(self, attempt: Attempt, cases: Cases, outcome: Result | str) -> None:
        row: tuple[object, ...]
        if isinstance(outcome, Result):
            row = outcome.score, outcome.max_score, "", json.dumps(outcome, default=vars)
        else:
            row = None, None, outcome.encode(errors="replace").decode(), None
        insert = "REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?)"
        self._database.run(insert, attempt.receipt, cases, *row)

    def forget_results(self, only_failed: bool) -> None:
        self._database.run("DELETE FROM verdicts WHERE score IS NULL OR NOT ?", only_failed)

    def _where(self, condition: str, *values: object) -> list[Attempt]:
        rows = self._database.run(f"SELECT * FROM attempts WHERE {condition}", *values)
        return [Attempt(*(*row[:-2], *map(json.loads, row[-2:]))) for row in rows]
