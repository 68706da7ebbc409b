"""The notes that a command works on: the user's own, or a course's lessons."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cards.errors import CardsError
from cards.extract.dialects import SYNTAXES
from gradeck import terminal
from gradeck.courses import add_course_option, find_course
from gradeck.workspace import find_workspace
from grader.course.folder import Course

if TYPE_CHECKING:
    from cards.build import Build, Edition
    from cards.model import Card, Progress, Report
    from cards.vault.sources import Source

_WHAT_A_CARD_IS = """A card is a question with the tag #card, and its answer below it:

    What does a neuron compute? #card
    A weighted sum of its inputs, passed through an activation function.

Folders are searched for .md, .markdown and .txt files. For another tag, use --tag."""

_REPORTS_LISTED = 20
_PLACES_LISTED = 3


class LessonCard(NamedTuple):
    guid: str
    path: Path
    line: int
    question: str


def add_notes_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that say which notes to read and how, for `chosen_notes`."""
    parser.add_argument(
        "notes",
        nargs="*",
        type=Path,
        metavar="NOTES",
        help="files or folders (default: the course's lessons)",
    )
    parser.add_argument(
        "--tag", metavar="TAG", help="a tag that marks cards, besides #card; it is remembered"
    )
    parser.add_argument(
        "--syntax",
        choices=SYNTAXES,
        metavar="NAME",
        help=f"also read cards written for another tool: {', '.join(SYNTAXES)}; it is remembered",
    )
    parser.add_argument(
        "--forget", action="store_true", help="drop the remembered --tag, --syntax and --deck"
    )
    add_course_option(parser)


def warn_of(reports: "Iterable[Report]") -> None:
    for line in _report_lines(list(reports)):
        terminal.warn(line)


def _report_lines(reports: "Sequence[Report]") -> Iterator[str]:
    """A long list is grouped by kind, with the commonest first."""
    if len(reports) <= _REPORTS_LISTED:
        yield from map(str, reports)
        return
    kinds = defaultdict(list)
    for report in reports:
        kinds[report.kind].append(report)
    for kind, group in sorted(kinds.items(), key=lambda item: -len(item[1])):
        if len(group) <= _PLACES_LISTED:
            yield from map(str, group)
        else:
            yield summary(f"{kind} ({len(group):,} times)", group)


def summary(title: str, reports: "Sequence[Report]") -> str:
    """The title, and below it the first few of the reports."""
    lines = [
        r.place if r.message == r.kind and title.startswith(r.kind) else str(r)
        for r in reports[:_PLACES_LISTED]
    ]
    if more := len(reports) - len(lines):
        lines.append(f"and {more:,} more")
    return "\n    ".join([title, *lines])


def chosen_notes(args: argparse.Namespace, **how: Any) -> "Build":
    """`load_notes` for a command with `add_notes_options`. `how` holds its other keywords."""
    return load_notes(
        args.notes, args.tag, args.course, syntax=args.syntax, forget=args.forget, **how
    )


def load_notes(
    paths: Sequence[Path] = (),
    tag: str | None = None,
    course: Path | None = None,
    *,
    deck: str | None = None,
    syntax: str | None = None,
    forget: bool = False,
    refresh: bool = False,
    dismiss: bool = False,
    remember: bool = True,
    check_maths: bool = False,
    may_be_empty: bool = False,
    meanwhile: Callable[[], object] = lambda: None,
) -> "Build":
    """The rendered, identified cards (`.cards`) and what is wrong with them (`.reports`).

    With `remember`, the ledger keeps the guids, so that they survive the next edit, and the vault
    keeps `tag`, `syntax` and `deck`. Writing a package does both too.
    """
    from cards.build import Options, build
    from cards.identity.ledger import Ledger
    from cards.vault.sources import find_sources

    if paths:
        sources, ledger, edition = find_sources(paths), None, _lessons_among(paths, course)
    else:
        found = find_course(course, Path.cwd())
        sources, edition = [_lessons(found)], _edition(found, found.settings_file.parent)
        ledger = Ledger(found.settings_file.parent, private=f"course {found.id}")
    options = Options(tag, deck, refresh, check_maths, edition, dismiss, syntax, forget, meanwhile)
    with terminal.progress("Reading notes"):
        built = build(sources, options, ledger)
    if not (built.cards or may_be_empty):
        where = ", ".join(map(str, paths)) or "the course's lessons"
        lines = [f"No cards in {where}.", *_report_lines(built.reports), ""]
        raise CardsError(
            "\n".join([*lines, *(f"{hint}\n" for hint in syntax_hints(built)), _WHAT_A_CARD_IS])
        )
    if remember:
        built.history.save(packaged=False)
    return built


