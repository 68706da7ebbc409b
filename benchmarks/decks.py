"""`gradeck deck` beside ankdown and markdown-anki-decks on the same cards, and on large inputs."""

import random
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

from benchmarks.harness import (
    GRADECK,
    Timed,
    Timing,
    checked,
    in_turns,
    measure,
    peer,
    print_table,
    ratio,
    scratch,
    seconds,
)

CARDS_PER_FILE = 50
EDIT = "corrected"
ROUNDS = 15
FORMS = {
    "gradeck": "## {} #card\n\n{}\n\n",
    "ankdown": "{}\n%\n{}\n---\n",
    "markdown-anki-decks": "## {}\n\n{}\n\n",
}


def cards(number: int) -> Iterator[tuple[str, str]]:
    """Questions and answers with maths and lists, of which no two lines are alike."""
    rng = random.Random(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
    vocabulary = ["".join(rng.choices(syllables, k=rng.randint(1, 4))) for _ in range(20_000)]

    def words(length: int) -> str:
        return " ".join(rng.choices(vocabulary, k=length))

    for n in range(number):
        yield (
            f"What is the {words(2)} of $f_{{{n}}}(x)$ in {words(1)}?",
            f"The **{words(1)}** is $\\frac{{x^2}}{{{n}}}$ when {words(6)}.\n\n"
            f"$$\\sum_{{i=1}}^{{{n}}} w_i x_i + b$$\n\n"
            f"- {words(4)}\n- {words(2)} $a_{{{n}}} < b$\n- `{words(1)}` {words(3)}",
        )


def write_notes(folder: Path, tool: str, number: int, per_file: int = CARDS_PER_FILE) -> Path:
    folder.mkdir()
    texts = [FORMS[tool].format(*card) for card in cards(number)]
    for start in range(0, number, per_file):
        text = "".join(texts[start : start + per_file])
        if tool == "ankdown":  # it takes the delimiters that Anki does
            text = re.sub(r"\$(.+?)\$", r"\\(\1\\)", re.sub(r"\$\$(.+?)\$\$", r"\\[\1\\]", text))
        (folder / f"chapter {start // per_file}.md").write_text(text, "utf-8")
    return folder


def packaged(*packages: Path) -> dict[str, str]:
    """The fields of each card by guid, once it is sure that all have their list and their maths."""
    notes: dict[str, str] = {}
    for package in packages:
        with ZipFile(package) as archive, closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(archive.read("collection.anki2"))
            notes |= database.execute("SELECT guid, flds FROM notes JOIN cards ON nid = notes.id")
    assert all(fields.count("<li>") == 3 and "\\sum" in fields for fields in notes.values())
    return notes


class Notes:
    """A vault, and the timed things that happen to it."""

    def __init__(
        self, work: Path, number: int, per_file: int = CARDS_PER_FILE, runs: int = 1
    ) -> None:
        self.number = number
        self.folder = write_notes(work / f"gradeck-{number}", "gradeck", number, per_file)
        self._work = work
        self._runs = runs
        self._guids: set[str] = set()

    def first_build(self) -> Timing:
        """With an empty cache, as right after installing."""

        def forget() -> None:
            shutil.rmtree(self.folder / ".gradeck", ignore_errors=True)
            shutil.rmtree(self._work / "cache", ignore_errors=True)
            self._guids.clear()

        return self._build(forget, f"{self.number:,} new")

    def new_vault(self) -> Timing:
        """A first build where other notes were built before, so the blank collection is cached."""

        def forget() -> None:
            shutil.rmtree(self.folder / ".gradeck")
            self.folder = self.folder.rename(f"{self.folder}x")

        return self._build(forget, f"{self.number:,} new")

    def one_edit(self) -> Timing:
        def edit() -> None:
            note = min(self.folder.glob("*.md"))
            note.write_text(note.read_text().replace(" when ", f" when {EDIT} ", 1))

        timing = self._build(edit, "0 new, 1 changed")
        assert sum(EDIT in fields for fields in packaged(self._work / "own.apkg").values()) == 1
        return timing

    def all_renamed(self) -> Timing:
        def rename() -> None:
            for note in list(self.folder.glob("*.md")):
                note.rename(note.with_stem(f"{note.stem}x"))
            self.folder = self.folder.rename(f"{self.folder}x")

        return self._build(rename, f"{self.number:,} moved")

    def all_edited(self) -> Timing:
        def edit() -> None:
            for note in self.folder.glob("*.md"):
                note.write_text(note.read_text().replace("? #card", " here? #card"))

        return self._build(edit, f"{self.number:,} changed")

    def preview(self) -> Timing:
        page = self._work / "own.html"
        timing = measure([*GRADECK, "preview", self.folder, "-o", page], runs=1)
        assert page.read_text("utf-8").count("<article") == self.number
        return timing

    def _build(self, before: Callable[[], None], says: str) -> Timing:
        link, package = self._work / "notes", self._work / "own.apkg"

        def prepare() -> None:
            before()
            link.unlink(missing_ok=True)
            link.symlink_to(self.folder)

        timing = measure([*GRADECK, "deck", link, "-o", package], runs=self._runs, before=prepare)
        guids = set(packaged(package))
        assert says in timing.output, timing.output
        assert len(guids) == self.number and guids >= self._guids, "cards were lost"
        self._guids = guids
        return timing


def ankdown(work: Path, number: int) -> Timed:
    notes, package = write_notes(work / f"ankdown-{number}", "ankdown", number), work / "peer.apkg"
    command = [peer("ankdown") / "ankdown", "-r", notes, "-p", package]
    return checked(command, lambda _: len(packaged(package)) == number)


def markdown_anki_decks(work: Path, number: int) -> Timing:
    name = "markdown-anki-decks"
    notes, output = write_notes(work / name, name, number), work / "packages"
    output.mkdir()
    timing = measure([peer(name, name, "click<8.2") / "mdankideck", notes, output], runs=1)
    assert len(packaged(*output.iterdir())) == number
    return timing


def against_peers(work: Path) -> Iterator[tuple[str, ...]]:
    def row(label: str, own: Timing, name: str, other: Timing) -> tuple[str, ...]:
        times = seconds(own.seconds), name, seconds(other.seconds)
        wall, cpu = ratio(other.seconds, own.seconds), ratio(other.cpu_seconds, own.cpu_seconds)
        return label, *times, wall, cpu

    notes = Notes(work, 100)
    first, another, rebuilt, quick = in_turns(
        ROUNDS, notes.first_build, notes.new_vault, notes.one_edit, ankdown(work, 100)
    )
    yield row("100 cards, first build", first, "ankdown", quick)
    yield row("100 cards, first build of another vault", another, "ankdown", quick)
    yield row("100 cards, after one edit", rebuilt, "ankdown", quick)
    notes = Notes(work, 10_000)
    first, rebuilt, quick = in_turns(
        ROUNDS, notes.first_build, notes.one_edit, ankdown(work, 10_000)
    )
    yield row("10,000 cards, after one edit", rebuilt, "ankdown", quick)
    yield row("10,000 cards, first build", first, "ankdown", quick)
    slow = markdown_anki_decks(work, 10_000)
    yield row("10,000 cards, first build", first, "markdown-anki-decks", slow)


def growth(work: Path) -> Iterator[tuple[str, ...]]:
    steps = {
        "first build": Notes.first_build,
        "one edit": Notes.one_edit,
        "vault and every file renamed": Notes.all_renamed,
        "every question edited": Notes.all_edited,
        "preview": Notes.preview,
    }
    for number, per_file in ((500, 500), (5_000, 5_000), (10_000, 50), (100_000, 50)):
        notes = Notes(work, number, per_file, runs=5 if number <= 10_000 else 1)
        size = f"{number:,} cards{' in one note' if number == per_file else ''}"
        for name, step in steps.items():
            timing = step(notes)
            times = seconds(timing.seconds), seconds(timing.cpu_seconds)
            yield size, name, *times, f"{timing.megabytes:.0f} MB"


def main() -> None:
    with scratch() as work:
        header = ("Work", "gradeck", "Peer", "Its time", "Speed", "By CPU time")
        print_table(header, against_peers(work))
    with scratch() as work:
        print_table(("Notes", "Work", "Time", "CPU time", "Memory"), growth(work))


if __name__ == "__main__":
    main()
