"""Finds the edited cards without comparing each card with every other."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from cards.draft import Draft
from cards.identity.evidence import weigh
from cards.identity.ledger import Entry
from cards.identity.places import Places
from cards.identity.tokens import content_words

_COMMON = 40
"""A clue that more cards than this share says nothing."""
_COMPARED = 6


def edited_pairs(
    entries: Sequence[Entry], drafts: Sequence[Draft], places: Sequence[int], vault: Places
) -> list[tuple[int, Entry]]:
    """Pairs that may be one card, the likeliest first."""
    index = defaultdict(list)
    for number, entry in enumerate(entries):
        for clue, _ in _clues(entry):
            index[clue].append(number)
    weighed = []
    for place in places:
        votes: dict[int, int] = defaultdict(int)
        for clue, weight in _clues(drafts[place]):
            if len(sharing := index.get(clue, ())) <= _COMMON:
                for number in sharing:
                    votes[number] += weight * _COMMON // len(sharing)
        least = min(max(votes.values(), default=0) // 4, 3 * _COMMON)
        likely = sorted((-count, number) for number, count in votes.items() if count >= least)
        for _, number in likely[:_COMPARED]:
            if score := weigh(entries[number], drafts[place], vault):
                weighed.append((-score, place, number))
    return [(place, entries[number]) for _, place, number in sorted(weighed)]


def _clues(card: Draft | Entry) -> Iterator[tuple[Hashable, int]]:
    yield (card.file, card.under), 1
    yield (card.file, card.under, card.question), 100
    yield ("question", card.question), 20
    yield ("answer", card.answer), 20
    if card.block_id:
        yield ("block", card.block_id, card.file), 100
        yield ("block", card.block_id), 20
    for word in content_words(card.question) | content_words(card.answer):
        yield word, 1
