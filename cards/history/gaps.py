"""Numbers a cloze note's gaps. In Anki, reviews follow the number."""

from collections.abc import Callable
from itertools import chain

from cards import limits
from cards.draft import Draft
from cards.history.ledger import Entry


def number_gaps(draft: Draft, old: Entry | None) -> list[tuple[int, str]]:
    """Each gap with its number, then former gaps with negative ones, which no other gap gets."""
    texts = [text for _, text in draft.gaps]
    numbers = [number for number, _ in draft.gaps]
    before = old.all_gaps() if old else []
    if old and old.content == draft.content and [t for n, t in before if n > 0] == texts:
        return before
    free = [(number, text) for number, text in before if abs(number) not in numbers]

    def inherit(is_same: Callable[[int, str, str], bool]) -> None:
        for place, text in enumerate(texts):
            if not numbers[place] and (gap := next((g for g in free if is_same(*g, text)), None)):
                numbers[place] = abs(gap[0])
                free.remove(gap)

    inherit(lambda _, was, text: was == text)
    if old and free and not all(numbers):
        from cards.history.likeness import Change, compare

        inherit(lambda number, was, text: number > 0 and compare(was, text)[0] <= Change.EXTENDED)
        inherit(lambda number, was, text: number > 0 and _fills_same_spot(old, was, draft, text))
    used = {abs(number) for number, _ in before}
    taken = used | set(numbers)
    never_used = (number for number in range(1, limits.CLOZE_NUMBER + 1) if number not in taken)
    fresh = chain(never_used, sorted(used - set(numbers)))
    numbers = [number or next(fresh) for number in numbers]
    former = {-abs(number): text for number, text in free if abs(number) not in numbers}
    return [*zip(numbers, texts, strict=True), *former.items()]


def _fills_same_spot(old: Entry, was: str, new: Draft, text: str) -> bool:
    """Whether the gap's text was rewritten between the same words."""
    old_before, found_old, old_after = old.question.partition(was or "\0")
    new_before, found_new, new_after = new.question.partition(text or "\0")
    return bool(found_old and found_new) and (
        old_before.split()[-3:] == new_before.split()[-3:]
        and old_after.split()[:3] == new_after.split()[:3]
    )
