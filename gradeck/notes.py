"""The notes that a command works on: the user's own, or a course's lessons."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gradeck.courses import add_course_option
from grader.course import Course

if TYPE_CHECKING:
    from cards.build import Build


@dataclass(frozen=True)
class LessonCard:
    guid: str
    path: Path
    line: int
    question: str


def add_notes_options(parser: argparse.ArgumentParser) -> None:
    """Adds `notes`, `tag` and `course`, the first three arguments of `load_notes`."""
    parser.add_argument(
        "notes",
        nargs="*",
        type=Path,
        metavar="NOTES",
        help="files or folders (default: the course's lessons)",
    )
    parser.add_argument("--tag", metavar="TAG", help="a tag that marks cards, besides #card")
    add_course_option(parser)


def load_notes(
    paths: Sequence[Path] = (),
    tag: str | None = None,
    course: Path | None = None,
    *,
    deck: str | None = None,
    refresh: bool = False,
    remember: bool = True,
) -> "Build":
    """The rendered, identified notes (`.notes`) and what is wrong with them (`.reports`).

    With `remember`, the ledger keeps the guids, so that they survive the next edit.
    """
    raise NotImplementedError


def build_deck(notes: str | Path | Sequence[str | Path], output: str | Path) -> "Build":
    """Turn the `#card` notes in these files or folders into the Anki package `output`."""
    raise NotImplementedError


def lesson_cards(course: Course) -> dict[str, LessonCard]:
    """The course's lesson cards by block id, without the `^`. Renders nothing."""
    raise NotImplementedError


# In the making, with these signatures:
#   cards.faces.cards_of(note, media_prefix="") -> list[Card]
#   cards.notetypes.ordinals(note) -> list[int]     (cheap: renders nothing)
#   cards.notetypes.CSS                             (put a side in <div class="card">; night mode
#                                                    follows a `nightMode` class on or above it)
#   cards.package.write_package(notes, output, progress=None) -> None
#   cards.single.make_note(key, question, answer, *, deck, mod, tags=(), trail=()) -> Note
#   gradeck.notes.write_deck(build, output)         (the package, then the ledger)
