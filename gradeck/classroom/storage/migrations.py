"""The two databases of version 0.1.0. Neither held the course, so the next start supplies it."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

from gradeck.assignments import UNNAMED
from gradeck.classroom.storage.assignments import Assignments, Pinned, tasks_of
from gradeck.classroom.storage.attempts import Attempt, Attempts, Origin, new_receipt
from gradeck.classroom.storage.database import Database, Written
from gradeck.classroom.storage.people import People
from gradeck.classroom.storage.schema import TABLES, VERSION
from gradeck.errors import UserError
from grader.results import Result

OLD_RESULTS = ".grading.sqlite"
_EDITION = "0.1.0"
_OLD_TABLES = ("verdicts", "work", "attempts", "sessions", "people")
_OLD_REPORTS = ("index.html", "grades.csv", "results.json", "gradebook.csv")

_COPIES = f"""
REPLACE INTO people SELECT number, id, name, email, enrolled,
    CASE number WHEN 0 THEN 'instructor' ELSE 'student' END, NULL, token_hash FROM old_people;
INSERT INTO sessions SELECT * FROM old_sessions;
INSERT INTO extensions SELECT '', number, extension, extra_attempts, 0 FROM old_people
    WHERE extension OR extra_attempts;
INSERT INTO attempts SELECT receipt, '', person, number, received, digest, size, receipt,
    files, notes, '{{}}' FROM old_attempts;
INSERT INTO work SELECT * FROM old_work;
INSERT INTO verdicts SELECT '{_EDITION}', * FROM old_verdicts;
DELETE FROM settings WHERE name IN ('conditions', 'seed', 'published');
PRAGMA user_version = {VERSION}
"""


def upgrade_class(database: Database, folder: Path) -> None:
    backup = _unused(folder / "class-backup.sqlite")
    backup.touch(mode=0o600)
    database.run("VACUUM INTO ?", str(backup))
    with database.transaction():
        query = "SELECT result FROM verdicts WHERE result IS NOT NULL LIMIT 1"
        results = [Result.from_json(json.loads(text)) for (text,) in database.run(query)]
        for table in _OLD_TABLES:
            database.run(f"ALTER TABLE {table} RENAME TO old_{table}")
        for statement in TABLES.split(";"):
            database.run(statement)
        exercises = database.setting("exercises") or ()
        published = bool(database.setting("published"))
        _pin(database, exercises, results, database.setting("seed"), published=published)
        for statement in _COPIES.split(";"):
            database.run(statement)
        for table in _OLD_TABLES:
            database.run(f"DROP TABLE old_{table}")
        database.set("hand_ins", True)


def import_results(database: Database, folder: Path) -> None:
    """The old file is kept under another name."""
    path = folder / OLD_RESULTS
    try:
        with closing(sqlite3.connect(path, timeout=1)) as old:
            old.execute("PRAGMA locking_mode = EXCLUSIVE")
            seeds = old.execute("SELECT value FROM settings WHERE name = 'seed'").fetchall()
            pages = [page for (page,) in old.execute("SELECT path FROM written")]
    except sqlite3.Error as error:
        raise UserError(f"{path}: {error}. Delete it to grade everyone afresh.") from None
    with database.transaction():
        Written(database, UNNAMED).set_written(dict.fromkeys(pages and [*pages, *_OLD_REPORTS], ""))
        for (seed,) in seeds:
            database.set(f"seed:{UNNAMED}", int(seed))
    try:
        with database.transaction():
            if not Assignments(database).all():
                _import_marks(database, json.loads((folder / "results.json").read_bytes()))
    except (OSError, ValueError, KeyError, TypeError):
        pass  # the marks were only in that report, and `grade` makes them again from the seed
    path.rename(_unused(folder / ".grading-backup.sqlite"))


def _import_marks(database: Database, report: dict[str, Any]) -> None:
    records, attempts = report["students"], Attempts(database)
    results = [Result.from_json(record) for record in records]
    _pin(database, report["exercises"], results, report["seed"], downloaded=True)
    database.set("course", report["course"])
    for position, (record, result) in enumerate(zip(records, results, strict=True)):
        name, own_id, receipt = record["student"], record["id"] or "", new_receipt()
        person = People(database).aliased(f"{_EDITION}:{position}", own_id, name)
        origin = Origin((name, own_id), name, own_id, late=record["late"])
        row = (receipt, UNNAMED, person.number, 1, None, receipt, 0, receipt)
        attempts.add(Attempt(*row, [], record["notes"], origin))
        attempts.record(_EDITION, receipt, "secret", record["problem"] or result)


def _pin(
    database: Database, exercises: Any, results: list[Result], seed: int, **state: Any
) -> None:
    tasks = next((tasks_of(result) for result in results if result.tasks), ())
    graded = tuple(dict.fromkeys(exercise for exercise, _, _ in tasks)) or tuple(exercises)
    pinned = Pinned(UNNAMED, "", graded, edition=_EDITION, seed=seed or 0, tasks=tasks, **state)
    Assignments(database).save(pinned)


def _unused(path: Path) -> Path:
    others = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(other for other in others if not other.exists()) if path.exists() else path
