"""Which words of an edited text are corrected spellings of the old ones."""

import unicodedata
from collections.abc import Sequence
from enum import IntEnum

from cards.identity.words import EXACT_WORDS, FILLERS, SMALL_WORDS, stem

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class Slip(IntEnum):
    HARMLESS = 0
    """Letters turned round or doubled."""
    MISSING_LETTER = 1
    OTHER_LETTER = 2
    """Which may well make another word: alkane, alkene."""


def respelt(before: Sequence[str], after: Sequence[str]) -> tuple[list[str], Slip]:
    """`before`, spelt as in `after` wherever two words are one slip apart, and the worst slip."""
    words, worst = [], Slip.HARMLESS
    is_lone_word = len(before) <= 2  # on a vocabulary card, every letter counts
    arrived = [word for word in dict.fromkeys(after) if word not in before or word in SMALL_WORDS]
    for word in before:
        if word not in after and word not in EXACT_WORDS and word.isalpha():
            fixed = next((w for w in (*arrived, "the") if _is_typo(word, w)), word)
            if fixed != word and not (is_lone_word and stem(word) == stem(fixed)):
                worst = max(worst, Slip.OTHER_LETTER if is_lone_word else _kind(word, fixed))
                word = fixed
        if word not in FILLERS:
            words.append(word)
    return words, worst


def _is_typo(word: str, fixed: str) -> bool:
    if not (word + fixed).isascii() and len(word) > 1 and _spellings(word) & _spellings(fixed):
        return True
    if abs(len(word) - len(fixed)) > 1 or fixed in EXACT_WORDS or not fixed.isalpha():
        return False
    if word.rstrip("i") == fixed.rstrip("i") and word[-1] == fixed[-1]:  # WWI, WWII
        return False
    is_other_letter = len(word) == len(fixed) and sorted(word) != sorted(fixed)
    if is_other_letter and word[0] != fixed[0]:  # afferent, efferent: typists start a word right
        return False
    long_enough = max(len(word), len(fixed)) >= (5 if is_other_letter else 3)
    same = next((at for at, letter in enumerate(word) if letter != fixed[at : at + 1]), len(word))
    a, b = word[same:], fixed[same:]
    is_one_slip = a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]
    return long_enough and is_one_slip


def _spellings(word: str) -> set[str]:
    """As typed on a keyboard without accents."""
    letters = unicodedata.normalize("NFD", word)
    return {word.translate(_UMLAUTS), "".join(filter(str.isalpha, letters))}


def _kind(word: str, fixed: str) -> Slip:
    if fixed in SMALL_WORDS or sorted(word) == sorted(fixed):
        return Slip.HARMLESS
    if len(word) == len(fixed) or word[0] != fixed[0]:
        return Slip.OTHER_LETTER
    return Slip.HARMLESS if set(word) == set(fixed) else Slip.MISSING_LETTER
