"""Pairs the cards in the notes with those in the ledger, surest evidence first."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from operator import attrgetter

from cards.draft import Draft
from cards.identity.ledger import Entry

Key = Callable[[Draft | Entry], Hashable]

_IN_PLACE: tuple[Key, ...] = (
    attrgetter("wording", "file", "under", "block_id", "content"),
    attrgetter("wording", "file", "under", "block_id"),
    attrgetter("wording", "file", "under"),
)
_MOVED: tuple[Key, ...] = (
    attrgetter("wording", "under", "content"),
    lambda card: (card.wording, _subject(card)),
    attrgetter("wording", "file"),
    attrgetter("wording", "under"),
    attrgetter("wording"),
)
_SLOT = attrgetter("file", "under", "question")


def match(old: Sequence[Entry], new: Sequence[Draft], fixed: Mapping[int, str]) -> dict[int, Entry]:
    """The entry of each card that has one, by position. `fixed` holds the guids that are given."""
    pairs = _Pairs(old, new, fixed)
    pairs.by_keys(_IN_PLACE, lambda entry: not entry.state)
    if pairs.entries and pairs.places:
        # A "Yes" that became a "No" has not moved to where another card now says "Yes".
        slots = {_SLOT(new[place]) for place in pairs.places}
        pairs.by_keys(
            _MOVED, lambda e: not (e.state or (e.answer.count(" ") < 2 and _SLOT(e) in slots))
        )
        pairs.by_keys(_IN_PLACE + _MOVED, lambda entry: bool(entry.state))
    if pairs.entries and pairs.places:
        from cards.identity.edits import edited_pairs
        from cards.identity.places import Places

        for _ in range(2):  # the first round's cards show which files and headings were renamed
            waiting = len(pairs.places)
            vault = Places(old, new, pairs.matched)
            pairs.add(edited_pairs(pairs.entries, new, pairs.places, vault))
            if not (pairs.entries and 0 < len(pairs.places) < waiting):
                break
        pairs.by_keys(_MOVED, lambda entry: True)
    return pairs.matched


def _subject(card: Draft | Entry) -> str:
    """Stays the same when a section becomes a note of its own."""
    return card.under.rpartition(" > ")[2] or posixpath.basename(card.file).rpartition(".")[0]


class _Pairs:
    """`entries` and `places` are what is still unmatched. No guid is given twice."""

    def __init__(
        self, old: Sequence[Entry], new: Sequence[Draft], fixed: Mapping[int, str]
    ) -> None:
        by_guid = {entry.guid: entry for entry in old} if fixed else {}
        self.matched = {place: by_guid[guid] for place, guid in fixed.items() if guid in by_guid}
        self._taken = set(fixed.values())
        self._new = new
        self.entries = [entry for entry in old if entry.guid not in self._taken]
        self.places = [place for place in range(len(new)) if place not in fixed]

    def by_keys(self, keys: Sequence[Key], takes_part: Callable[[Entry], bool]) -> None:
        """Cards with equal keys pair up in the order of the notes."""
        for key in keys:
            waiting = defaultdict(list)
            for entry in filter(takes_part, reversed(self.entries)):
                waiting[key(entry)].append(entry)
            if waiting:
                found = ((place, waiting.get(key(self._new[place]))) for place in self.places)
                self.add((place, twins.pop()) for place, twins in found if twins)

    def add(self, candidates: Iterable[tuple[int, Entry]]) -> None:
        for place, entry in candidates:
            if place not in self.matched and entry.guid not in self._taken:
                self.matched[place] = entry
                self._taken.add(entry.guid)
        self.entries = [entry for entry in self.entries if entry.guid not in self._taken]
        self.places = [place for place in self.places if place not in self.matched]
