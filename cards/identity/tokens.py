"""A card's text as words."""

import re
from functools import lru_cache

from cards.identity.words import GENERAL_WORDS, LABELS, SMALL_WORDS, stem
from cards.text import is_wide

_EMBED = "![["
_LINK_TARGET = re.compile(r"(?<!!)(?:\[\[[^\[\]|]*\||(\[[^\[\]]+\])\([^()]*\))")
_LITERAL = re.compile(
    r"(!\[\[[^\[\]]+\]\]|!\[[^\[\]]*\]\([^()]+\)|\$\$.+?\$\$|\$[^$]+\$|`[^`]+`|\\\(.+?\\\))"
)
_LITERAL_TOKEN = re.compile(r"\\[a-zA-Z]+|\w+?(?=_|\b)|[^\s${}()`\\]")
_TOKEN = re.compile(
    r"\d+(?:[.,]\d+)*|[^\W\d_]+|(?<![^\s(\d])-(?=\s?\d)|(?<!\S)-(?=\w)|(?<=\w)\*(?=\w)"
    r"|[^\w\s.,;:!?¿¡'\"()\[\]{}*_~`|…“”„‘’«»–—。，？！、：；（）《》「」-]"
)


@lru_cache(maxsize=4096)
def tokens(text: str) -> tuple[str, ...]:
    """Words in lower case. Maths and code stay as they are, behind a `$`. A picture is one."""
    found: list[str] = []
    for index, part in enumerate(
        _LITERAL.split(_LINK_TARGET.sub(r"\1", text).replace("n't", " not"))
    ):
        if index % 2 and part[0] == "!":
            found.append(_EMBED + re.split(r"[\[(/]", part.partition("|")[0])[-1].rstrip("])"))
        elif index % 2:
            found += [f"${token}" for token in _LITERAL_TOKEN.findall(part)]
        else:  # a lone capital after the first word is a name, as in "vitamin A"
            words = enumerate(_TOKEN.findall(part if part.isascii() else _spaced(part)))
            found += [word if at and len(word) == 1 else word.casefold() for at, word in words]
    return tuple(found)


def _spaced(text: str) -> str:
    """Where no spaces part the words, each sign counts as one."""
    return "".join([f" {sign} " if is_wide(sign) else sign for sign in text])


@lru_cache(maxsize=4096)
def content_words(text: str) -> frozenset[str]:
    return frozenset(tokens(text)) - SMALL_WORDS


def terms(text: str) -> frozenset[str]:
    """The stems of the words that say what a text is about."""
    return frozenset(map(stem, content_words(text) - LABELS)) - GENERAL_WORDS


def substance(text: str) -> float:
    """Roughly how many meaningful words a text has: two Chinese signs make one, or four symbols."""
    return sum(map(_weight, content_words(text) - LABELS))


def _weight(word: str) -> float:
    if word.startswith(_EMBED):
        return 3
    if not word.isalpha():
        return 0.5 if len(word) > 3 and word[0] == "$" else 0.25
    return 1 if len(word) > 2 else 0.25 if word.isascii() else 0.5