def syntax_hints(build: "Build") -> Iterator[str]:
    for syntax, paths in sorted(build.likely_syntaxes.items(), key=lambda item: -len(item[1])):
        files = f"{paths[0].name} seems" if len(paths) == 1 else f"{len(paths):,} files seem"
        yield f"{files} to be written for {syntax}. To read that, add --syntax {syntax}."


def write_deck(
    build: "Build",
    output: Path,
    selection: "Sequence[Card] | None" = None,
    progress: "Progress | None" = None,
) -> None:
    """Packages the build, or a selection in its place. No package appears without its ledger."""
    from cards.anki.package import is_own_package, write_package
    from cards.files import replacing

    output = checked_output(output, is_own_package)
    with terminal.progress("Writing the package"), replacing(output) as file:
        write_package(build.cards if selection is None else selection, file, progress)
        build.history.save(packaged=selection is None)


def build_deck(
    notes: str | Path | Sequence[str | Path],
    output: str | Path,
    *,
    tag: str | None = None,
    syntax: str | None = None,
    deck: str | None = None,
) -> "Build":
    """Turn the cards in these files or folders into the Anki package `output`.

    The keywords are the options of `gradeck deck`, and are remembered in the same way.
    """
    paths = [Path(notes)] if isinstance(notes, str | Path) else [Path(path) for path in notes]
    build = load_notes(paths, tag, syntax=syntax, deck=deck, remember=False)
    write_deck(build, Path(output))
    return build


def checked_output(output: Path, is_own: Callable[[Path], bool]) -> Path:
    """Refuses to replace a file, unless it is empty or `is_own` knows it as an earlier output."""
    from cards.vault.folders import is_note

    if output.is_dir():
        raise CardsError(f"{output} is a folder. Give -o the name of a file.")
    if is_note(output.name) or is_note(output.resolve().name):
        raise CardsError(f"{output} is named like a note, and notes are never written to.")
    if output.exists() and not (output.is_file() and (not output.stat().st_size or is_own(output))):
        raise CardsError(
            f"{output} is already there, and is not an earlier output of this command. "
            "Move it, or choose another name with -o."
        )
    return output


def default_output(paths: Sequence[Path], suffix: str) -> Path:
    """In the current folder, named after the notes."""
    if len(paths) != 1:
        return Path(f"{'notes' if paths else 'course'}{suffix}")
    path = paths[0].resolve()
    return Path(f"{(path.name if path.is_dir() else path.stem) or 'notes'}{suffix}")


def lesson_cards(course: Course) -> dict[str, LessonCard]:
    """The course's lesson cards by block id, without the `^`."""
    from cards.identity.guids import published_guid
    from cards.render.drafts import draft_notes

    source = _lessons(course)
    cards: dict[str, LessonCard] = {}
    for name, file in draft_notes(source.vault, source.notes, None, False).items():
        for draft in file.drafts:
            if draft.block_id:
                guid = published_guid(course.id, draft.block_id, bool(draft.gaps))
                card = LessonCard(guid, source.vault.root / name, draft.line, draft.question)
                cards.setdefault(draft.block_id, card)
    return cards


def _lessons(course: Course) -> "Source":
    from cards.vault.contents import Vault
    from cards.vault.sources import Source

    names = [path.name for path in map(course.lesson, course.exercises) if path.exists()]
    return Source(Vault(course.settings_file.parent.resolve()), [""], dict.fromkeys(names))


def _edition(course: Course, folder: Path) -> "Edition":
    from cards.build import Edition

    decks = {
        folder.resolve() / course.lesson(name).name: f"{course.title}::{number:02} {name}"
        for number, name in enumerate(course.exercises, 1)
    }
    return Edition(course.id, decks)


def _lessons_among(paths: Sequence[Path], course: Path | None) -> "Edition | None":
    """A workspace's copies of the lessons hold the same cards as the course's own."""
    workspace = next(filter(None, map(find_workspace, paths)), None)
    return _edition(find_course(course, workspace), workspace) if workspace else None
