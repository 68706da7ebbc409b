"""What a card tag looks like. A build from the cache needs this, and not the parser."""

import re
from functools import cache

from cards.errors import CardsError

HASHTAG = r"#(?:\[\[[^\[\]\n]+\]\]|(?!\d+(?![\w/-]))\w(?:[\w/-]|::)*+)"


@cache
def tag_pattern(extra: str | None = None) -> re.Pattern[str]:
    """Finds `#card` and its relatives. The first group is reverse, cloze or spaced."""
    names = "card|flashcard"
    if extra is not None:
        if not re.fullmatch(HASHTAG, f"#{extra.removeprefix('#')}"):
            raise CardsError(f"{extra!r} is not a tag. Use one word, as in --tag fc.")
        names += "|" + re.escape(extra.removeprefix("#"))
    # Each alternative starts with a plain character, which lets the search skip ahead.
    return re.compile(
        rf"#(?i:(?:{names})(?:[-/](reverse|cloze|spaced)d?)?)(?![\w/-])"
        rf"|#\[\[(?i:{names})\]\]|\[\[(?i:{names})\]\]"
    )


def anki_tag(name: str) -> str:
    return "_".join(name.strip("/").replace("/", "::").split())
