"""Whether an edited card is one that the ledger knows, or another that only looks like it."""

import re

from cards.draft import Draft
from cards.identity.ledger import Entry
from cards.identity.likeness import Change, Difference, compare
from cards.identity.places import Nearness, Places
from cards.identity.tokens import content_words, substance, terms, tokens
from cards.identity.words import ASIDES, DECISIVE, LABELS, PRONOUNS, VERDICTS, stem

_UNIQUE_ID_LENGTH = 13
"""Time stamps and UUIDs, unlike short block ids, do not repeat across files."""
_SENTENCE_END = re.compile(r"[.!:] |\$\$ |。")
_DEFINED = re.compile(r"((?:[^\s,.$]+ ){1,3}?)(?:is|are|ist|sind|heißt|es|est|è) ")


def weigh(old: Entry, new: Draft, places: Places) -> float:
    """0 for another card. Among the candidates for one card, the highest is right."""
    if bool(old.gaps) != bool(new.gaps):
        return 0
    return _Edit(old, new, places.nearness(old, new)).weight()


class _Edit:
    def __init__(self, old: Entry, new: Draft, near: Nearness) -> None:
        self.old, self.new, self.near = old, new, near
        self.question, self.answer = _compare_questions(old, new), compare(old.answer, new.answer)
        is_whole_cloze = old.gaps and " … " not in old.question
        if is_whole_cloze and compare(old.question, new.question).is_spelling:
            self.answer = self.question  # the sentence holds its answers, wherever the gaps now are
        self.is_generic = near.question_is_common or content_words(new.question) <= LABELS
        self.is_anchored = near.same_subject or self._names_its_subject()
        """Whether both cards are known to ask about the same thing, if their words agree."""

    def weight(self) -> float:
        old, near, question, answer = self.old, self.near, self.question, self.answer
        shared = question.overlap + answer.overlap
        same_id = bool(old.block_id) and old.block_id == self.new.block_id
        same_id &= near.same_file or (len(old.block_id) >= _UNIQUE_ID_LENGTH and shared > 0)
        if not ((not old.state or shared > 0.5) if same_id else self._fits()):
            return 0
        place = 0.3 * near.same_file + 0.5 * near.same_subject + 1.2 * near.same_place
        weight = 1 + place + 0.3 * near.same_slot + 1.5 * same_id - 0.8 * bool(old.state)
        # A question says more than its answer, unless it is just "Definition" and that is long.
        if self.is_generic and substance(self.new.answer) >= 3:
            return weight + 0.2 * question.overlap + 3 * answer.overlap
        return weight + question.overlap + (question.change == Change.SAME) + 1.5 * answer.overlap

    def _fits(self) -> bool:
        if self.old.state and not self.near.same_subject:
            return False
        if self.question.is_spelling and self.answer.is_spelling:
            return self.is_anchored or (substance(self.new.answer) >= 3 and not self._is_twin())
        if self.question.change == Change.SAME:
            return self._is_new_answer()
        return self._is_new_question() if self.answer.is_spelling else self._are_small_fixes()

    def _is_new_answer(self) -> bool:
        """The question is the same. Does it name one card?"""
        old, new, near, answer = self.old, self.new, self.near, self.answer
        words = content_words(new.question)
        is_one_of_several = (
            near.question_repeats
            or (bool(words) and words <= ASIDES)
            or bool(old.block_id and new.block_id and old.block_id != new.block_id)
            or (self.is_generic and bool(old.state))
        )
        if (is_one_of_several or not terms(new.question)) and self._defines_another_term():
            return False
        if near.same_place or (self.is_anchored and not self.is_generic):
            enough = 0.2 if near.same_slot and answer.change != Change.SWAPPED else 0.4
            return not is_one_of_several or answer.overlap >= enough
        return self._is_vouched_for_by_answer()

    def _is_new_question(self) -> bool:
        """The answer is the same. Could it answer another question too?"""
        near, question, answer = self.near, self.question, self.new.answer
        is_swap = question.change == Change.SWAPPED
        is_renamed = is_swap and _names_something(
            question.words, self.old.question, self.new.question
        )
        if is_renamed:  # a definition fits one term, but an author wrote many books
            answer = " ".join(word for word in answer.split() if word == word.lower())
        if not near.answer_repeats and substance(answer) >= 3:
            return near.same_subject or question.overlap >= 0.3 or substance(answer) >= 4
        if question.words & DECISIVE or is_renamed:
            return False
        if len(question.shared) >= 6 and _asked(self.old) == _asked(self.new):
            return near.same_subject and question.overlap >= 0.7  # only the setup was edited
        if is_swap:
            return False
        said = tokens(self.new.answer)
        is_common = near.answer_repeats or set(said) <= VERDICTS
        is_anchored = self.is_anchored or bool(question.shared and not is_common)
        if question.change <= Change.EXTENDED:
            return is_anchored and not any(map(_is_symbol, question.words))
        if is_common:
            return is_anchored and question.overlap >= 0.7
        drops_a_name = _names_something(question.lost, self.old.question)
        if near.same_slot and question.shared and not drops_a_name:
            return True  # another sentence on the subject, in the same spot, with the same answer
        if not near.same_place or not any(word.isalpha() or "$" in word for word in said):
            return is_anchored and question.overlap >= 0.5
        is_phrase = len(said) >= 3 and (substance(answer) >= 2 or near.same_slot)
        return is_phrase or question.overlap >= 0.4

    def _are_small_fixes(self) -> bool:
        question, answer = self.question, self.answer
        if question.change == Change.SWAPPED or (question.words | answer.words) & DECISIVE:
            return False
        if not self.is_anchored or (self.is_generic and not self.near.same_place):
            return question.change <= Change.RESTATED and self._is_vouched_for_by_answer()
        if question.change > Change.RESTATED and min(question.overlap, answer.overlap) >= 0.87:
            return True
        is_replaced = answer.change >= Change.REWORDED
        if question.change == Change.REWORDED:
            return not is_replaced and answer.overlap >= 0.85 and substance(self.new.answer) >= 6
        if is_replaced and (question.change == Change.TYPO or question.overlap < 1):
            return answer.overlap >= 0.8 and not question.narrows
        if question.change <= Change.RESTATED:
            is_sentence = len(tokens(self.new.question)) > 2
            return answer.overlap >= 0.4 and (is_sentence or not self._defines_another_term())
        is_clarified = answer.overlap >= 0.6 and not question.narrows
        is_in_words = not any(map(_is_symbol, question.words))
        return is_in_words and (is_clarified or answer.change == Change.RESTATED)

    def _is_vouched_for_by_answer(self) -> bool:
        """For a card that has left the place which told what its question is about."""
        is_alike = self.answer.overlap >= (0.72 if self.near.entered else 0.55)
        return is_alike and substance(self.new.answer) >= 3 and not self._is_twin()

    def _is_twin(self) -> bool:
        """Whether the answer differs as those of two related subjects do."""
        near, answer = self.near, self.answer
        if answer.lost & near.left or answer.gained & near.entered:
            return True
        if answer.change == Change.TYPO or (answer.lost and answer.gained):
            is_swap = answer.change == Change.SWAPPED
            texts = self.old.answer, self.new.answer
            is_renamed = is_swap and _names_something(answer.words, *texts)
            return near.is_sibling or is_renamed or self._defines_another_term()
        return False

    def _defines_another_term(self) -> bool:
        """No rewording turns "A group is ..." into "A ring is ..."."""
        old, new = (_DEFINED.match(card.answer) for card in (self.old, self.new))
        if not (old and new):
            return False
        return bool(terms(old[1]) & self.answer.lost and terms(new[1]) & self.answer.gained)

    def _names_its_subject(self) -> bool:
        """As "What is a p-value?" does, while "Is it convex?" leans on its heading."""
        text = min(self.old.question, self.new.question, key=len)
        said = tokens(text)
        if self.is_generic or not terms(text) or len(said) < 3:
            return False
        return substance(text) >= 3 or not ("the" in said[-3:] or PRONOUNS.intersection(said))


def _asked(card: Entry | Draft) -> str:
    """The question's last sentence."""
    return _SENTENCE_END.split(card.question)[-1]


def _is_symbol(word: str) -> bool:
    return not word.isalpha()


def _names_something(differing: frozenset[str], *texts: str) -> bool:
    """Whether a name, a number or a symbol is among the words that differ."""
    later_words = re.findall(r"\w+", " ".join(text[1:] for text in texts))
    names = {stem(word.casefold()) for word in later_words if word[0].isupper()}
    return any(len(word) < 3 or not word.isalpha() or word in names for word in differing)


def _compare_questions(old: Entry, new: Draft) -> Difference:
    whole = compare(old.question, new.question)
    is_shortened = " … " in old.question  # the ledger holds only the ends of a long text
    if whole.change == Change.SAME and is_shortened and old.wording[:10] != new.wording[:10]:
        return Difference(Change.TYPO)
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
