"""Numbers a cloze's gaps. In Anki, reviews follow the number."""

from collections.abc import Callable
from itertools import chain

from cards import limits
from cards.identity.ledger import Entry
from cards.identity.rules import CLOSE, similarity
from cards.model import Draft, Gap


def number_gaps(draft: Draft, old: Entry | None) -> list[Gap]:
    """Each gap with its number, then former gaps with negative ones, which no other gap gets."""
    before = old.all_gaps() if old else []
    numbers = [gap.number for gap in draft.gaps]
    free = [gap for gap in before if abs(gap.number) not in numbers]
    for is_same in _GAP_RULES:
        for at, gap in enumerate(draft.gaps):
            if not numbers[at] and (was := next((g for g in free if is_same(g, gap)), None)):
                numbers[at] = abs(was.number)
                free.remove(was)
    used = {abs(gap.number) for gap in before}
    taken = used | set(numbers)
    never_used = (number for number in range(1, limits.CLOZE_NUMBER + 1) if number not in taken)
    fresh = chain(never_used, sorted(used - set(numbers)))
    numbers = [number or next(fresh) for number in numbers]
    present = [gap._replace(number=n) for n, gap in zip(numbers, draft.gaps, strict=True)]
    former = [gap._replace(number=-abs(gap.number)) for gap in free]
    return present + [gap for gap in former if -gap.number not in numbers]


_GAP_RULES: tuple[Callable[[Gap, Gap], bool], ...] = (
    lambda was, gap: (was.text, was.spot) == (gap.text, gap.spot),
    lambda was, gap: was.text == gap.text,
    lambda was, gap: was.number > 0 and was.spot == gap.spot,
    lambda was, gap: was.number > 0 and (was.text in gap.text or gap.text in was.text),
    lambda was, gap: was.number > 0 and similarity(was.text, gap.text) >= CLOSE,
)
