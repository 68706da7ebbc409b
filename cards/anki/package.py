"""Writes an `.apkg`.

The notes go into genanki's collection in one batch, and not through genanki, because each needs
its own time stamp and may carry a schedule.
"""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile, ZipInfo

from cards.anki.fields import field_values
from cards.anki.notetypes import BASIC, CLOZE, CSS, DESIGNED, ordinals
from cards.anki.origins import borrowed_guids
from cards.anki.scheduling import Calendar
from cards.model import Card, Progress
from cards.text import digest
from cards.vault.cache import Cache

_COLLECTION = "collection.anki2"
_SIGNATURE = b"Written by gradeck"
_LARGEST_COLLECTION = 10**9
_ROWS_AT_ONCE = 50
_IMPORTED = 2
"""Added to a note type's id for the notes with a borrowed guid. If the user has Anki merge their
type with the original's, all notes of both are rewritten, so no others may share it."""
_GENANKI_SAVED = 1425279151694
"""When every collection that genanki makes claims to have been saved."""


def write_package(
    notes: Sequence[Card],
    file: BinaryIO,
    progress: Progress | None = None,
    positions: Sequence[int] = (),
) -> None:
    """`positions` are the places among Anki's new cards. By default they count from 1."""
    collection = _collection(notes, progress or {}, positions or range(1, len(notes) + 1))
    media = {media.name: media.path for note in notes for media in note.media}
    # Not compressed, like genanki's: that would take an eighth of a rebuild, for a local file.
    with ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.comment = _SIGNATURE
        # A ZipInfo has a fixed date. The clock's may be one that a zip cannot hold.
        archive.writestr(ZipInfo(_COLLECTION), collection)
        archive.writestr(ZipInfo("media"), json.dumps(dict(enumerate(media))))
        for number, path in enumerate(media.values()):
            archive.write(path, str(number))


def is_own_package(path: Path) -> bool:
    """Whether gradeck wrote this file. Anki's export of a gradeck deck is the user's own."""
    try:
        with ZipFile(path) as archive, closing(sqlite3.connect(":memory:")) as database:
            if archive.comment == _SIGNATURE:
                return True
            # Version 0.1 did not sign its packages. They hold our note types and no others,
            # in a collection that Anki has never saved.
            names = [name for name in archive.namelist() if not name.isdigit()]
            size = archive.getinfo(_COLLECTION).file_size
            if names != [_COLLECTION, "media"] or not 0 < size < _LARGEST_COLLECTION:
                return False
            database.deserialize(archive.read(_COLLECTION))
            [(types, changed)] = database.execute("SELECT models, mod FROM col")
            is_ours = set(json.loads(types)) == {str(BASIC.id), str(CLOZE.id)}
            return is_ours and changed == _GENANKI_SAVED
    except (BadZipFile, zlib.error, sqlite3.Error, KeyError, ValueError, TypeError, RuntimeError):
        return False


@cache
def blank_collection() -> bytes:
    """A collection with the note types. Cached, as importing genanki slows a small build a lot."""
    stored = Cache(Path(__file__).parent, "blank")
    if blank := stored.get("card.css", CSS):
        return blank
    import genanki

    deck = genanki.Deck(1, "Default")
    for kind in (BASIC, CLOZE):
        fields = [{"name": name} for name in kind.fields]
        templates = [{"name": n, "qfmt": q, "afmt": a} for n, (q, a) in kind.templates.items()]
        model_type = genanki.Model.CLOZE if kind.is_cloze else genanki.Model.FRONT_BACK
        deck.add_model(genanki.Model(kind.id, kind.name, fields, templates, CSS, model_type))
    with closing(sqlite3.connect(":memory:")) as database:
        genanki.Package(deck).write_to_db(database.cursor(), DESIGNED, None)
        for index in ("notes_usn", "notes_csum", "cards_usn", "cards_sched"):  # no import uses them
            database.execute(f"DROP INDEX ix_{index}")
        database.commit()
        blank = database.serialize()
    stored.put("card.css", CSS, blank)
    stored.save()
    return blank


