"""`gradeck deck`: notes to one Anki package."""

import argparse
import re
from collections import defaultdict
from pathlib import Path

from cards.anki.notetypes import ordinals, search_for
from cards.anki.package import blank_collection, is_own_package
from cards.build import Build, no_garbage_collection
from cards.errors import CardsError
from cards.files import replacing
from cards.text import deck_name
from gradeck import terminal
from gradeck.commands.relink import say_close_calls
from gradeck.notes import (
    add_notes_options,
    checked_output,
    chosen_notes,
    default_output,
    summary,
    syntax_hints,
    warn_of,
    write_deck,
)
from gradeck.study import deck_options
from gradeck.terminal import count

_LONGEST_PRINTED = 8000


def configure(parser: argparse.ArgumentParser) -> None:
    add_notes_options(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: NOTES.apkg, or course.apkg"
    )
    parser.add_argument(
        "--deck", metavar="NAME", help="put every card in this deck; it is remembered"
    )
    parser.add_argument("--watch", action="store_true", help="build again whenever a note changes")
    parser.add_argument(
        "--strict", action="store_true", help="fail, and write nothing, if anything is reported"
    )
    parser.add_argument(
        "--refresh",
        action="store_true",
        help="make Anki take every card, which overwrites edits and tags made there",
    )
    parser.add_argument(
        "--dismiss", action="store_true", help="stop listing the moves and removals listed so far"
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
    build = chosen_notes(
        args,
        deck=args.deck,
        refresh=args.refresh,
        dismiss=args.dismiss,
        remember=False,
        may_be_empty=args.mistakes,
        meanwhile=blank_collection,
    )
    warn_of(build.reports)
    if args.strict and build.reports:
        terminal.error(
            f"{count(len(build.reports), 'report')} under --strict: nothing was written."
        )
        return 1
    chosen, progress = deck_options.apply(args, build.cards)
    write_deck(build, output, chosen if args.mistakes else None, progress)
    cards = count(sum(len(ordinals(card)) for card in chosen), "card")
    decks = count(len({card.deck for card in chosen}), "deck")
    if args.mistakes:
        terminal.say("Wrote ", (str(output), "bold"), f": {cards} in {decks}.")
        return 0
    terminal.say("Wrote ", (str(output), "bold"), f": {cards} in {decks} ({build.changes}).")
    if build.remembered:
        options = ", ".join(build.remembered)
        terminal.say((f"Built with the remembered {options}. --forget drops that.", "dim"))
    if any(card.foreign_id or card.schedules for card in build.cards):
        # The other tool has not marked what was written since its user left it.
        for hint in syntax_hints(build):
            terminal.say(hint)
    if build.duplicates:
        terminal.say(
            summary(f"{count(len(build.duplicates), 'duplicate card')}:", build.duplicates)
        )
    say_close_calls(build)
    _say_what_is_left_to_do(build, output)
    return 0


def _say_what_is_left_to_do(build: Build, output: Path) -> None:
    to_do = build.history.to_do()
    steps = defaultdict(list)
    for entry in to_do["move"]:
        steps[f"move to {entry.deck}"].append(entry.guid)
    for entry in to_do["delete"]:
        steps["delete or suspend"].append(entry.guid)
    for entry in to_do["empty"]:
        steps["drop a removed gap or direction, run Tools, Empty Cards"].append(entry.guid)
    if not steps:
        return
    text = "".join(f"  To {step}:\n    {search_for(guids)}\n" for step, guids in steps.items())
    terminal.say("A package cannot move or delete cards. In Anki's browser, search for them:")
    if len(text) > _LONGEST_PRINTED:
        path = output.with_name(f"{output.name}.searches")
        with replacing(checked_output(path, _holds_searches)) as file:
            file.write(text.encode())
        text = f"  The searches are long, so they are in {path}."
    terminal.say(text.rstrip())
    terminal.say(("When that is done, build with --dismiss to clear this list.", "dim"))


def _holds_searches(path: Path) -> bool:
    return re.fullmatch(rb'(  To .*\n    "?Id:.*\n)+', path.read_bytes()) is not None


def _watch(args: argparse.Namespace, output: Path) -> int:
    from gradeck.watching import note_saves

    for turn, _ in enumerate(note_saves(args.notes, args.course)):
        try:
            _build(args, output)
            args.refresh = args.dismiss = args.forget = False
        except (CardsError, OSError) as error:
            terminal.error(str(error))
        if not turn:
            terminal.say(("Watching for changes (Ctrl+C stops).", "dim"))
    return 0
