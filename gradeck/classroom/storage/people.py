"""Students and staff, their tokens and their sessions. Only hashes of both are kept."""

import hashlib
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass

from gradeck.classroom.platforms.roster import Enrolment, identity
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
    role: str
    alias: str | None
    """How downloads name a student who is on no roster."""

    @property
    def is_instructor(self) -> bool:
        return self.role == "instructor"

    @property
    def is_staff(self) -> bool:
        return self.role != "student"


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def students(self) -> list[Person]:
        """Those who have left the roster too."""
        found = self._where("role = 'student'")
        return sorted(found, key=lambda student: (student.name.casefold(), student.id))

    def assistants(self) -> list[Person]:
        return self._where("role = 'assistant' AND enrolled")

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

    def roster(self) -> list[Enrolment]:
        """The one that was last given."""
        rows = self._database.setting("roster") or ()
        return [Enrolment(key, name, email, tuple(logins)) for key, name, email, logins in rows]

    def enrol(self, roster: Sequence[Enrolment]) -> list[str]:
        """Makes the class match the roster. Returns a line for each who has left or changed id."""
        with self._database.transaction():
            before = [student for student in self.students() if not student.alias]
            known = _recognised(before, roster)
            if before and not known:
                raise UserError(
                    f"The roster has none of this class's ids, such as {before[0].id!r}. "
                    "Give another class a folder of its own."
                )
            self._database.run("UPDATE people SET enrolled = 0 WHERE role = 'student'")
            for student in roster:
                self._database.run(
                    "INSERT INTO people (number, id, name, email) VALUES (?1, ?2, ?3, ?4) "
                    "ON CONFLICT (number) DO UPDATE "
                    "SET id = ?2, name = ?3, email = ?4, enrolled = 1",
                    known[student].number if student in known else None,
                    *(student.id, student.name, student.email),
                )
            self._database.set("roster", list(map(astuple, roster)))
        staying = set(known.values())
        return [
            f"{new.name} had the id {old.id}, and keeps their work and token as {new.id}."
            for new, old in known.items()
            if identity(new.id) != identity(old.id)
        ] + [
            f"{student.name} has left the roster and cannot sign in. Their work is kept."
            for student in before
            if student.enrolled and student not in staying
        ]

    def aliased(self, alias: str, own_id: str, name: str) -> Person:
        """The student whom downloads name so, who is added if need be."""
        self._database.run(
            "INSERT OR IGNORE INTO people (id, name, email, enrolled, alias) "
            "VALUES (?, ?, '', 0, ?)",
            *(own_id, name, alias),
        )
        return self._where("alias = ?", alias)[0]

    def merge(self, person: Person, into: Person) -> None:
        """Hands over all that one has, except in assignments where the other has work too."""
        taken = "SELECT assignment FROM attempts WHERE person = ?1"
        for table in ("entries", "extensions", "attempts"):
            self._database.run(
                f"UPDATE OR IGNORE {table} SET person = ?1 "
                f"WHERE person = ?2 AND assignment NOT IN ({taken})",
                *(into.number, person.number),
            )

    def assistant(self, name: str) -> Person:
        """The one of this name, who is added if need be."""
        if not (
            found := [one for one in self.assistants() if identity(one.name) == identity(name)]
        ):
            insert = "INSERT INTO people (id, name, email, role) VALUES ('', ?, '', 'assistant')"
            self._database.run(insert, name)
        return found[0] if found else self.assistant(name)

    def dismiss(self, assistant: Person) -> None:
        """Their entries stay, under their name."""
        self._database.run("UPDATE people SET enrolled = 0 WHERE number = ?", assistant.number)

    def token_mark(self, person: Person) -> str:
        """Changes with each new token, and says nothing of it."""
        rows = self._database.run("SELECT token_hash FROM people WHERE number = ?", person.number)
        return _hash(str(rows))[:16]

    def issue(self, person: Person) -> str:
        """A new token. The old one stops working, and so do its sessions."""
        token = new_token()
        with self._database.transaction():
            update = "UPDATE people SET token_hash = ? WHERE number = ?"
            self._database.run(update, _hash(token), person.number)
            self._database.run("DELETE FROM sessions WHERE person = ?", person.number)
        return token

    def start_session(self, person: Person, session: str) -> None:
        with self._database.transaction():
            self._database.run("DELETE FROM sessions WHERE expires < ?", time.time())
            values = _hash(session), person.number, time.time() + SESSION_SECONDS
            self._database.run("INSERT INTO sessions VALUES (?, ?, ?)", *values)

    def end_session(self, session: str) -> None:
        self._database.run("DELETE FROM sessions WHERE hash = ?", _hash(session))

    def _where(self, condition: str, *values: object) -> list[Person]:
        columns = "number, id, name, email, enrolled, role, alias"
        rows = self._database.run(f"SELECT {columns} FROM people WHERE {condition}", *values)
        return [Person(*row) for row in rows]


def _recognised(before: list[Person], roster: Sequence[Enrolment]) -> dict[Enrolment, Person]:
    """By id. Where that was corrected, by an email address or a name that nobody else has."""
    by_id = {identity(person.id): person for person in before}
    known = {one: by_id[identity(one.id)] for one in roster if identity(one.id) in by_id}
    for field in ("email", "name"):
        listed = Counter(getattr(one, field).casefold() for one in roster)
        stored = Counter(getattr(one, field).casefold() for one in before)
        taken = set(known.values())
        left = {getattr(one, field).casefold(): one for one in before if one not in taken}
        for new in (one for one in roster if one not in known):
            value = getattr(new, field).casefold()
            old = left.get(value) if value and listed[value] == stored[value] == 1 else None
            # A namesake with another address is another person, who must not get this work.
            if old and (field == "email" or not (old.email and new.email)):
                known[new] = old
    return known


def _hash(secret: str) -> str:
    """A quick hash is enough: these are 128 random bits or more, not passwords."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