def _collection(notes: Sequence[Card], progress: Progress, positions: Sequence[int]) -> bytes:
    decks = {deck: _deck_id(deck) for deck in dict.fromkeys(note.deck for note in notes)}
    calendar = Calendar(progress.values())
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(blank_collection())
        database.execute("PRAGMA journal_mode = OFF")
        row = database.execute("SELECT conf, decks, models FROM col").fetchone()
        settings, known, types = map(json.loads, row)
        borrowed = borrowed_guids(notes)
        for kind in (BASIC, CLOZE) if borrowed else ():
            twin = {"id": kind.id + _IMPORTED, "name": f"{kind.name} (imported)"}
            types[str(twin["id"])] = types[str(kind.id)] | twin
        for name, deck_id in decks.items():
            known.setdefault(str(deck_id), known["1"] | {"id": deck_id, "name": name})
        database.execute(
            "UPDATE col SET crt = ?, conf = ?, decks = ?, models = ?",
            (calendar.start, *map(json.dumps, (settings | calendar.settings, known, types))),
        )
        _insert(database, notes, borrowed, decks, progress, positions, calendar)
        database.commit()
        return database.serialize()


def _deck_id(name: str) -> int:
    """To Anki, names that differ in case are one deck, and every collection has "Default"."""
    return 1 if name.lower() == "default" else int(digest(name.lower(), size=6), 16) + 2


def _insert(
    database: sqlite3.Connection,
    notes: Sequence[Card],
    borrowed: dict[str, str],
    decks: dict[str, int],
    progress: Progress,
    positions: Sequence[int],
    calendar: Calendar,
) -> None:
    cards = [(at, note, ordinal) for at, note in enumerate(notes) for ordinal in ordinals(note)]
    first = max(1, int(time.time() * 1000) - len(cards))  # to Anki, an id is a time of creation
    _insert_rows(
        database,
        "notes",
        "(?, ?, ?, ?, -1, ?, ?, '', 0, 0, '')",
        _note_rows(notes, borrowed, first),
    )
    new = (
        (card_id, first + at, decks[note.deck], ordinal, note.mod, positions[at])
        for card_id, (at, note, ordinal) in enumerate(cards, first)
    )
    _insert_rows(database, "cards", "(?, ?, ?, ?, ?, -1, 0, 0, ?, 0, 0, 0, 0, 0, 0, 0, 0, '')", new)
    for card_id, (at, note, ordinal) in enumerate(cards if progress else (), first):
        if schedule := progress.get((note.guid, ordinal)):
            database.execute(
                "UPDATE cards SET (due, type, queue, ivl, factor, reps, lapses, left, data)"
                " = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
                (*calendar.columns(schedule, positions[at]), card_id),
            )
            reviews = calendar.log(card_id, schedule)
            database.executemany("INSERT INTO revlog VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", reviews)


def _insert_rows(
    database: sqlite3.Connection, table: str, form: str, rows: Iterator[tuple[int | str, ...]]
) -> None:
    """Many rows to a statement go in a third sooner than one by one."""
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        forms = ",".join([form] * len(batch))
        database.execute(f"INSERT INTO {table} VALUES {forms}", list(chain.from_iterable(batch)))


def _note_rows(
    notes: Sequence[Card], borrowed: dict[str, str], first: int
) -> Iterator[tuple[int | str, ...]]:
    for note_id, note in enumerate(notes, first):
        kind = (CLOZE if note.kind == "cloze" else BASIC).id + _IMPORTED * (note.guid in borrowed)
        guid, fields = borrowed.get(note.guid, note.guid), "\x1f".join(field_values(note))
        yield note_id, guid, kind, note.mod, " ".join(note.tags), fields
