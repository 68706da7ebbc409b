"""The rules that pair each card in the notes with its entry in the ledger.

They are tried in the order of `RULES`, each on what the earlier ones left over. They compare
characters, so they work alike in every language. In doubt they pair, because a lost history
costs more than an inherited one.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import attrgetter

from cards.identity.ledger import Entry
from cards.identity.matching import Key, Matching, Pairs, Side, place, stem
from cards.model import Draft
from cards.text import is_wide

CLOSE = 0.6
"""The similarity from which one text may be an edit of another."""
NEARLY_EQUAL = 0.85
"""The similarity from which an edit is only a touch-up."""
LONG = 16
"""The width from which a side can name a card by itself, as "Yes" or "Definition" cannot."""
_WORD = re.compile(r"\w+")


def same_block_id(m: Matching) -> Pairs:
    """In the same file or, if no other card has that id, anywhere."""
    if not any(map(_block_id, m.drafts)):
        return
    for state in ("", "gone"):
        entries = [entry for entry in m.entries(state) if entry.block_id]
        yield from m.in_order(entries, attrgetter("block_id", "file", "wording"))
        yield from m.in_order(entries, attrgetter("block_id", "file"))
    for at, entry in m.in_order(m.entries(), _block_id):
        if not m.is_repeated(_block_id, at, entry):
            yield at, entry


def same_text_in_place(m: Matching) -> Pairs:
    where = ("wording", "file", "trail_text")
    yield from m.in_order(m.entries(), attrgetter(*where, "content"), attrgetter(*where))


def question_stayed_in_place(m: Matching) -> Pairs:
    """The card was edited where it stood, so its old text anywhere else is a copy."""
    if not _with_text_that_waits(m, ""):
        return
    asked = Counter(entry.question for entry in m.live)
    cards_in = Counter(map(place, m.live))
    entries = [e for e in m.entries() if asked[e.question] == 1 or cards_in[place(e)] == 1]
    yield from m.candidates(m.groups(entries, _both(place, _question)))


def same_text_elsewhere(m: Matching) -> Pairs:
    """A copy of a file waits until the cards in the original have been paired."""
    for state in ("", "gone"):
        entries = _with_text_that_waits(m, state)
        for key in _MOVES:
            for at, entry in m.in_order(entries, key):
                if m.copied_files.isdisjoint((m.drafts[at].file, entry.file)):
                    yield at, entry


def same_place_one_side_unchanged(m: Matching) -> Pairs:
    """If other cards have that side too, it takes the same neighbour or a close other side."""
    m.follow_renames()
    for side in _SIDES:
        entries = filter(side, m.entries())
        groups = m.groups(entries, _both(place, side), _both(m.place_now, side))
        for at, entry in m.candidates(groups):
            if (
                not m.is_repeated(side, at, entry)
                or _least_similarity(entry, m.drafts[at]) >= CLOSE
                or m.shares_neighbour(at, entry)
            ):
                yield at, entry


def same_place_touched_up(m: Matching) -> Pairs:
    """Both sides were, or a long side was and the other may be anything."""
    for at, entry in m.candidates(m.groups(m.entries(), place, m.place_now)):
        draft = m.drafts[at]
        if (
            _both_touched_up(entry, draft)
            or _long_side_touched_up(entry.answer, draft.answer, list)
            # In a question, one letter can change the subject: Austria, Australia.
            or _long_side_touched_up(_question(entry), _question(draft), _WORD.findall)
        ):
            yield at, entry


def same_text_in_a_copy(m: Matching) -> Pairs:
    for state in ("", "gone"):
        yield from m.in_order(_with_text_that_waits(m, state), *_MOVES)


def one_side_unchanged_other_close(m: Matching) -> Pairs:
    """Anywhere. A long side that no other card has is enough, except for a removed card."""
    for state in ("", "gone"):
        for side in _SIDES:
            for at, entry in m.candidates(m.groups(m.entries(state), side)):
                is_repeated = m.is_repeated(side, at, entry)
                enough = NEARLY_EQUAL if is_repeated else CLOSE
                is_close = _least_similarity(entry, m.drafts[at]) >= enough
                is_telling = _is_long(side(entry)) and not is_repeated
                if (is_close and is_telling) if state else (is_close or is_telling):
                    yield at, entry


def touched_up_and_moved(m: Matching) -> Pairs:
    for at, entry in m.candidates(m.groups(m.entries(), lambda card: "anywhere")):
        draft = m.drafts[at]
        if similarity(entry.question, draft.question) >= NEARLY_EQUAL and _both_touched_up(
            entry, draft
        ):
            yield at, entry


RULES = (
    same_block_id,
    same_text_in_place,
    question_stayed_in_place,
    same_text_elsewhere,
    same_place_one_side_unchanged,
    same_place_touched_up,
    same_text_in_a_copy,
    one_side_unchanged_other_close,
    touched_up_and_moved,
)


def match(entries: Sequence[Entry], drafts: Sequence[Draft], fixed: Mapping[int, str]) -> Matching:
    """`fixed` holds the guids that are given, by the card's index."""
    m = Matching(entries, drafts, fixed)
    for _ in range(2):  # the first round's pairs show which files and headings were renamed
        before = len(m.paired)
        for rule in RULES:
            if len(m.paired) < min(len(drafts), len(entries)):
                m.add(rule(m))
        if len(m.paired) == before:
            break
    return m


