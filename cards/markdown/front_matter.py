"""The YAML at the top of a note, of which only `cards-deck` and `tags` matter."""

import re
from typing import Any, NamedTuple

from cards import limits

_FENCED = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_STARTS_LIKE_YAML = re.compile(r"(?:[ \t]*+(?:#.*)?\n)*+(?:[\w\"'][\w \"'.-]*:|\Z)")
_DECK_LINE = re.compile(r"^cards-deck:[ \t]*[\"']?(.*?)[\"']?[ \t]*$", re.M)


class FrontMatter(NamedTuple):
    deck: str = ""
    problem: str = ""
    line: int = 1
    tags: tuple[str, ...] = ()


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
        decks, tags = (_values(source, key, loader) for key in ("cards-deck", "[Tt]ags?"))
    except (yaml.YAMLError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        line = min(mark.line + 2, source.count("\n") + 1) if mark else 1
        return _broken(source, getattr(error, "problem", None) or "it is not YAML", line)
    if len(tags) == 1 and not re.search(r"^[Tt]ags?:\s*[-\[]", source, re.M):
        tags = re.split(r"[\s,]+", tags[0])
    return FrontMatter(decks[0] if decks else "", tags=tuple(tag.strip("#[] ") for tag in tags))


def _values(source: str, key: str, loader: Any) -> list[str]:
    """The texts under a key. People write `#tag` there, which to YAML would be a comment."""
    import yaml

    found = re.search(rf"^[\"']?{key}[\"']?:(.*(?:\n[ \t-].*)*)", source, re.M)
    text = f"key:{found[1]}" if found else ""
    text = re.sub(r"(?<=[\s\[,])#(?=\w)", "", text) if "ags" in key else text
    events = list(yaml.parse(text, loader))
    return [event.value for event in events if isinstance(event, yaml.ScalarEvent) and event.value][
        1:
    ]


def _broken(source: str, reason: str, line: int = 1) -> FrontMatter:
    deck = _DECK_LINE.search(source)
    return FrontMatter(deck[1] if deck else "", f"the front matter is broken: {reason}", line)
