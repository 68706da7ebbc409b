"""Pairs the cards in the notes with those in the ledger, surest evidence first."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from operator import attrgetter

from cards.draft import Draft
from cards.history.ledger import Entry

Key = Callable[[Draft | Entry], Hashable]

# The same words, ever further from where they were.
_SAME_WORDING: tuple[Key, ...] = (
    attrgetter("wording", "file", "under", "block_id", "content"),
    attrgetter("wording", "file", "under", "block_id"),
    attrgetter("wording", "file", "under"),
    attrgetter("wording", "under", "content"),
    attrgetter("wording", "file"),
    attrgetter("wording", "under"),
    attrgetter("wording"),
)


def match(old: Sequence[Entry], new: Sequence[Draft], fixed: Mapping[int, str]) -> dict[int, Entry]:
    """The entry of each card that has one, by position. No guid is given twice."""
    by_guid = {entry.guid: entry for entry in old} if fixed else {}
    matched = {place: by_guid[guid] for place, guid in fixed.items() if guid in by_guid}
    taken = set(fixed.values())
    entries = [entry for entry in old if entry.guid not in taken]
    places = [place for place in range(len(new)) if place not in fixed]

    def pair(place: int, entry: Entry) -> None:
        if place not in matched and entry.guid not in taken:
            matched[place] = entry
            taken.add(entry.guid)

    for state, key in ((state, key) for state in ("", "gone") for key in _SAME_WORDING):
        if not (entries and places):
            return matched
        waiting = defaultdict(list)
        for entry in reversed(entries):
            if entry.state == state:
                waiting[key(entry)].append(entry)
        for place in places:
            if twins := waiting.get(key(new[place])):
                pair(place, twins.pop())
        entries = [entry for entry in entries if entry.guid not in taken]
        places = [place for place in places if place not in matched]
    if entries and places:
        from cards.history.edits import edited_pairs
        from cards.history.evidence import Evidence

        for place, entry in edited_pairs(entries, new, places, Evidence(old, new, matched)):
            pair(place, entry)
    return matched
