"""`gradeck deck`: notes to one Anki package."""

import argparse
from pathlib import Path

from cards.anki.notetypes import ordinals, search_for
from cards.anki.package import is_own_package
from cards.build import no_garbage_collection
from cards.errors import CardsError
from cards.identity.changes import Changes
from cards.text import deck_name
from cards.vault.folders import is_shared
from cards.vault.sources import find_sources
from gradeck import terminal
from gradeck.courses import find_course
from gradeck.notes import add_notes_options, checked_output, default_output, load_notes, write_deck
from gradeck.study import deck_options
from gradeck.terminal import count

_LONGEST_PRINTED = 8000


def configure(parser: argparse.ArgumentParser) -> None:
    add_notes_options(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: NOTES.apkg, or course.apkg"
    )
    parser.add_argument("--deck", metavar="NAME", help="put every card in this deck")
    parser.add_argument("--watch", action="store_true", help="build again whenever a note changes")
    parser.add_argument(
        "--strict", action="store_true", help="fail, and write nothing, if anything is reported"
    )
    parser.add_argument(
        "--refresh", action="store_true", help="make Anki take every card, even those edited there"
    )
    deck_options.configure(parser)


def run(args: argparse.Namespace) -> int:
    if args.deck is not None and not deck_name(args.deck):
        raise CardsError("--deck needs a name.")
    named = Path("mistakes.apkg") if args.mistakes else default_output(args.notes, ".apkg")
    output = checked_output(args.output or named, is_own_package)
    return _watch(args, output) if args.watch else _build(args, output)


@no_garbage_collection()
def _build(args: argparse.Namespace, output: Path) -> int:
    build = load_notes(
        args.notes,
        args.tag,
        args.course,
        deck=args.deck,
        refresh=args.refresh,
        remember=False,
        may_be_empty=args.mistakes,
    )
    for report in build.reports:
        terminal.warn(str(report))
    if args.strict and build.reports:
        terminal.error(
            f"{count(len(build.reports), 'report')} under --strict: nothing was written."
        )
        return 1
    notes, progress = deck_options.apply(args, build.notes)
    write_deck(build, output, notes, progress)
    cards = count(sum(len(ordinals(note)) for note in notes), "card")
    decks = count(len({note.deck for note in notes}), "deck")
    if notes is not build.notes:
        terminal.say("Wrote ", (str(output), "bold"), f": {cards} in {decks}.")
        return 0
    terminal.say("Wrote ", (str(output), "bold"), f": {cards} in {decks} ({build.changes}).")
    _say_what_is_left_to_do(build.changes, output)
    return 0


def _say_what_is_left_to_do(changes: Changes, output: Path) -> None:
    steps = [(f"move to {deck}", guids) for deck, guids in changes.new_decks.items()]
    steps += [("delete or suspend", changes.removed)] if changes.removed else []
    if not steps:
        return
    text = "".join(f"  To {step}:\n    {search_for(guids)}\n" for step, guids in steps)
    terminal.say("A package cannot move or delete cards. In Anki's browser, search for them:")
    if len(text) > _LONGEST_PRINTED:
        path = output.with_name(f"{output.name}.searches")
        path.write_text(text, "utf-8")
        text = f"  The searches are long, so they are in {path}."
    terminal.say(text.rstrip())


def _watch(args: argparse.Namespace, output: Path) -> int:
    from gradeck.watching import saves

    paths = args.notes or [find_course(args.course, Path.cwd()).settings_file.parent]
    sources = find_sources(paths)
    vaults = [source.vault for source in sources]
    deep = any(source.folders or not is_shared(source.vault.root) for source in sources)
    roots = [vault.root for vault in vaults]
    for turn, _ in enumerate(saves(roots, lambda path: any(v.uses(path) for v in vaults), deep)):
        try:
            _build(args, output)
            args.refresh = False
        except (CardsError, OSError) as error:
            terminal.error(str(error))
        if not turn:
            terminal.say(("Watching for changes (Ctrl+C stops).", "dim"))
    return 0