def near_misses(m: Matching) -> dict[int, Entry]:
    """New cards that stand where a card vanished. The user may know that they are one."""
    found = {}
    for cards, entries in m.groups(m.entries(), place, m.place_now):
        for at, entry in zip(cards, entries, strict=False):
            if m.shares_neighbour(at, entry) and bool(entry.gaps) == bool(m.drafts[at].gaps):
                found[at] = entry
    return found


def is_close_call(old: Entry, new: Draft) -> bool:
    """Whether a pair might as well be two cards that look alike."""
    if old.wording == new.wording or (old.block_id and old.block_id == new.block_id):
        return False
    if _question(old) == _question(new):
        if old.gaps:
            return False
        if place(old) != place(new):
            return similarity(old.answer, new.answer) < NEARLY_EQUAL
        return not _is_long(old.question) and similarity(old.answer, new.answer) < CLOSE
    is_touch_up = _least_similarity(old, new) >= NEARLY_EQUAL
    is_same_answer = old.answer == new.answer or _answer(old) == _answer(new)
    return not (is_touch_up and is_same_answer and _is_long(old.answer))


def similarity(old: str, new: str) -> float:
    """From 0 to 1: the share of their characters that both texts have in the same order."""
    return 1 if old == new else _ratio()(old.casefold(), new.casefold()) / 100


@cache
def _ratio() -> Callable[[str, str], float]:
    from rapidfuzz import fuzz

    return fuzz.ratio


def _with_text_that_waits(m: Matching, state: str) -> list[Entry]:
    """The waiting entries whose text a waiting card has."""
    texts = {m.drafts[at].wording for at in m.cards()}
    return [entry for entry in m.entries(state) if entry.wording in texts]


def _least_similarity(old: Entry, new: Draft) -> float:
    """That of the side which changed more. A cloze's question holds its answers."""
    question = similarity(old.question, new.question)
    return question if old.gaps else min(question, similarity(old.answer, new.answer))


def _both_touched_up(old: Entry, new: Draft) -> bool:
    """Both sides are close. Look-alikes are too, but they swap letters on both: alkane, alkene."""
    least = _least_similarity(old, new)
    if old.gaps and least >= NEARLY_EQUAL:
        return True
    return least >= CLOSE and any(
        side(old) != side(new) and _only_adds_or_drops(side(old), side(new))
        for side in (_question, _answer)
    )


def _long_side_touched_up(old: str, new: str, parts: Callable[[str], list[str]]) -> bool:
    is_near = old != new and _is_long(old) and similarity(old, new) >= NEARLY_EQUAL
    return is_near and _only_adds_or_drops(parts(old), parts(new))


def _only_adds_or_drops(old: Sequence[str], new: Sequence[str]) -> bool:
    before, after = Counter(old), Counter(new)
    return before <= after or after <= before


def _is_long(text: str) -> bool:
    return len(text) >= LONG or len(text) + sum(map(is_wide, text)) >= LONG


def _question(card: Draft | Entry) -> str:
    return card.question.casefold().replace("**", "").rstrip(" .:?。：？")


def _answer(card: Draft | Entry) -> str:
    return card.answer.replace("**", "").rstrip(" .。")


def _text_around_gaps(card: Draft | Entry) -> str:
    if not card.gaps:
        return ""
    text = card.question
    for gap in card.answer.split(" | "):
        text = text.replace(gap, "…", 1)
    return text


def _both(first: Key, second: Key) -> Key:
    return lambda card: (first(card), second(card))


def _subject(card: Draft | Entry) -> str:
    """The nearest heading or the file's name, which stays when a section becomes a file."""
    return card.trail_text.rpartition(" > ")[2] or stem(card.file)


_block_id = attrgetter("block_id")
_SIDES: tuple[Side, ...] = (_question, _answer, _text_around_gaps)
_MOVES: tuple[Key, ...] = (
    attrgetter("wording", "file", "trail_text"),
    lambda card: (card.wording, card.trail_text, stem(card.file)),
    lambda card: (card.wording, _subject(card)),
    attrgetter("wording", "file"),
    attrgetter("wording", "trail_text"),
    attrgetter("wording"),
)
"""Among cards with the same text, those that have more in common pair first."""
