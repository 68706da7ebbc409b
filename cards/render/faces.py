"""A note's cards as a browser shows them: what Anki does with gaps, maths and sounds."""

import re
from collections.abc import Callable, Set
from itertools import takewhile
from pathlib import Path

from cards.anki.notetypes import CSS, GAP_OPENER, back_side, front_side, ordinals, source_field
from cards.model import Card, Faces
from cards.text import plain
from cards.vault.suffixes import VIDEOS

STYLES = CSS + Path(__file__).with_name("face.css").read_text("utf-8")
SCRIPT = Path(__file__).with_name("face.js")
"""It draws the formulas, which are TeX until then."""
_GAP_PART = re.compile(rf"{GAP_OPENER.pattern}|(::[^{{}}]*?)?\}}\}}")
_LIVE_PART = re.compile(
    r'<code\b.*?</code>|<img [^>]*?src="(?P<image>[^"]*)"[^>]*>|<[^>]*>'
    r"|\[sound:(?P<sound>[\w.-]+)\]"
    r"|\\\((?P<inline>(?:[^\\]++|\\[^()])*+)\\\)|\\\[(?P<display>(?:[^\\]++|\\[^\[\]])*+)\\\]",
    re.S,
)


def cards_of(note: Card, media_prefix: str = "", only: int | None = None) -> list[Faces]:
    def shown(html: str) -> str:
        return for_browser(html, note, lambda name: media_prefix + name)

    cards = []
    for ordinal in ordinals(note) if only is None else [only]:
        question, answer = note.front, note.back
        if note.kind == "cloze":
            question = fill_gaps(note.front, {ordinal + 1}, hide=True)
            asked = fill_gaps(note.front, {ordinal + 1}, hide=False)
        else:
            question, answer = (answer, question) if ordinal else (question, answer)
            asked = question
        back = back_side(front_side(note.trail, asked), answer, source_field(note))
        cards.append(
            Faces(note.guid, ordinal, shown(front_side(note.trail, question)), shown(back))
        )
    return cards


def fill_gaps(text: str, active: set[int], *, hide: bool) -> str:
    """Marks or hides the gaps with these numbers, and shows the others as plain text."""
    pieces: list[str] = []
    opened: list[tuple[int, int]] = []
    done = 0
    for part in _GAP_PART.finditer(text):
        pieces.append(text[done : part.start()])
        done = part.end()
        if part[1]:
            opened.append((int(part[1]), len(pieces)))
        elif not opened:
            pieces.append(part[0])
        elif (gap := opened.pop())[0] in active:
            inside = f"[{(part[2] or '')[2:] or '...'}]" if hide else "".join(pieces[gap[1] :])
            pieces[gap[1] :] = [f'<span class="cloze">{inside}</span>']
    return "".join(pieces) + text[done:]


def for_browser(html: str, note: Card, media_url: Callable[[str], str]) -> str:
    names = {media.name for media in note.media}

    def replace(part: re.Match[str]) -> str:
        if (tex := part["inline"] or part["display"]) is not None:
            return f'<span class="formula{" display" if part["display"] else ""}">{tex}</span>'
        if part["image"] in names:
            return part[0].replace(f'src="{part["image"]}"', f'src="{media_url(part["image"])}"')
        if part["sound"] in names:
            tag = "video" if part["sound"].endswith(VIDEOS) else "audio"
            return f'<{tag} controls src="{media_url(part["sound"])}"></{tag}>'
        return part[0]

    return _LIVE_PART.sub(replace, html)


def place_names(paths: Set[Path | None]) -> dict[Path | None, str]:
    """Each note file by its path below the folder that holds them all."""
    folders = {path.parent.parts for path in paths if path}
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))
    return {path: plain("/".join(path.parts[shared:])) if path else "" for path in paths}
