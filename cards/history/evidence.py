"""Whether an edited card is one that the ledger knows, or another that only looks like it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import attrgetter

from cards.draft import Draft
from cards.history.ledger import Entry
from cards.history.likeness import Change, compare, content_words, tokens
from cards.history.words import LABELS, NEGATIONS, VERDICTS

_UNIQUE_ID_LENGTH = 13
"""Time stamps and UUIDs, unlike short block ids, do not repeat across files."""


class Evidence:
    def __init__(
        self, old: Sequence[Entry], new: Sequence[Draft], matched: Mapping[int, Entry]
    ) -> None:
        self._repeated: set[object] = set()
        for cards in ([entry for entry in old if not entry.state], new):
            for key in (attrgetter("file", "under", "question"), attrgetter("answer")):
                seen = Counter(map(key, cards))
                if len(seen) < len(cards):
                    self._repeated |= {value for value, times in seen.items() if times > 1}
        # Unedited cards show which files and headings were renamed.
        place_of = attrgetter("file", "under")
        places = set(map(place_of, new))
        files = {file for file, _ in places}
        self._renamed: set[tuple[str, str]] = set()
        for place, entry in matched.items():
            if place_of(entry) not in places:
                self._renamed.add((entry.under, new[place].under))
                if entry.file not in files:
                    self._renamed.add((entry.file, new[place].file))

    def weigh(self, old: Entry, new: Draft) -> float:
        """0 for another card. Among candidates for one card, the highest is right."""
        if bool(old.gaps) != bool(new.gaps):
            return 0
        question, asked = _compare_questions(old, new)
        answer, answered = compare(old.answer, new.answer)
        if (
            question == Change.SAME
            and " … " in old.question
            and old.wording[:10] != new.wording[:10]
        ):
            question = Change.TYPO  # the ledger holds only the ends of a long text
        same_file = old.file == new.file or (old.file, new.file) in self._renamed
        same_id = bool(old.block_id) and old.block_id == new.block_id
        same_id &= same_file or (len(old.block_id) >= _UNIQUE_ID_LENGTH and asked + answered > 0)
        near = self._has_same_subject(old, new, same_file)
        if same_id:
            fits = not old.state or asked + answered > 0.5
        elif old.state and not near:
            fits = False
        elif max(question, answer) <= Change.TYPO:
            fits = near or _substance(new.answer) >= 3 or _substance(new.question) >= 2
        elif question == Change.SAME:
            fits = self._is_new_answer(old, new, answer, answered, near)
        elif answer <= Change.TYPO:
            fits = self._is_new_question(old, new, question, asked, near)
        elif question == Change.TYPO:
            fits = near and answer != Change.SWAPPED and answered >= 0.6
        else:
            fits = near and question != Change.SWAPPED and min(asked, answered) >= 0.87
        place = (
            0.3 * same_file + 0.3 * (old.under == new.under) + 0.5 * near - 0.8 * bool(old.state)
        )
        score = 1 + asked + answered + (question == Change.SAME) + 1.5 * same_id + place
        return score if fits else 0

    def _is_new_answer(
        self, old: Entry, new: Draft, change: Change, overlap: float, near: bool
    ) -> bool:
        """The question is the same. Does it name one card?"""
        is_label = not content_words(new.question) - LABELS
        in_place = old.under == new.under and old.file == new.file and not old.state
        ambiguous = (
            (old.file, old.under, old.question) in self._repeated
            or (new.file, new.under, new.question) in self._repeated
            or bool(old.block_id and new.block_id and old.block_id != new.block_id)
            or (is_label and not in_place)
        )
        if near or (_substance(new.question) >= 5 and not ambiguous):
            return not ambiguous or overlap >= 0.4
        return change != Change.SWAPPED and overlap >= 0.55 and _substance(new.answer) >= 3

    def _is_new_question(
        self, old: Entry, new: Draft, change: Change, overlap: float, near: bool
    ) -> bool:
        """The answer is the same. Could it answer another question too?"""
        unique = old.answer not in self._repeated and new.answer not in self._repeated
        substance = _substance(new.answer)
        if unique and substance >= 3:
            return near or overlap >= 0.3 or substance >= 6
        differing = content_words(old.question) ^ content_words(new.question)
        if not near or differing & NEGATIONS:
            return False
        if change == Change.EXTENDED:
            return all(word.isalpha() for word in differing)
        is_verdict = not any(
            word.isalpha() or "$" in word for word in set(tokens(new.answer)) - VERDICTS
        )
        return change == Change.REWORDED and overlap >= (0.3 if unique and not is_verdict else 0.7)

    def _has_same_subject(self, old: Entry, new: Draft, same_file: bool) -> bool:
        """Whether the card still stands under all that its file and headings said it is about."""
        lost: set[str] = set()
        if not same_file:
            lost |= {word for word in content_words(old.file) if len(word) > 2 and word.isalpha()}
        renamed = (old.under, new.under) in self._renamed
        if not renamed and compare(old.under, new.under)[0] > Change.TYPO:
            lost |= content_words(old.under)
        kept = content_words(new.file) | content_words(new.under) | content_words(new.question)
        return not lost - kept - LABELS


def _compare_questions(old: Entry, new: Draft) -> tuple[Change, float]:
    whole = compare(old.question, new.question)
    if not old.gaps or whole[0] <= Change.TYPO:
        return whole
    frames = compare(_without_gaps(old), _without_gaps(new))
    was, now = set(old.answer.split(" | ")), set(new.answer.split(" | "))
    # Where every one of several gaps is new, the sentence is about something else.
    return whole if len(now) > 1 and not was & now else frames


def _without_gaps(card: Entry | Draft) -> str:
    text = card.question
    for gap in card.answer.split(" | "):
        text = text.replace(gap, " ", 1)
    return text


def _substance(text: str) -> int:
    """Roughly how many meaningful words a text has. Four symbols count as one."""
    words = content_words(text) - LABELS
    prose = sum(word.isalpha() and (len(word) > 2 or not word.isascii()) for word in words)
    return prose + (len(words) - prose) // 4
