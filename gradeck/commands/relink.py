"""`gradeck relink`: says that a card is, or is not, an earlier one."""

import argparse
from collections.abc import Iterator, Set
from pathlib import Path

from cards.build import Build
from cards.errors import CardsError
from cards.identity.ledger import Entry
from cards.model import Card, Report
from cards.vault.folders import find_root, is_shared
from gradeck import terminal
from gradeck.notes import load_notes
from gradeck.terminal import count

_CALLS_PRINTED = 10
_USAGE = """To make a card continue a removed one:  gradeck relink FILE:LINE ID
To make it start anew:                  gradeck relink FILE:LINE --new"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "card", metavar="FILE[:LINE]", help="a card; or a file or folder, to list its close calls"
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "earlier",
        nargs="?",
        metavar="EARLIER",
        help="the removed card that it continues: its id, or some words of its question",
    )
    choice.add_argument("--new", action="store_true", help="it is not the card it was taken for")
    parser.add_argument("--tag", metavar="TAG", help="a tag that marks cards, besides #card")


def run(args: argparse.Namespace) -> int:
    file, _, line = args.card.rpartition(":")
    if not (args.earlier or args.new):
        path = Path(file if file and line.isdecimal() else args.card)
        build = load_notes([path], args.tag, remember=False)
        calls = list(_close_calls(build, {card.guid for card in build.cards}))
        terminal.say("\n".join([*(calls or ["No close calls."]), _USAGE]))
        return 0
    if not (file and line.isdecimal()):
        raise CardsError(f"Name the card by its file and line, as in notes/a.md:12.\n{_USAGE}")
    card = _card_at(load_notes([Path(file)], args.tag, remember=False), args.card, int(line))
    assert card.path
    # The earlier card may have stood anywhere in the vault.
    root = find_root(card.path)
    build = load_notes([card.path if is_shared(root) else root], args.tag, remember=False)
    earlier = None if args.new else _removed_card(build, args.earlier)
    build.history.relink(card.guid, earlier)
    build.history.save(packaged=False)
    result = f"continues “{_short(earlier.question)}”" if earlier else "starts anew"
    terminal.say(f"The card at {args.card} {result}. Build the deck and import it again.")
    return 0


def say_close_calls(build: Build) -> None:
    changes = build.changes
    calls = list(_close_calls(build, {*changes.new, *changes.changed, *changes.moved}))
    if calls:
        terminal.say(f"{count(len(calls), 'close call')}, which `gradeck relink` can overrule:")
        terminal.say("\n".join(calls[:_CALLS_PRINTED]))
    if len(calls) > _CALLS_PRINTED:
        terminal.say("  … `gradeck relink NOTES` lists them all.")


def _close_calls(build: Build, guids: Set[str]) -> Iterator[str]:
    calls = build.history.close_calls()
    for card in build.cards:
        if card.path and card.guid in guids and (was := calls.get(card.guid)):
            text = f"“{_short(was.question)} / {_short(was.answer)}”"
            verdict = f"keeps the reviews of {text}"
            if was.guid != card.guid:
                verdict = f"is a new card, and not {text} (id {was.guid})"
            yield f"  {Report(card.path, card.line, verdict)}"


def _card_at(build: Build, name: str, line: int) -> Card:
    """Cards that share a setup overlap, so the nearest tag decides."""
    around = [card for card in build.cards if card.extent[0] <= line <= card.extent[2]]
    if not around:
        lines = ", ".join(str(card.line) for card in build.cards[:20])
        raise CardsError(f"There is no card at {name}. The file's cards are in lines {lines}.")
    return min(around, key=lambda card: abs(card.line - line))


def _removed_card(build: Build, words: str) -> Entry:
    removed = build.history.removed()
    found = [entry for entry in removed if entry.guid == words.removeprefix("Id:")]
    found = found or [entry for entry in removed if words.casefold() in entry.question.casefold()]
    if not found:
        raise CardsError(
            f"No removed card has the id or the words “{words}”. If another card was taken for it, "
            "first run `gradeck relink FILE:LINE --new` on that one."
        )
    if len(found) > 1:
        lines = [f"  {entry.guid}  {_short(entry.question)}" for entry in found[:20]]
        raise CardsError("\n".join(["Several removed cards fit. Give the id of one:", *lines]))
    return found[0]


def _short(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:59]}…"
