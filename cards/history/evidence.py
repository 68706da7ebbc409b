"""Whether an edited card is one that the ledger knows, or another that only looks like it."""

from cards.draft import Draft
from cards.history.ledger import Entry
from cards.history.likeness import Change, Difference, compare, content_words, tokens
from cards.history.places import Nearness, Places
from cards.history.words import ASIDES, LABELS, NEGATIONS, VERDICTS

_UNIQUE_ID_LENGTH = 13
"""Time stamps and UUIDs, unlike short block ids, do not repeat across files."""


def weigh(old: Entry, new: Draft, places: Places) -> float:
    """0 for another card. Among the candidates for one card, the highest is right."""
    if bool(old.gaps) != bool(new.gaps):
        return 0
    question, answer = _compare_questions(old, new), compare(old.answer, new.answer)
    if old.gaps and " … " not in old.question and compare(old.question, new.question).is_spelling:
        answer = question  # the sentence holds its answers, wherever the gaps now are
    near, shared = places.nearness(old, new), question.overlap + answer.overlap
    same_id = bool(old.block_id) and old.block_id == new.block_id
    same_id &= near.same_file or (len(old.block_id) >= _UNIQUE_ID_LENGTH and shared > 0)
    if same_id:
        fits = not old.state or shared > 0.5
    elif old.state and not near.same_subject:
        fits = False
    elif question.is_spelling and answer.is_spelling:
        fits = near.same_subject or _substance(new.answer) >= 3 or _substance(new.question) >= 2
    elif question.change == Change.SAME:
        fits = _is_new_answer(old, new, answer, near)
    elif answer.is_spelling:
        fits = _is_new_question(old, new, question, near)
    else:
        fits = near.same_subject and _are_small_fixes(question, answer)
    return (
        _likelihood(new, question, answer, near) + 1.5 * same_id - 0.8 * bool(old.state)
        if fits
        else 0
    )


def _likelihood(new: Draft, question: Difference, answer: Difference, near: Nearness) -> float:
    """A question says more than its answer, unless it is just "Definition" and that is long."""
    place = 0.3 * near.same_file + 0.5 * near.same_subject + 1.2 * near.same_place
    if _is_generic(new, near) and _substance(new.answer) >= 3:
        return 1 + place + 0.2 * question.overlap + 3 * answer.overlap
    return 1 + place + question.overlap + (question.change == Change.SAME) + 1.5 * answer.overlap


def _is_new_answer(old: Entry, new: Draft, answer: Difference, near: Nearness) -> bool:
    """The question is the same. Does it name one card?"""
    words = content_words(new.question)
    is_generic = _is_generic(new, near)
    is_one_of_several = (
        near.question_repeats
        or (bool(words) and words <= ASIDES)
        or bool(old.block_id and new.block_id and old.block_id != new.block_id)
        or (is_generic and bool(old.state))
    )
    if near.same_place or (near.same_subject and not is_generic):
        return not is_one_of_several or answer.overlap >= 0.4
    if _substance(new.question) >= 5 and not (is_generic or is_one_of_several):
        return True
    if answer.change == Change.SWAPPED and _names_something(answer, old.answer, new.answer):
        enough = 0.85
    elif is_generic and not near.same_file:
        enough = 0.75
    else:
        enough = 0.4 if _substance(new.question) >= 3 else 0.6
    return answer.overlap >= enough and _substance(new.answer) >= 3


def _is_new_question(old: Entry, new: Draft, question: Difference, near: Nearness) -> bool:
    """The answer is the same. Could it answer another question too?"""
    substance = _substance(new.answer)
    is_renamed = question.change == Change.SWAPPED and _names_something(
        question, old.question, new.question
    )
    if is_renamed:  # a definition fits one term, but an author wrote many books
        substance = _substance(
            " ".join(word for word in new.answer.split() if word == word.lower())
        )
    if not near.answer_repeats and substance >= 3:
        return near.same_subject or question.overlap >= 0.3 or substance >= 4
    if is_renamed or not near.same_subject or question.words & NEGATIONS:
        return False
    if question.change == Change.EXTENDED:
        return all(word.isalpha() for word in question.words)
    said = tokens(new.answer)
    if near.answer_repeats or not any(w.isalpha() or "$" in w for w in set(said) - VERDICTS):
        return question.change == Change.REWORDED and question.overlap >= 0.7
    if question.change == Change.SWAPPED:
        return question.overlap >= 0.7
    is_phrase = near.same_place and len(said) >= 3 and (substance >= 2 or question.overlap > 0)
    return is_phrase or question.overlap >= 0.5


def _is_generic(card: Draft, near: Nearness) -> bool:
    return near.question_is_common or content_words(card.question) <= LABELS


def _are_small_fixes(question: Difference, answer: Difference) -> bool:
    if question.change == Change.SWAPPED or (question.words | answer.words) & NEGATIONS:
        return False
    if question.is_spelling:
        swapped_both = (question.change, answer.change) == (Change.TYPO, Change.SWAPPED)
        return answer.overlap >= (0.9 if swapped_both else 0.5)
    is_one_word_each = max(len(question.words), len(answer.words)) <= 1 and answer.overlap > 0
    return is_one_word_each or min(question.overlap, answer.overlap) >= 0.87


def _names_something(difference: Difference, *texts: str) -> bool:
    """Whether a name, a number or a symbol is among the words that differ."""
    later_words = " ".join(text[1:] for text in texts)
    return any(
        len(word) < 3
        or not word.isalpha()
        or word.title() in later_words
        or word.upper() in later_words
        for word in difference.words
    )


def _compare_questions(old: Entry, new: Draft) -> Difference:
    whole = compare(old.question, new.question)
    if (
        whole.change == Change.SAME
        and " … " in old.question
        and old.wording[:10] != new.wording[:10]
    ):
        return Difference(Change.TYPO)  # the ledger holds only the ends of a long text
    if not old.gaps or whole.is_spelling:
        return whole
    # Where every one of several gaps is new, the sentence is about something else.
    if " | " in new.answer and not compare(old.answer, new.answer).overlap:
        return whole
    return min(whole, compare(_without_gaps(old), _without_gaps(new)), key=lambda d: d.change)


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
