"""`gradeck import` on packages that Anki's library exports, from 100 to 100,000 cards."""

import shutil
from pathlib import Path

from anki.collection import AddNoteRequest, Collection, ExportAnkiPackageOptions
from anki.decks import DeckId

from benchmarks.harness import GRADECK, measure, print_table, scratch, seconds

SIZES = (100, 10_000, 100_000)
DECKS = 20
PICTURE_EVERY = 50


def note(number: int) -> tuple[str, list[str]]:
    """A note type and its fields. Each note makes one card."""
    if number % PICTURE_EVERY == 0:
        return "Basic", [f"What does figure {number} show?", f'<img src="{number}.png">']
    if number % 3 == 0:
        return "Basic", [f"das Wort {number}", f"the word {number}"]
    if number % 3 == 1:
        steps = rf"<ul><li>It is \({number} x^{{{number - 1}}}\),</li><li>by a <b>rule</b>.</ul>"
        return "Basic", [rf"What is the derivative of \(x^{{{number}}}\)?", steps]
    return "Cloze", [f"<div>Item&nbsp;{number} is {{{{c1::<i>here</i>::where?}}}}.</div>", "a<br>b"]


def write_package(folder: Path, cards: int) -> Path:
    collection = Collection(str(folder / "collection.anki2"))
    decks = [collection.decks.id(f"Course::Chapter {number}") for number in range(DECKS)]
    requests = []
    for number in range(cards):
        kind, fields = note(number)
        made = collection.new_note(collection.models.by_name(kind) or {})
        made.fields, made.tags = fields, ["course::maths", f"week{number % 12}"]
        requests.append(AddNoteRequest(made, DeckId(decks[number % DECKS] or 1)))
    collection.add_notes(requests)
    for number in range(0, cards, PICTURE_EVERY):
        collection.media.write_data(f"{number}.png", str(number).encode() * 2000)
    options = ExportAnkiPackageOptions(with_media=True)
    collection.export_anki_package(out_path=str(folder / "deck.apkg"), options=options, limit=None)
    collection.close()
    return folder / "deck.apkg"


def row(cards: int) -> list[str]:
    with scratch() as folder:
        notes = folder / "notes"
        package = write_package(folder, cards)
        timing = measure(
            [*GRADECK, "import", package, "-o", notes],
            runs=3 if cards < SIZES[-1] else 1,
            before=lambda: shutil.rmtree(notes, ignore_errors=True),
        )
        assert sum(path.read_text("utf-8").count(" #card") for path in notes.glob("*.md")) == cards
        assert len(list(notes.glob("media/*.png"))) == cards // PICTURE_EVERY
    each = f"{timing.cpu_seconds / cards * 1000:.2f} ms"
    times = seconds(timing.seconds), seconds(timing.cpu_seconds)
    return [f"{cards:,}", *times, each, f"{timing.megabytes:.0f} MB"]


def main() -> None:
    print_table(["Cards imported", "Time", "CPU", "CPU per card", "Memory"], map(row, SIZES))


if __name__ == "__main__":
    main()
