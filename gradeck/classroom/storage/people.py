"""Students and the instructor, their tokens and their sessions. Only hashes of both are kept."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

from gradeck.classroom.server.roster import Enrolment, identity
from gradeck.classroom.storage.database import Database
from gradeck.errors import UserError
from gradeck.student.handin.protocol import new_token

INSTRUCTOR = 0
SESSION_SECONDS = 12 * 3600


@dataclass(frozen=True)
class Person:
    number: int
    id: str
    name: str
    email: str
    enrolled: bool
    extension: int | None
    """Their own deadline."""
    extra_attempts: int

    @property
    def is_instructor(self) -> bool:
        return self.number == INSTRUCTOR


class People:
    def __init__(self, database: Database) -> None:
        self._database = database
        database.run(
            "INSERT OR IGNORE INTO people (number, id, name, email) VALUES (?, '', ?, '')",
            INSTRUCTOR,
            "Instructor",
        )

    def students(self) -> list[Person]:
        """Those who have left the roster too."""
        found = self._where("number != ?", INSTRUCTOR)
        return sorted(found, key=lambda student: (student.name.casefold(), student.id))

    def numbered(self, number: int) -> Person | None:
        return next(iter(self._where("number = ?", number)), None)

    def without_token(self) -> list[Person]:
        return self._where("enrolled AND token_hash IS NULL")

    def with_token(self, token: str) -> Person | None:
        return next(iter(self._where("enrolled AND token_hash = ?", _hash(token.strip()))), None)

    def with_session(self, session: str) -> Person | None:
        open_session = "SELECT person FROM sessions WHERE hash = ? AND expires > ?"
        found = self._where(f"enrolled AND number = ({open_session})", _hash(session), time.time())
        return next(iter(found), None)

    def enrol(self, roster: Sequence[Enrolment]) -> list[Person]:
        """Makes the class match the roster. Returns those who have left, whose work is kept."""
        with self._database.transaction():
            known = {identity(student.id): student for student in self.students()}
            listed = {identity(student.id): student for student in roster}
            if known and not known.keys() & listed.keys():
                raise UserError(
                    "The roster has none of this class's ids, such as "
                    f"{next(iter(known.values())).id!r}. Give another class its own --data folder."
                )
            self._database.run("UPDATE people SET enrolled = (number = ?)", INSTRUCTOR)
            for key, student in listed.items():
                self._database.run(
                    "INSERT INTO people (number, id, name, email) VALUES (?, ?, ?, ?) "
                    "ON CONFLICT (number) DO UPDATE "
                    "SET name = excluded.name, email = excluded.email, enrolled = 1",
                    known[key].number if key in known else None,
                    *(student.id, student.name, student.email),
                )
        return [student for key, student in known.items() if student.enrolled and key not in listed]

    def issue(self, person: Person) -> str:
        """A new token. The old one stops working, and so do its sessions."""
        token = new_token()
        with self._database.transaction():
            update = "UPDATE people SET token_hash = ? WHERE number = ?"
            self._database.run(update, _hash(token), person.number)
            self._database.run("DELETE FROM sessions WHERE person = ?", person.number)
        return token

    def extend(self, student: Person, deadline: int | None, extra_attempts: int) -> None:
        update = "UPDATE people SET extension = ?, extra_attempts = ? WHERE number = ?"
        self._database.run(update, deadline, extra_attempts, student.number)

    def start_session(self, person: Person, session: str) -> None:
        with self._database.transaction():
            self._database.run("DELETE FROM sessions WHERE expires < ?", time.time())
            values = _hash(session), person.number, time.time() + SESSION_SECONDS
            self._database.run("INSERT INTO sessions VALUES (?, ?, ?)", *values)

    def end_session(self, session: str) -> None:
        self._database.run("DELETE FROM sessions WHERE hash = ?", _hash(session))

    def _where(self, condition: str, *values: object) -> list[Person]:
        columns = "number, id, name, email, enrolled, extension, extra_attempts"
        rows = self._database.run(f"SELECT {columns} FROM people WHERE {condition}", *values)
        return [Person(*row) for row in rows]


def _hash(secret: str) -> str:
    """A quick hash is enough: these are 128 random bits or more, not passwords."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
