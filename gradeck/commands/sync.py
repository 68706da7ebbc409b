"""`gradeck sync`: bring a running Anki in line with the notes."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from cards.anki.live import ADDRESS, KEY_VARIABLE, Anki
from cards.anki.takeover import REPLACED, Takeover
from cards.build import Build
from cards.errors import CardsError
from cards.identity.ledger import Entry
from cards.model import Card, Report
from cards.text import deck_name, plain
from gradeck import terminal
from gradeck.commands.relink import say_close_calls
from gradeck.errors import UserError
from gradeck.notes import add_notes_options, chosen_notes, warn_of
from gradeck.study.database import open_database
from gradeck.sync import steps
from gradeck.sync.memory import open_memory
from gradeck.sync.plan import REMOVED, Plan, make_plan
from gradeck.sync.reviews import Exchanged
from gradeck.terminal import count

_LISTED = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add_notes_options(parser)
    parser.add_argument("--deck", metavar="NAME", help="put every card in this deck")
    parser.add_argument("--watch", action="store_true", help="sync again whenever a note changes")
    parser.add_argument(
        "--dry-run", action="store_true", help="list what would change, and change nothing"
    )
    parser.add_argument(
        "--take-over",
        action=argparse.BooleanOptionalAction,
        help="replace the cards that Anki has from elsewhere, or add beside them (default: ask)",
    )
    parser.add_argument(
        "--refresh", action="store_true", help="undo the edits, moves and deletions made in Anki"
    )
    parser.add_argument(
        "--anki", default=ADDRESS, metavar="URL", help=f"AnkiConnect's address (default: {ADDRESS})"
    )


def run(args: argparse.Namespace) -> int:
    if args.deck is not None and not deck_name(args.deck):
        raise CardsError("--deck needs a name.")
    if not args.watch:
        _sync(args)
        return 0
    from gradeck.watching import note_saves

    may_ask = True
    for turn, _ in enumerate(note_saves(args.notes, args.course)):
        try:
            _sync(args, may_ask)
            args.refresh = may_ask = False
        except (CardsError, UserError, OSError) as error:
            terminal.error(str(error))
        if not turn:
            terminal.say(("Watching for changes (Ctrl+C stops).", "dim"))
    return 0


def _sync(args: argparse.Namespace, may_ask: bool = True) -> None:
    build = chosen_notes(args, deck=args.deck, remember=False)
    warn_of(build.reports)
    removed = _removed(build, args.notes)
    anki = Anki(args.anki, os.environ.get(KEY_VARIABLE))
    with open_memory(anki.profile) as memory, open_database() as database:
        with terminal.progress("Reading Anki"):
            plan = make_plan(anki, memory, build, removed, args.refresh)
        if args.take_over is False:
            plan.refuse_takeovers()
        if plan.takeovers:
            _show_takeovers(plan.takeovers, everything=args.dry_run)
            if not (args.dry_run or args.take_over or (may_ask and _is_confirmed())):
                terminal.say("They wait for --take-over, or for --no-take-over to keep both.")
                plan.postpone_takeovers()
        with terminal.progress("Syncing"):
            step = steps.rehearse if args.dry_run else steps.carry_out
            exchanged = step(plan, anki, memory, database, build)
    if args.dry_run:
        _list_changes(plan)
    else:
        build.history.dismiss({card.guid for card in build.cards} | {e.guid for e in removed})
        build.history.save(packaged=True)
    _summarise(plan, exchanged, args.dry_run)
    say_close_calls(build)


def _removed(build: Build, paths: Sequence[Path]) -> list[Entry]:
    """A folder that has lost every card is more likely unmounted or half copied than emptied."""
    removed = build.history.removed()
    for path in paths if removed and len(paths) > 1 else ():
        folder = path.resolve()
        if folder.is_dir() and not any(c.path and folder in c.path.parents for c in build.cards):
            terminal.warn(f"{path} has no cards, so none of its earlier ones is suspended.")
            prefix = plain(f"{folder.as_posix()}/")
            removed = [entry for entry in removed if not entry.file.startswith(prefix)]
    return removed


def _show_takeovers(takeovers: Sequence[Takeover], everything: bool) -> None:
    decks = Counter(card.deck for takeover in takeovers for card in takeover.originals.values())
    terminal.say(f"Anki has {count(decks.total(), 'card')} of these notes from elsewhere:")
    for deck, number in sorted(decks.items()):
        terminal.say(f"  {number:,} in {deck}")
    for card, note, _ in takeovers if everything else takeovers[:_LISTED]:
        terminal.say(f"  {_about(card, f'replaces nid:{note.id}')}")
    if len(takeovers) > _LISTED and not everything:
        terminal.say("  … --dry-run lists them all.")
    terminal.say(
        "A takeover gives their due dates, reviews and tags to gradeck's cards. "
        f"The originals stay, suspended and tagged {REPLACED}."
    )


def _is_confirmed() -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    print("Take them over? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _list_changes(plan: Plan) -> None:
    lines = [_about(card, f"add to {card.deck}") for card in plan.new]
    lines += [_about(card, "update") for card in plan.changed]
    lines += [_about(card, f"move to {card.deck}") for card in plan.moved]
    lines += [_about(card, "bring back") for card in plan.restored]
    lines += [f"“{entry.question}”: suspend, and tag {REMOVED}" for entry in plan.removed]
    lines += [_about(card, "stays deleted") for card in plan.deleted]
    if lines:
        terminal.say("\n".join(f"  {line}" for line in lines))


def _summarise(plan: Plan, exchanged: Exchanged, dry_run: bool) -> None:
    for card in plan.conflicts:
        terminal.warn(_about(card, f"edited both here and in Anki (Id:{card.guid})"))
    if plan.conflicts:
        terminal.warn("Anki keeps its text until the two agree, or you sync with --refresh.")
    successors = {takeover.card.guid for takeover in plan.takeovers}
    numbers = {
        "new": sum(card.guid not in successors for card in plan.new),
        "changed": len(plan.changed),
        "moved": len(plan.moved),
        "removed": len(plan.removed),
        "brought back": len(plan.restored),
        "taken over": len(successors),
    }
    parts = [f"{number:,} {kind}" for kind, number in numbers.items() if number]
    for number, way in zip(exchanged, ("from Anki", "to Anki"), strict=True):
        parts += [f"{count(number, 'review')} {way}"] if number else []
    if parts:
        terminal.say(f"{'Would sync' if dry_run else 'Synced'}: {', '.join(parts)}.")
    else:
        terminal.say("Nothing to change.")
    if plan.deleted:
        left_out = f"Left out: {count(len(plan.deleted), 'card')} that you deleted in Anki."
        terminal.say((left_out, "dim"))


def _about(card: Card, message: str) -> str:
    return str(Report(card.path or Path(), card.line, message))
