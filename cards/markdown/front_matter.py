"""The YAML at the top of a note, of which only `cards-deck` matters."""

import re
from typing import NamedTuple

from cards import limits

_FENCED = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_STARTS_LIKE_YAML = re.compile(r"(?:[ \t]*+(?:#.*)?\n)*+(?:[\w\"'][\w \"'.-]*:|\Z)")
_DECK_LINE = re.compile(r"^cards-deck:[ \t]*[\"']?(.*?)[\"']?[ \t]*$", re.M)


class FrontMatter(NamedTuple):
    deck: str = ""
    problem: str = ""
    line: int = 1


def split_front_matter(text: str) -> tuple[str, str]:
    """The YAML, and the note with blank lines in its place."""
    found = _FENCED.match(text)
    # Two rules around a card are not front matter.
    if not found or not _STARTS_LIKE_YAML.match(found[1]):
        return "", text
    return found[1], "\n" * found[0].count("\n") + text[found.end() :]


def read_front_matter(source: str) -> FrontMatter:
    if not source.strip():
        return FrontMatter()
    if len(source) > limits.FRONT_MATTER_CHARACTERS:
        return _broken(source, f"it is over {limits.FRONT_MATTER_CHARACTERS:,} characters long")
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        # Events are enough to find faults, and they neither recurse nor expand aliases.
        for _ in yaml.parse(source, loader):
            pass
        found = re.search(r"^[\"']?cards-deck[\"']?:.*(?:\n[ \t-].*)*", source, re.M)
        deck = found and yaml.load(found[0][:500], loader)["cards-deck"]
    except (yaml.YAMLError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        line = min(mark.line + 2, source.count("\n") + 1) if mark else 1
        return _broken(source, getattr(error, "problem", None) or "it is not YAML", line)
    if isinstance(deck, list) and deck:
        deck = deck[0]
    return FrontMatter(deck if isinstance(deck, str) else "")


def _broken(source: str, reason: str, line: int = 1) -> FrontMatter:
    deck = _DECK_LINE.search(source)
    return FrontMatter(deck[1] if deck else "", f"the front matter is broken: {reason}", line)
