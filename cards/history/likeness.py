"""How one text differs from another. Look-alikes differ by a swapped word, edits mostly do not."""

import re
from difflib import SequenceMatcher
from enum import IntEnum
from functools import lru_cache
from os.path import commonprefix

from cards.history.words import EXACT_WORDS, FILLERS, SMALL_WORDS


class Change(IntEnum):
    SAME = 0
    """But for case, punctuation, articles and unmistakable typos."""
    TYPO = 1
    """But for single letters, which could also make another word."""
    EXTENDED = 2
    """Words were only added, only dropped or only moved."""
    REWORDED = 3
    SWAPPED = 4
    """The same sentence about something else."""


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
    for index, part in enumerate(_LITERAL.split(text)):
        if index % 2:
            found += [f"${token}" for token in _LITERAL_TOKEN.findall(part)]
        else:  # a lone capital after the first word is a name, as in "vitamin A"
            words = enumerate(_TOKEN.findall(part))
            found += [word if at and len(word) == 1 else word.casefold() for at, word in words]
    return tuple(found)


@lru_cache(maxsize=4096)
def content_words(text: str) -> frozenset[str]:
    return frozenset(tokens(text)) - SMALL_WORDS


def compare(old: str, new: str) -> tuple[Change, float]:
    """The kind of change, and the share of meaningful words that both texts hold."""
    if old == new:
        return Change.SAME, 1
    before, after = ([t for t in tokens(text) if t not in FILLERS] for text in (old, new))
    if before and "".join(before) == "".join(after) and not re.search(r"\d", old):
        return Change.SAME, 1
    change = _mend_typos(before, after)
    if before == after:
        return (change, 1) if before else (Change.REWORDED, 0)
    was, now = ({t.lstrip("$") for t in words if t not in SMALL_WORDS} for words in (before, after))
    overlap = 2 * len(was & now) / (len(was) + len(now) or 1)
    if was & now and (was <= now or now <= was):
        return Change.EXTENDED, overlap
    return Change.SWAPPED if _is_swap(before, after) else Change.REWORDED, overlap


def _mend_typos(before: list[str], after: list[str]) -> Change:
    """Respells the words in `before` that `after` has a letter apart."""
    change = Change.SAME
    arrived = [word for word in dict.fromkeys(after) if word not in before or word in SMALL_WORDS]
    for at, word in enumerate(before):
        if word in after or word in EXACT_WORDS or not word.isalpha():
            continue
        if fixed := next((w for w in (*arrived, *sorted(FILLERS)) if _is_typo(word, w)), None):
            before[at] = fixed
            if len(before) < 3 or not _is_sure_typo(word, fixed):
                change = Change.TYPO
    before[:] = [word for word in before if word not in FILLERS]
    return change


def _is_typo(word: str, fixed: str) -> bool:
    if abs(len(word) - len(fixed)) > 1 or fixed in EXACT_WORDS or not fixed.isalpha():
        return False
    is_other_letter = len(word) == len(fixed) and sorted(word) != sorted(fixed)
    long_enough = max(len(word), len(fixed)) >= (5 if is_other_letter else 3)
    same = len(commonprefix([word, fixed]))
    a, b = word[same:], fixed[same:]
    is_one_slip = a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]
    return long_enough and is_one_slip


def _is_sure_typo(word: str, fixed: str) -> bool:
    """Letters turned round, doubled or left out; not alkane and alkene, or ethane and methane."""
    if set(word) == set(fixed) or fixed in SMALL_WORDS:
        return True
    return len(word) != len(fixed) and len(fixed) >= 5 and word[0] == fixed[0]


def _is_swap(before: list[str], after: list[str]) -> bool:
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    edits = [(b - a, d - c) for kind, a, b, c, d in steps if kind != "equal"]
    return len(edits) < len(steps) and all(1 <= min(edit) <= max(edit) <= 3 for edit in edits)
