"""Packages made by Anki's own library and by genanki."""

import sqlite3
import zipfile
from contextlib import closing

import genanki
from anki.collection import Collection, ExportAnkiPackageOptions, ImportAnkiPackageRequest

BASIC = genanki.BASIC_MODEL
CLOZE = genanki.CLOZE_MODEL


class Anki:
    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        self.collection = Collection(str(folder / "collection.anki2"))

    def note_type(self, name, fields, *templates, cloze=False):
        models = self.collection.models
        model = models.new(name)
        model["type"] = int(cloze)
        for field in fields:
            models.add_field(model, models.new_field(field))
        for number, (front, back) in enumerate(templates):
            template = models.new_template(f"Card {number}") | {"qfmt": front, "afmt": back}
            models.add_template(model, template)
        models.add(model)

    def add(self, *values, kind="Basic", deck="Deck", tags=()):
        note = self.collection.new_note(self.collection.models.by_name(kind))
        note.fields[: len(values)] = values
        note.tags = list(tags)
        self.collection.add_note(note, self.collection.decks.id(deck))
        return note

    def load(self, package):
        self.collection.import_anki_package(ImportAnkiPackageRequest(package_path=str(package)))

    def export(self, legacy=False):
        path = self.folder / "export.apkg"
        options = ExportAnkiPackageOptions(with_scheduling=True, with_media=True, legacy=legacy)
        self.collection.export_anki_package(out_path=str(path), options=options, limit=None)
        return path


def generated(path, *notes, deck="Deck", model=BASIC):
    """genanki's package of these fields. Unlike Anki, it accepts any deck name."""
    made = genanki.Deck(1234, deck)
    for number, fields in enumerate(notes):
        made.add_note(genanki.Note(model, list(fields), guid=str(number)))
    genanki.Package(made).write_to_file(path)
    return path


def rezip(path, changes):
    with zipfile.ZipFile(path) as package:
        entries = {name: package.read(name) for name in package.namelist()} | changes
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in entries.items():
            if content is not None:
                package.writestr(name, content)
    return path


def run_sql(path, script):
    """Change the database of a package from genanki."""
    with zipfile.ZipFile(path) as package:
        database = path.with_suffix(".db")
        database.write_bytes(package.read("collection.anki2"))
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)
    return rezip(path, {"collection.anki2": database.read_bytes()})
