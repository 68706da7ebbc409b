import itertools
import time

import pytest
from anki.collection import ImportAnkiPackageRequest
from fsrs import Rating

from gradeck.cli import main
from gradeck.study.database import open_database
from gradeck.study.material import card_key
from gradeck.study.schedule import CARDS
from tests.cards import vaults
from tests.sync.server import Server

_SECONDS_TAKEN = itertools.cycle(range(1, 50))


class Anki(vaults.Anki):
    def add(self, *values, kind="Basic", deck="Old", tags=()):
        note = self.new_note(self.models.by_name(kind))
        note.fields[: len(values)], note.tags = values, list(tags)
        self.add_note(note, self.decks.id(deck))
        return note

    def offer(self, package, **options):
        """As `take`, but Anki may skip notes."""
        return self.import_anki_package(
            ImportAnkiPackageRequest(package_path=str(package), options=options)
        ).log

    def answer(self, card, *ratings):
        for rating in ratings:
            card.load()
            card.timer_started = time.time() - next(_SECONDS_TAKEN)
            self.sched.answerCard(card, rating)
        card.load()

    def edit(self, front, tags=(), **fields):
        note = self.card(front).note()
        for name, value in fields.items():
            note[name] = value
        note.tags += tags
        self.update_note(note)

    def ratings(self, card):
        return self.db.list("SELECT ease FROM revlog WHERE cid = ? AND ease ORDER BY id", card.id)

    def active(self):
        return self.cards("-is:suspended")

    def everything(self):
        tables = ("notes", "cards", "revlog", "decks", "notetypes")
        return [self.db.all(f"SELECT * FROM {table}") for table in tables]


def key_of(card):
    return card_key(card.note()["Id"], card.ord)


def study(key, rating, at):
    """An answer in `gradeck study`."""
    with open_database() as database:
        return database.answer(CARDS, key, database.version(key), Rating(rating), at, seconds=2.5)


def studied(key):
    with open_database() as database:
        return database.history(key)


@pytest.fixture
def notes(tmp_path):
    return vaults.Notes(tmp_path / "notes")


@pytest.fixture
def anki(tmp_path_factory):
    collection = Anki(str(tmp_path_factory.mktemp("anki") / "collection.anki2"))
    yield collection
    collection.close()


@pytest.fixture
def server(anki):
    with Server(anki) as running:
        yield running


@pytest.fixture
def run(capsys):
    """Runs a command in this process, and gives all that it printed."""

    def run(*words, status=0):
        found = main(list(map(str, words)))
        printed = "".join(capsys.readouterr())
        assert status is None or found == status, printed
        return printed

    return run


@pytest.fixture
def sync(run, notes, server):
    def sync(*options, paths=(notes.root,), status=0):
        return run("sync", *paths, "--anki", server.address, *options, status=status)

    return sync
