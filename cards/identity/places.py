"""What the rest of the vault says about where a card stood and where it stands."""

import posixpath
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from cards.draft import Draft
from cards.identity.ledger import Entry
from cards.identity.likeness import Change, compare
from cards.identity.tokens import terms

_PLACE = attrgetter("file", "under")
_QUESTION_IN_PLACE = attrgetter("file", "under", "question")


class Nearness(NamedTuple):
    same_file: bool
    same_place: bool
    """The same file and headings, even if they were renamed or a heading became a file."""
    same_slot: bool
    """In the same place, and still beside an unedited neighbour."""
    left: frozenset[str]
    """What the old file and headings said the card is about, and the new ones do not."""
    entered: frozenset[str]
    is_sibling: bool
    """The places are called alike, as "Pumping lemma, type 2" and "Pumping lemma, type 3" are."""
    question_repeats: bool
    """In one place."""
    question_is_common: bool
    """In the vault, as "Properties" is."""
    answer_repeats: bool

    @property
    def same_subject(self) -> bool:
        return not self.left


class Places:
    def __init__(
        self, old: Sequence[Entry], new: Sequence[Draft], matched: Mapping[int, Entry]
    ) -> None:
        live = [entry for entry in old if not entry.state]
        self._slots, self._questions, self._answers = (
            _repeated(live, key) | _repeated(new, key)
            for key in (_QUESTION_IN_PLACE, attrgetter("question"), attrgetter("answer"))
        )
        # Unedited cards show which files and headings were renamed.
        places = set(map(_PLACE, new))
        files = {file for file, _ in places}
        self._renamed: set[tuple[str, str]] = set()
        for position, entry in matched.items():
            if _PLACE(entry) not in places:
                self._renamed.add((entry.under, new[position].under))
                if entry.file not in files:
                    self._renamed.add((entry.file, new[position].file))
        kept = {entry.guid for entry in matched.values()}
        self._old_neighbours = _neighbours(live, [e.guid if e.guid in kept else "" for e in live])
        guids = [matched[at].guid if at in matched else "" for at in range(len(new))]
        self._new_neighbours = _neighbours(new, guids)

    def nearness(self, old: Entry, new: Draft) -> Nearness:
        same_file = old.file == new.file or (old.file, new.file) in self._renamed
        same_headings = (old.under, new.under) in self._renamed
        same_headings = same_headings or compare(old.under, new.under).is_spelling
        left = entered = frozenset[str]()
        is_sibling = False
        if not (same_place := same_file and same_headings):
            names = [] if same_file else [(_title(old.file), _title(new.file))]
            names += [] if same_headings else [(old.under, new.under)]
            was, now = (terms(" ".join(side)) for side in zip(*names, strict=True))
            left, entered = was - _said(new, old), now - _said(old, new)
            same_place = bool(was and now) and not (left or entered)
            is_sibling = bool(left) and any(_are_siblings(*pair) for pair in names)
        beside = self._old_neighbours.get(id(old), set()) & self._new_neighbours[id(new)]
        return Nearness(
            same_file,
            same_place,
            same_place and bool(beside),
            left,
            entered,
            is_sibling,
            not self._slots.isdisjoint((_QUESTION_IN_PLACE(old), _QUESTION_IN_PLACE(new))),
            not self._questions.isdisjoint((old.question, new.question)),
            not self._answers.isdisjoint((old.answer, new.answer)),
        )


def _title(file: str) -> str:
    """Without the number of a lecture or the date of a journal, which name no subject."""
    title = posixpath.splitext(posixpath.basename(file))[0]
    return title if any(len(term) > 2 and term.isalpha() for term in terms(title)) else ""


def _said(card: Entry | Draft, other: Entry | Draft) -> frozenset[str]:
    """What a card's place and question name. The folders that hold both cards say nothing."""
    common = posixpath.dirname(posixpath.commonprefix([card.file, other.file]))
    return terms(f"{card.file[len(common) :]} {card.under} {card.question}")


def _are_siblings(old: str, new: str) -> bool:
    names = compare(old, new)
    return names.change == Change.SWAPPED and any(map(str.isalpha, names.shared))


def _neighbours(
    cards: Sequence[Entry] | Sequence[Draft], guids: Sequence[str]
) -> dict[int, set[tuple[int, str]]]:
    """For each unmatched card, by `id`, the nearest matched one on each side in its file."""
    found: dict[int, set[tuple[int, str]]] = {}
    for side in (1, -1):
        file = last = ""
        for at in range(len(cards))[::side]:
            card, guid = cards[at], guids[at]
            file, last = card.file, guid or (last if card.file == file else "")
            if not guid:
                found.setdefault(id(card), set()).add((side, last))
    return found


def _repeated(
    cards: Sequence[Entry] | Sequence[Draft], key: Callable[[Any], object]
) -> set[object]:
    seen = Counter(map(key, cards))
    return (
        {value for value, times in seen.items() if times > 1} if len(seen) < len(cards) else set()
    )
