"""Handing out new tokens, at the one moment when they can be read."""

import itertools
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gradeck.classroom.platforms.sheets import excel_csv
from gradeck.classroom.storage.database import Database
from gradeck.classroom.storage.people import People, Person
from gradeck.terminal import count, say


def hand_out(database: Database, recipients: Sequence[Person], file: Path) -> None:
    """The hashes are committed last, so that a crash leaves nobody with an unseen token."""
    people, rows = People(database), []
    with database.transaction():
        for person in recipients:
            token = people.issue(person)
            if person.is_instructor:
                say("Instructor's token, shown only now: ", (token, "bold"))
            elif person.is_staff:
                say(f"Token of the assistant {person.name}, shown only now: ", (token, "bold"))
            else:
                rows.append([person.name, person.id, person.email, token])
        if rows:
            written = _write_new(file, excel_csv([["name", "id", "email", "token"], *rows]))
            say(f"Wrote {count(len(rows), 'new token')} to ", (str(written), "cyan"), ".")
            say("Send each student their own, then delete the file: the server keeps only hashes.")


def _write_new(path: Path, content: bytes) -> Path:
    """As tokens-2.csv and so on if need be: the earlier file may not have been sent yet."""
    others = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    for candidate in itertools.chain([path], others):
        with suppress(FileExistsError), open(candidate, "xb", opener=_private) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            break
    return candidate


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
