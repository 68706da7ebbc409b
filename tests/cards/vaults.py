"""A folder of notes to build, and a real Anki collection to import it into."""

import html
import re
import shutil

from anki.collection import Collection, ImportAnkiPackageOptions, ImportAnkiPackageRequest

from gradeck.notes import build_deck, load_notes


def text(markup):
    markup = re.sub(r"<style\b.*?</style>", "", markup, flags=re.S)
    markup = re.sub(r"</?(p|pre|div|li|br|td|th|h\d)\b[^>]*>", " ", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


class Notes:
    def __init__(self, root):
        self.root = root
        self.package = root.parent / f"{root.name}.apkg"
        self.ledger = root / ".gradeck" / "ledger.tsv"
        root.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        for name, content in ({"a.md": files} if isinstance(files, str) else files).items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        return self

    def replace(self, files):
        for path in self.root.iterdir():
            if path.name != ".gradeck":
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        return self.write(files)

    def load(self, **options):
        return load_notes([self.root], remember=False, **options)

    def build(self, *parts):
        return build_deck([self.root / part for part in parts] or self.root, self.package)

    def guids(self, *parts):
        return {text(note.front): note.guid for note in self.build(*parts).notes}


class Anki(Collection):
    def take(self, package, progress=False):
        options = ImportAnkiPackageOptions(with_scheduling=progress)
        request = ImportAnkiPackageRequest(package_path=str(package), options=options)
        log = self.import_anki_package(request).log
        assert not log.conflicting
        return log

    def cards(self, search=""):
        return [self.get_card(card) for card in sorted(self.find_cards(search))]

    def card(self, front):
        [card] = [card for card in self.cards() if front in text(card.question())]
        return card

    def review_all(self):
        for card in self.cards("is:new"):
            card.start_timer()
            self.sched.answerCard(card, 4)

    def mark_all(self):
        """As if it was done long ago, since Anki skips an update that is older than an edit."""
        for note in map(self.get_note, self.find_notes("")):
            mod = note.mod
            note["Extra"], note.tags = "Mine", [*note.tags, "marked"]
            self.update_note(note)
            self.db.execute("UPDATE notes SET mod = ? WHERE id = ?", mod, note.id)
