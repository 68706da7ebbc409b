"""How one text differs from another. Look-alikes differ by a swapped word, edits mostly do not."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from cards.identity.spelling import Slip, respelt
from cards.identity.tokens import tokens
from cards.identity.words import CONTRASTS, FILLERS, GENERAL_WORDS, SMALL_WORDS, stem


class Change(IntEnum):
    SAME = Slip.HARMLESS
    """Also but for case, punctuation and articles."""
    SLIP = Slip.MISSING_LETTER
    TYPO = Slip.OTHER_LETTER
    RESTATED = 3
    """The same terms, with other endings or other everyday words between them."""
    EXTENDED = 4
    """Terms were only added or only dropped."""
    REWORDED = 5
    SWAPPED = 6
    """The same sentence with other terms in it."""


class Difference(NamedTuple):
    change: Change
    overlap: float = 1
    """The share of meaningful words that both texts hold."""
    lost: frozenset[str] = frozenset()
    gained: frozenset[str] = frozenset()
    shared: frozenset[str] = frozenset()
    """These three hold the stems of terms: words that are neither small nor general."""
    narrows: bool = False
    """A term was joined to another or taken from it: "abelian group", "vector space"."""

    @property
    def is_spelling(self) -> bool:
        return self.change <= Change.TYPO

    @property
    def words(self) -> frozenset[str]:
        return self.lost | self.gained


def compare(old: str, new: str) -> Difference:
    before, after = ([t for t in tokens(text) if t not in FILLERS] for text in (old, new))
    if old == new or (before and _joined(before) == _joined(after) and not re.search(r"\d", old)):
        return Difference(Change.SAME)
    before, slip = respelt(before, after)
    if before == after:
        return Difference(Change(slip)) if before else Difference(Change.REWORDED, 0)
    was, now = ([stem(t) for t in words if t not in SMALL_WORDS] for words in (before, after))
    overlap = 2 * len(set(was) & set(now)) / (len(set(was)) + len(set(now)) or 1)
    # In "What is a function?", the everyday word is the term.
    general = GENERAL_WORDS if (set(was) & set(now)) - GENERAL_WORDS else frozenset()
    old_terms, new_terms = frozenset(was) - general, frozenset(now) - general
    lost, gained, shared = old_terms - new_terms, new_terms - old_terms, old_terms & new_terms
    if not shared or (lost and gained):
        change = Change.SWAPPED if _is_one_sentence(before, after) else Change.REWORDED
    elif lost or gained:
        change = Change.SWAPPED if len(_replaced(before, after)) == 2 else Change.EXTENDED
    else:
        change = Change.SWAPPED if _says_otherwise(before, after) else Change.RESTATED
    narrows = _adjoin(lost, shared, before) or _adjoin(gained, shared, after)
    return Difference(change, overlap, lost, gained, shared, narrows)


def _joined(words: Sequence[str]) -> str:
    return "".join(words).replace("$", "").replace("\\", "")


def _is_one_sentence(before: Sequence[str], after: Sequence[str]) -> bool:
    old, new = ([word for word in words if word in SMALL_WORDS] for words in (before, after))
    is_related = bool(old) or not set(before).isdisjoint(after)
    return is_related and old == new and abs(len(before) - len(after)) <= 2


def _replaced(before: Sequence[str], after: Sequence[str]) -> list[str]:
    """Word for word, if the texts are of one length."""
    pairs = zip(before, after, strict=True) if len(before) == len(after) else ()
    return [word for old, new in pairs if old != new for word in (old, new)]


def _says_otherwise(before: Sequence[str], after: Sequence[str]) -> bool:
    """With the same terms: "where" for "when", another formula, or two terms that trade places."""
    replaced = set(_replaced(before, after))
    old, new = ([word for word in words if word[0] == "$"] for words in (before, after))
    is_traded = sorted(before) == sorted(after) and replaced.isdisjoint(SMALL_WORDS)
    return is_traded or bool(replaced and replaced <= CONTRASTS) or bool(old and new and old != new)


def _adjoin(some: frozenset[str], others: frozenset[str], words: Sequence[str]) -> bool:
    pairs = pairwise(map(stem, words)) if some else ()
    return any(
        (a in some and b in others) or (a in others and b in some and b[1:]) for a, b in pairs
    )
