"""What the rest of the vault says about where a card stood and where it stands."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from cards.draft import Draft
from cards.history.ledger import Entry
from cards.history.likeness import compare, content_words
from cards.history.words import LABELS

_PLACE = attrgetter("file", "under")
_QUESTION_IN_PLACE = attrgetter("file", "under", "question")


class Nearness(NamedTuple):
    same_file: bool
    same_place: bool
    """The same file and headings, even if they were renamed."""
    same_subject: bool
    """The card still stands under all that its file and headings said it is about."""
    question_repeats: bool
    """In one place."""
    question_is_common: bool
    """In the vault, as "Properties" is."""
    answer_repeats: bool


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

    def nearness(self, old: Entry, new: Draft) -> Nearness:
        same_file = old.file == new.file or (old.file, new.file) in self._renamed
        same_headings = (old.under, new.under) in self._renamed
        same_headings = same_headings or compare(old.under, new.under).is_spelling
        lost = set() if same_headings else set(content_words(old.under))
        if not same_file:
            lost |= {word for word in content_words(old.file) if len(word) > 2 and word.isalpha()}
        if lost:
            lost = lost.difference(LABELS, *map(content_words, (new.file, new.under, new.question)))
        return Nearness(
            same_file,
            same_file and same_headings,
            not lost,
            not self._slots.isdisjoint((_QUESTION_IN_PLACE(old), _QUESTION_IN_PLACE(new))),
            not self._questions.isdisjoint((old.question, new.question)),
            not self._answers.isdisjoint((old.answer, new.answer)),
        )


def _repeated(
    cards: Sequence[Entry] | Sequence[Draft], key: Callable[[Any], object]
) -> set[object]:
    seen = Counter(map(key, cards))
    return (
        {value for value, times in seen.items() if times > 1} if len(seen) < len(cards) else set()
    )
