"""`gradeck preview`: the cards as one HTML page."""

import argparse
from pathlib import Path

from cards.anki.notetypes import ordinals
from cards.files import replacing
from cards.render.preview.page import holds_its_media, preview_page
from gradeck import terminal
from gradeck.notes import add_notes_options, checked_output, chosen_notes, default_output, warn_of


def configure(parser: argparse.ArgumentParser) -> None:
    add_notes_options(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: NOTES.html, or course.html"
    )


def run(args: argparse.Namespace) -> int:
    named = default_output(args.notes, ".html")
    output = checked_output(args.output or named, _is_preview)
    build = chosen_notes(args, remember=False, check_maths=True)
    warn_of(build.reports)
    with terminal.progress("Writing the page"), replacing(output) as file:
        for text in preview_page(
            named.stem, build.notes, [*build.reports, *build.duplicates], args.notes
        ):
            file.write(text.encode(errors="replace"))
    cards = terminal.count(sum(len(ordinals(card)) for card in build.notes), "card")
    terminal.say("Wrote ", (str(output), "bold"), f": {cards}. Open it in a browser.")
    if not holds_its_media(build.notes):
        terminal.say("Its pictures and sounds are large, so it links to them on this computer.")
    return 0


def _is_preview(path: Path) -> bool:
    """Whether the file starts as every page that this command has written does."""
    with path.open("rb") as file:
        head = file.read(4096).decode(errors="replace")
    signs = ("media-src data:", " · gradeck</title>")
    return head.startswith("<!doctype html>") and all(sign in head for sign in signs)
