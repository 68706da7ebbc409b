"""Gives each drafted card its guid, gap numbers and time stamp, and says what has changed."""

import json
import time
from collections.abc import Mapping, Sequence

from cards.draft import Draft, Drafted
from cards.identity.changes import Changes
from cards.identity.gaps import number_gaps
from cards.identity.guids import new_guids
from cards.identity.ledger import Entry, Ledger
from cards.identity.matching import match
from cards.vault.sources import Source


class History:
    """The ledgers of all folders in a build, as one: cards move between them."""

    def __init__(self, sources: Sequence[Source], only: Ledger | None = None) -> None:
        folders = {folder for source in sources for folder in source.vault.ledger_folders()}
        self._ledgers = [only] if only else [Ledger(folder) for folder in sorted(folders)[::-1]]
        self._sources = sources
        self._old = _latest([entry for ledger in self._ledgers for entry in ledger.read()])
        self._built: list[Draft] = []
        self._others: list[Draft] = []
        self._refused: dict[str, bool] = {}
        """Files that may hold more cards than they gave, and whether they gave any."""
        self._pairs: list[tuple[Entry | None, Entry]] = []
        self._kept: list[Entry] = []
        self._removed: list[Entry] = []

    @property
    def is_empty(self) -> bool:
        return not self._old

    def notice(self, source: Source, drafted: Mapping[str, Drafted], *, built: bool) -> None:
        for name, file in drafted.items():
            (self._built if built else self._others).extend(file.drafts)
            if file.refused:
                self._refused[source.vault.place(name)] = bool(file.drafts)

    def identify(
        self, decks: Sequence[str], fixed: Mapping[int, str], refresh: bool
    ) -> tuple[list[Entry], Changes]:
        """An entry for each built card. `fixed` holds the guids that are given, by position."""
        drafts = [*self._built, *self._others]
        hidden = tuple(f"{s.vault.place(n)}/" for s in self._sources for n in s.vault.unreadable)
        free = [e for e in self._old if self._refused.get(e.file, not e.file.startswith(hidden))]
        matched = match(free, drafts, fixed)
        guids = {place: entry.guid for place, entry in matched.items()} | dict(fixed)
        if new := {place: draft for place, draft in enumerate(drafts) if place not in guids}:
            guids |= new_guids(new, {entry.guid for entry in self._old} | set(fixed.values()))
        changes, now = Changes(), int(time.time())
        for place, (draft, deck) in enumerate(zip(self._built, decks, strict=True)):
            before = matched.get(place)
            after = _entry(draft, deck, guids[place], before, now, refresh)
            changes.add(before, after)
            self._pairs.append((before, after))
        self._sort_out_the_rest(set(guids.values()), hidden)
        changes.removed = list({entry.guid: None for entry in self._removed if entry.deck})
        return [after for _, after in self._pairs], changes

    def save(self, *, packaged: bool) -> None:
        """Unless `packaged`, the next package still finds and reports this build's changes."""
        entries = [after if packaged else _unpackaged(old, after) for old, after in self._pairs]
        entries += self._kept
        entries += [
            e._replace(state="gone", deck="" if packaged else e.deck) for e in self._removed
        ]
        for ledger in self._ledgers:  # inner folders first
            ledger.write([entry for entry in entries if entry.file.startswith(ledger.prefix)])
            entries = [entry for entry in entries if not entry.file.startswith(ledger.prefix)]

    def _sort_out_the_rest(self, present: set[str], hidden: tuple[str, ...]) -> None:
        """A card is removed only if its file was built and read, and no other note has it."""
        parts = [source.coverage() for source in self._sources]
        built = {after.guid for _, after in self._pairs}
        for entry in self._old:
            if entry.guid not in built:
                was_read = entry.file not in self._refused and not entry.file.startswith(hidden)
                is_gone = (
                    was_read and entry.guid not in present and any(has(entry.file) for has in parts)
                )
                (self._removed if is_gone else self._kept).append(entry)


def _latest(entries: list[Entry]) -> list[Entry]:
    """A merge can leave several versions of one card."""
    if len({entry.guid for entry in entries}) == len(entries):
        return entries
    mods = {entry.guid: entry.mod for entry in sorted(entries, key=lambda entry: entry.mod)}
    return [entry for entry in dict.fromkeys(entries) if entry.mod == mods[entry.guid]]


def _entry(draft: Draft, deck: str, guid: str, old: Entry | None, now: int, refresh: bool) -> Entry:
    mod = now
    if old:  # Anki takes only what is newer by a whole second
        mod = max(now, old.mod + 1) if refresh or old.content != draft.content else old.mod
    gaps = json.dumps(number_gaps(draft, old), ensure_ascii=False) if draft.gaps else ""
    return Entry(
        draft.file,
        draft.under,
        draft.question,
        draft.answer,
        deck,
        draft.block_id,
        gaps,
        "",
        draft.wording,
        draft.content,
        mod,
        guid,
    )


def _unpackaged(before: Entry | None, after: Entry) -> Entry:
    if before is None or not before.deck:
        return after._replace(deck="")
    return after._replace(deck=before.deck, content=before.content, mod=before.mod)
