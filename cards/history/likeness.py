"""How one text differs from another. Look-alikes differ by a swapped word, edits mostly do not."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from cards.history.words import EXACT_WORDS, FILLERS, SMALL_WORDS


class Change(IntEnum):
    SAME = 0
    """But for case, punctuation, articles, and letters turned round or doubled."""
    SLIP = 1
    """But for letters left out."""
    TYPO = 2
    """But for single letters that may well make another word: alkane, alkene."""
    EXTENDED = 3
    """Words were only added, only dropped or only moved."""
    REWORDED = 4
    SWAPPED = 5
    """The same sentence with other words in it."""


class Difference(NamedTuple):
    change: Change
    overlap: float = 1
    """The share of meaningful words that both texts hold."""
    words: frozenset[str] = frozenset()
    """Those that only one holds."""

    @property
    def is_spelling(self) -> bool:
        return self.change <= Change.TYPO


_LINK_TARGET = re.compile(r"(?<!!)\[\[[^\[\]|]*\||(?<=[^\[]\])\([^()]*\)")
_LITERAL = re.compile(r"(\$\$.+?\$\$|\$[^$]+\$|`[^`]+`|\\\(.+?\\\))")
_LITERAL_TOKEN = re.compile(r"\\[a-zA-Z]+|\w+?(?=_|\b)|[^\s${}`\\]")
_TOKEN = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+"
    r"|(?<![^\s(\d])-(?=\s?\d)|(?<=\w)\*(?=\w)|[^\w\s.,;:!?¿¡'\"()\[\]{}*_~`|…“”„‘’«»–—。，？！、-]"
)


@lru_cache(maxsize=4096)
def tokens(text: str) -> tuple[str, ...]:
    """Words in lower case. Maths and code stay as they are, behind a `$`."""
    found: list[str] = []
    for index, part in enumerate(_LITERAL.split(_LINK_TARGET.sub("", text).replace("n't", " not"))):
        if index % 2:
            found += [f"${token}" for token in _LITERAL_TOKEN.findall(part)]
        else:  # a lone capital after the first word is a name, as in "vitamin A"
            words = enumerate(_TOKEN.findall(part))
            found += [word if at and len(word) == 1 else word.casefold() for at, word in words]
    return tuple(found)


@lru_cache(maxsize=4096)
def content_words(text: str) -> frozenset[str]:
    return frozenset(tokens(text)) - SMALL_WORDS


def compare(old: str, new: str) -> Difference:
    if old == new:
        return Difference(Change.SAME)
    before, after = ([t for t in tokens(text) if t not in FILLERS] for text in (old, new))
    if before and "".join(before) == "".join(after) and not re.search(r"\d", old):
        return Difference(Change.SAME)
    before, change = _respelt(before, after)
    if before == after:
        return Difference(change) if before else Difference(Change.REWORDED, 0)
    was, now = ({t.lstrip("$") for t in words if t not in SMALL_WORDS} for words in (before, after))
    frames = [[word for word in words if word in SMALL_WORDS] for words in (before, after)]
    if was & now and (was <= now or now <= was):
        change = Change.EXTENDED
    elif frames[0] == frames[1] and abs(len(before) - len(after)) <= 2:
        change = Change.SWAPPED
    else:
        change = Change.REWORDED
    return Difference(change, 2 * len(was & now) / (len(was) + len(now) or 1), frozenset(was ^ now))


def _respelt(before: list[str], after: list[str]) -> tuple[list[str], Change]:
    """`before`, spelt as in `after` wherever two words are one letter apart."""
    words, worst = [], Change.SAME
    arrived = [word for word in dict.fromkeys(after) if word not in before or word in SMALL_WORDS]
    for word in before:
        if word not in after and word not in EXACT_WORDS and word.isalpha():
            fixed = next((w for w in (*arrived, "the") if _is_typo(word, w)), word)
            if fixed != word:
                worst = max(worst, _kind_of_typo(word, fixed) if len(before) > 2 else Change.TYPO)
            word = fixed
        if word not in FILLERS:
            words.append(word)
    return words, worst


def _is_typo(word: str, fixed: str) -> bool:
    if abs(len(word) - len(fixed)) > 1 or fixed in EXACT_WORDS or not fixed.isalpha():
        return False
    is_other_letter = len(word) == len(fixed) and sorted(word) != sorted(fixed)
    long_enough = max(len(word), len(fixed)) >= (5 if is_other_letter else 3)
    same = next((at for at, letter in enumerate(word) if letter != fixed[at : at + 1]), len(word))
    a, b = word[same:], fixed[same:]
    is_one_slip = a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]
    return long_enough and is_one_slip


def _kind_of_typo(word: str, fixed: str) -> Change:
    if fixed in SMALL_WORDS or sorted(word) == sorted(fixed):
        return Change.SAME
    if len(word) == len(fixed) or word[0] != fixed[0]:
        return Change.TYPO
    return Change.SAME if set(word) == set(fixed) else Change.SLIP
