"""The notes in a package's database, in Anki's legacy schema (11) or its current one (18)."""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cards.anki.importing import limits
from cards.anki.importing.archive import Archive, protobuf_fields, reading
from cards.anki.scheduling import CardRow, LogRow, day_of, read_schedule
from cards.errors import CardsError
from cards.model import Schedule

_SEPARATOR = "\x1f"
_FIRST_SCHEMA_WITH_TABLES, _NEWEST_SCHEMA = 15, 18
_CLOZE_KIND = 1


@dataclass(frozen=True)
class Template:
    name: str
    front: str
    back: str


@dataclass(frozen=True, eq=False)
class NoteType:
    name: str
    is_cloze: bool
    fields: tuple[str, ...]
    templates: tuple[Template, ...]
    css: str


@dataclass(frozen=True, slots=True)
class Card:
    ordinal: int
    """Which template made it or, in a cloze note, which gap."""
    deck: str
    flagged: bool
    schedule: Schedule | None
    """None if it is damaged."""


@dataclass(frozen=True, slots=True)
class Note:
    id: int
    guid: str
    type: NoteType | None
    values: list[str]
    tags: list[str]
    cards: list[Card]


def read_notes(archive: Archive) -> list[Note]:
    with TemporaryDirectory() as scratch, reading(archive.path):
        path = Path(scratch, "collection")
        archive.copy_collection(path)
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
            database.text_factory = lambda raw: raw.decode(errors="replace")
            # Anki's schema names this collation. Nothing here sorts by it.
            database.create_collation("unicase", lambda a, b: (a > b) - (a < b))
            return _notes(database, archive.path)


def _notes(database: sqlite3.Connection, package: Path) -> list[Note]:
    for table, most in {
        "notes": limits.CARDS,
        "cards": limits.CARDS,
        "revlog": limits.REVIEWS,
    }.items():
        if _select(database, "count(*)", table).fetchone()[0] > most:
            noun = table.replace("revlog", "reviews")
            raise CardsError(
                f"{package} holds more than {most:,} {noun}. Export its decks one by one."
            )
    schema, made, models, decks = _select(database, "ver, crt, models, decks", "col").fetchone()
    if schema > _NEWEST_SCHEMA:
        raise ValueError(f"its schema, {schema}, is newer than this gradeck reads")
    if schema >= _FIRST_SCHEMA_WITH_TABLES:
        types = _current_types(database)
        names = dict(_select(database, "id, name", "decks"))
    else:
        types = {int(key): _legacy_type(model) for key, model in json.loads(models).items()}
        names = {int(key): deck["name"] for key, deck in json.loads(decks).items()}
    names = {key: _text(name).replace(_SEPARATOR, "::") for key, name in names.items()}

    logs = defaultdict(list)
    for row in map(LogRow._make, _select(database, ", ".join(LogRow._fields), "revlog")):
        logs[row.cid].append(row)
    cards: dict[int, dict[int, Card]] = defaultdict(dict)
    # A filtered deck only borrows a card, which keeps its own deck and due date beside the loan's.
    columns = "id, nid, ord, iif(odid, odid, did), flags, iif(odid AND odue, odue, due), "
    columns += ", ".join(f'"{name}"' for name in CardRow._fields[1:])
    for key, note, ordinal, deck, flag, *rest in _select(
        database, columns, "cards", "ORDER BY ord"
    ):
        schedule = _schedule(CardRow(*rest), logs.pop(key, []), made)
        cards[note][ordinal] = Card(int(ordinal), names.get(deck, "Default"), bool(flag), schedule)
    rows = _select(database, "id, guid, mid, flds, tags", "notes", "ORDER BY id")
    return [
        Note(
            int(key),
            str(guid),
            types.get(kind),
            values.split(_SEPARATOR),
            _text(tags).split(),
            [*cards[key].values()],
        )
        for key, guid, kind, values, tags in rows
    ]


def _schedule(card: CardRow, log: list[LogRow], made: int) -> Schedule | None:
    try:
        return read_schedule(card, log, day_of(datetime.fromtimestamp(made)))
    except (
        ValueError,
        TypeError,
        KeyError,
        AttributeError,
        OverflowError,
        OSError,
        RecursionError,
    ):
        return None


def _select(database: sqlite3.Connection, what: str, table: str, order: str = "") -> sqlite3.Cursor:
    """Read stored rows only: a view or a computed column would run the package's own SQL."""
    stored = "SELECT 1 FROM sqlite_master WHERE name = ? AND type = 'table' AND rootpage > 0"
    computed = "SELECT 1 FROM pragma_table_xinfo(?) WHERE hidden"
    if (
        not database.execute(stored, [table]).fetchone()
        or database.execute(computed, [table]).fetchone()
    ):
        raise ValueError(f"it has no plain table of {table}")
    return database.execute(f"SELECT {what} FROM {table} NOT INDEXED {order}")


def _current_types(database: sqlite3.Connection) -> dict[int, NoteType]:
    fields, templates = defaultdict(list), defaultdict(list)
    for key, name in _select(database, "ntid, name", "fields", "ORDER BY ord"):
        fields[key].append(_text(name))
    for key, name, config in _select(database, "ntid, name, config", "templates", "ORDER BY ord"):
        front, back = (dict(protobuf_fields(config)).get(n, b"").decode() for n in (1, 2))
        templates[key].append(Template(_text(name), front, back))
    types = {}
    for key, name, config in _select(database, "id, name, config", "notetypes"):
        record = dict(protobuf_fields(config))
        is_cloze, css = record.get(1) == _CLOZE_KIND, record.get(3, b"").decode()
        types[key] = NoteType(_text(name), is_cloze, (*fields[key],), (*templates[key],), css)
    return types


def _legacy_type(model: dict[str, Any]) -> NoteType:
    return NoteType(
        _text(model["name"]),
        model.get("type") == _CLOZE_KIND,
        tuple(_text(field["name"]) for field in model["flds"]),
        tuple(
            Template(*(_text(t[key]) for key in ("name", "qfmt", "afmt"))) for t in model["tmpls"]
        ),
        _text(model.get("css", "")),
    )


def _text(value: str) -> str:
    """Fails on what is no string, and replaces the lone surrogates that JSON can spell."""
    return value.encode(errors="replace").decode()
