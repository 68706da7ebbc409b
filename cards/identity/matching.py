"""The bookkeeping behind the rules: who still waits, and who stands where."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from operator import attrgetter
from typing import Any

from cards.identity.ledger import Entry
from cards.model import Draft

_WINDOW = 50
"""In a large group, a card is compared with this many entries on either side of its position."""

Pairs = Iterator[tuple[int, Entry]]
"""A card is known by its index among the drafts."""
Key = Callable[[Any], Hashable]
Side = Callable[[Draft | Entry], str]
place: Callable[[Draft | Entry], tuple[str, str]] = attrgetter("file", "trail_text")


class Matching:
    """What is paired so far, and the cards and entries that still wait."""

    def __init__(
        self, entries: Sequence[Entry], drafts: Sequence[Draft], fixed: Mapping[int, str]
    ) -> None:
        self.drafts = drafts
        self.live = [entry for entry in entries if not entry.state]
        self.paired: dict[int, Entry] = {}
        self._taken: set[str] = set()
        self._waiting_entries = list(entries)
        self._waiting_cards = [at for at in range(len(drafts)) if at not in fixed]
        self._renamed_files: dict[str, str] = {}
        self._renamed_headings: dict[tuple[str, str], str] = {}
        self._repeated: dict[Side, tuple[Counter[str], Counter[str]]] = {}
        by_guid = {entry.guid: entry for entry in reversed(entries)} if fixed else {}
        self.add((at, by_guid[guid]) for at, guid in fixed.items() if guid in by_guid)

    def add(self, pairs: Iterable[tuple[int, Entry]]) -> None:
        """Takes each pair whose card and guid are both still free. A cloze stays a cloze."""
        for at, entry in pairs:
            is_same_kind = bool(entry.gaps) == bool(self.drafts[at].gaps)
            if at not in self.paired and entry.guid not in self._taken and is_same_kind:
                self.paired[at] = entry
                self._taken.add(entry.guid)

    def cards(self) -> list[int]:
        self._waiting_cards = [at for at in self._waiting_cards if at not in self.paired]
        return self._waiting_cards

    def entries(self, state: str = "") -> list[Entry]:
        self._waiting_entries = [e for e in self._waiting_entries if e.guid not in self._taken]
        return [entry for entry in self._waiting_entries if entry.state == state]

    def groups(
        self, entries: Iterable[Entry], key: Key, entry_key: Key | None = None
    ) -> Iterator[tuple[list[int], list[Entry]]]:
        """The waiting cards and entries that share a key, in order. An empty key is no key."""
        found: dict[Hashable, tuple[list[int], list[Entry]]] = defaultdict(lambda: ([], []))
        for entry in entries:
            if entry.guid not in self._taken and (value := (entry_key or key)(entry)):
                found[value][1].append(entry)
        for at in self.cards() if found else ():
            if group := found.get(key(self.drafts[at])):
                group[0].append(at)
        return (group for group in found.values() if group[0])

    def in_order(self, entries: Sequence[Entry], *keys: Key) -> Pairs:
        """Cards and entries with equal keys pair up in the order of the notes."""
        for key in keys:
            queues = defaultdict(list)
            for entry in reversed(entries):
                if entry.guid not in self._taken and (value := key(entry)):
                    queues[value].append(entry)
            for at in self.cards() if queues else ():
                if queue := queues.get(key(self.drafts[at])):
                    yield at, queue.pop()

    def candidates(self, groups: Iterable[tuple[list[int], list[Entry]]]) -> Pairs:
        """The likely pairs in each group, the most similar first."""
        for cards, entries in groups:
            if len(cards) == len(entries) == 1:
                yield cards[0], entries[0]
                continue
            from rapidfuzz import fuzz, process

            texts = [f"{entry.question} {entry.answer}" for entry in entries]
            scored = []
            for rank, at in enumerate(cards):
                start, end = 0, len(entries)
                if len(cards) > _WINDOW:
                    middle = rank * len(entries) // len(cards)
                    start, end = max(0, middle - _WINDOW), middle + _WINDOW
                text = f"{self.drafts[at].question} {self.drafts[at].answer}"
                best = process.extract(text, texts[start:end], scorer=fuzz.ratio)
                scored += [(-score, at, start + index) for _, score, index in best]
            yield from ((at, entries[index]) for _, at, index in sorted(scored))

    def follow_renames(self) -> None:
        """A file or heading that is gone is taken to be wherever its paired cards now are."""
        places = set(map(place, self.drafts))
        if places.issuperset(map(place, self.entries())):
            return  # no entry that still waits has lost its place
        files = {file for file, _ in places}
        for at, entry in self.paired.items():
            if place(entry) not in places:
                self._renamed_headings[place(entry)] = self.drafts[at].trail_text
                if entry.file not in files:
                    self._renamed_files[entry.file] = self.drafts[at].file

    def place_now(self, entry: Entry) -> tuple[str, str]:
        file = self._renamed_files.get(entry.file, entry.file)
        return file, self._renamed_headings.get((entry.file, entry.trail_text), entry.trail_text)

    def shares_neighbour(self, at: int, entry: Entry) -> bool:
        """Whether the card comes after, or before, the same unedited card as the entry did."""
        old, new = self._neighbours
        return not new[at].isdisjoint(old[entry])

    def is_repeated(self, side: Side, at: int, entry: Entry) -> bool:
        """Whether another card has or had the same text on this side."""
        if side not in self._repeated:
            entries = {entry.guid: entry for entry in self.live}.values()
            self._repeated[side] = Counter(map(side, entries)), Counter(map(side, self.drafts))
        old, new = self._repeated[side]
        return old[side(entry)] > 1 or new[side(self.drafts[at])] > 1

    @cached_property
    def copied_files(self) -> set[str]:
        """Files that came or went beside one that stayed, and whose name holds that one's.

        That is how every sync tool and file manager names a copy: `n (conflicted copy).md`.
        """
        old, new = {entry.file for entry in self.live}, {draft.file for draft in self.drafts}
        stayed = set(map(stem, old & new))
        return {file for file in old ^ new if not stayed.isdisjoint(_word_runs(stem(file)))}

    @cached_property
    def _neighbours(self) -> tuple[dict[Entry, set[str]], list[set[str]]]:
        unedited = {
            at: e.guid for at, e in self.paired.items() if e.wording == self.drafts[at].wording
        }
        guids = set(unedited.values())
        old = _neighbours([(e.file, e.guid if e.guid in guids else "") for e in self.live])
        new = _neighbours([(d.file, unedited.get(at, "")) for at, d in enumerate(self.drafts)])
        return dict(zip(self.live, old, strict=True)), new


def stem(file: str) -> str:
    return posixpath.basename(file).rpartition(".")[0]


def _word_runs(name: str) -> Iterator[str]:
    edges = {at for word in re.finditer(r"[^\W_]+", name) for at in word.span()} | {0, len(name)}
    return (name[start:end] for start, end in combinations(sorted(edges), 2))


def _neighbours(cards: Sequence[tuple[str, str]]) -> list[set[str]]:
    """For each (file, guid), the nearest guid above it and below it. A file's end counts too."""
    found: list[set[str]] = [set() for _ in cards]
    for direction, step in (("above", 1), ("below", -1)):
        last_file = last_guid = ""
        for at in range(len(cards))[::step]:
            file, guid = cards[at]
            last_file, last_guid = file, guid or (last_guid if file == last_file else "")
            found[at].add(direction + last_guid)
    return found
