"""An Anki collection with the note types and nothing else, which every package starts from."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from cards.anki.notetypes import BASIC, CLOZE, CSS, DESIGNED
from cards.vault.cache import Cache


def blank_collection() -> bytes:
    """Cached, as importing genanki takes longer than building a hundred cards."""
    cache = Cache(Path(__file__).parent, "blank")
    if not (blank := cache.get("card.css", CSS)):
        cache.put("card.css", CSS, blank := _make())
        cache.save()
    return blank


def _make() -> bytes:
    import genanki

    types = {
        kind.id: genanki.Model(
            kind.id,
            kind.name,
            [{"name": name} for name in kind.fields],
            [{"name": name, "qfmt": q, "afmt": a} for name, (q, a) in kind.templates.items()],
            CSS,
            genanki.Model.CLOZE if kind.is_cloze else genanki.Model.FRONT_BACK,
        ).to_json(DESIGNED, 1)
        for kind in (BASIC, CLOZE)
    }
    with closing(sqlite3.connect(":memory:")) as database:
        genanki.Package([]).write_to_db(database.cursor(), 0, None)
        database.execute("UPDATE col SET models = ?", [json.dumps(types)])
        for index in ("notes_usn", "notes_csum", "cards_usn", "cards_sched"):  # no import uses them
            database.execute(f"DROP INDEX ix_{index}")
        database.commit()
        return database.serialize()
