"""Gives each card its guid, gap numbers and time stamp, and says what has changed."""

import json
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any

from cards.errors import CardsError
from cards.identity import rules
from cards.identity.gaps import number_gaps
from cards.identity.guids import named_guid, new_guids, other_guid
from cards.identity.ledger import Entry, Ledger, Version
from cards.identity.owners import Owners
from cards.model import Draft, Drafted, Gap, Kind
from cards.vault.sources import Source

_UNKNOWN_CONTENT = "0" * 24
"""Equal to no card's content, so the next package stamps the card anew."""
_COMPARED = attrgetter("file", "trail_text", "block_id", "wording", "content")
_Columns = Mapping[str, Any]
_NO_COLUMNS: _Columns = {}
_NO_DECK: _Columns = {"deck": ""}


@dataclass
class Changes:
    """Guids, since the last package. A card that both moved and changed counts as moved."""

    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return ", ".join(f"{len(guids):,} {kind}" for kind, guids in vars(self).items())


class History:
    """The ledgers of all folders in a build, as one, since cards move between them.

    Call `notice` for the note files, then `identify`, then `save`.
    """

    def __init__(self, sources: Sequence[Source], only: Ledger | None = None) -> None:
        folders = {folder for source in sources for folder in source.vault.ledger_folders()}
        self._ledgers = [only] if only else [Ledger(folder) for folder in sorted(folders)[::-1]]
        self._sources = sources
        read = {ledger.folder: ledger.read() for ledger in self._ledgers}
        self._owners = Owners({} if only else {each: read[each.folder] for each in self._ledgers})
        self._old: list[Entry] = []
        for folder in read if only else filter(read.__contains__, self._owners.folders):
            owned = {entry.guid for entry in self._old}
            self._old += [entry for entry in read[folder] if entry.guid not in owned]
        self._newest = {entry.guid: entry for entry in self._old}
        if len(self._newest) < len(self._old):
            self._old = list(dict.fromkeys(self._old))
            self._newest = _newest_versions(self._old)
        self._hidden = tuple(f"{s.vault.place(n)}/" for s in sources for n in s.vault.unreadable)
        self._built: list[Draft] = []
        self._unbuilt: list[Draft] = []
        self._refused: dict[str, bool] = {}
        """Files that may hold more cards than they gave, and whether they gave any."""
        self._borrowed: set[str] = set()
        """Guids that belong to another vault, or have passed to one by being removed here."""
        self._packaged: list[Entry] = []
        """The ledger's lines after this build and its package."""
        self._held_back: list[tuple[Entry, _Columns]] = []
        """Those lines, each with the columns that differ if no package is written."""

    @cached_property
    def _unpackaged(self) -> list[Entry]:
        return [entry._replace(**held) if held else entry for entry, held in self._held_back]

    @property
    def is_empty(self) -> bool:
        return not self._old

    def notice(self, source: Source, drafted: Mapping[str, Drafted], *, built: bool) -> None:
        for name, file in drafted.items():
            (self._built if built else self._unbuilt).extend(file.drafts)
            if file.refused:
                self._refused[source.vault.place(name)] = bool(file.drafts)

    def identify(
        self, decks: Sequence[str], fixed: Mapping[int, str], *, refresh: bool, dismiss: bool
    ) -> tuple[list[Entry], Changes]:
        """An entry for each built card. `fixed` holds the guids that are given, by index."""
        drafts = [*self._built, *self._unbuilt]
        if dismiss:
            self._old = list(map(_dismissed, self._old))
            self._newest = {guid: _dismissed(entry) for guid, entry in self._newest.items()}
        free = self._old
        if self._refused or self._hidden:
            free = [e for e in free if self._refused.get(e.file) or self._was_read(e)]
        matching = rules.match(free, drafts, fixed)
        paired, missed = matching.paired, rules.near_misses(matching)
        self._pass_on_to_copies(paired)
        guids = {at: entry.guid for at, entry in paired.items()} | dict(fixed)
        new = {at: draft for at, draft in enumerate(drafts) if at not in guids}
        guids |= new_guids(new, {*self._newest, *fixed.values()})
        missed |= self._part_from_other_vaults(paired, guids, decks, fixed)
        originals = {e.wording: e.original or e.guid for e in matching.live} if new else {}

        changes, now, entries = Changes(), int(time.time()), []
        for at, (draft, deck) in enumerate(zip(self._built, decks, strict=True)):
            old = paired.get(at)
            if old and old is self._newest[old.guid] and not refresh and _stands(old, draft, deck):
                entry, held = old, _NO_COLUMNS
            elif old and old is self._newest[old.guid] and not refresh and _stands(old, draft, ""):
                entry, held = old._replace(deck=deck), _NO_DECK  # studied, but never packaged
                changes.new.append(old.guid)
            elif old:
                entry = _new_entry(draft, deck, old.guid, old, now)
                entry, held = self._continued(old, entry, draft, refresh, changes)
            else:
                entry, held = _new_entry(draft, deck, guids[at], None, now), _NO_DECK
                original = originals.get(draft.wording, "")
                if original or at in missed:
                    entry = entry._replace(original=original, close_call=_version(missed.get(at)))
                changes.new.append(entry.guid)
            entries.append(entry)
            self._held_back.append((entry, held))
        self._packaged = list(entries)
        present = set(guids.values())
        self._borrowed |= self._owners.still_used(
            self._newest.keys() - present, self._newest.keys()
        )
        self._keep_or_remove_the_rest(present, changes)
        return entries, changes

    def to_do(self) -> dict[str, list[Entry]]:
        """What a package cannot do, by `Entry.to_do`'s word, until the user dismisses it."""
        steps = defaultdict(list)
        for entry in self._packaged:
            for step in entry.to_do.split():
                steps[step].append(entry)
        return steps

    def dismiss(self, guids: Set[str]) -> None:
        """Clears what was left to do for these cards. Save it packaged."""
        self._packaged = [_dismissed(e) if e.guid in guids else e for e in self._packaged]

    def packaged_at(self, guid: str) -> int:
        """The card's `mod` before this build, or 0 if it is new."""
        return self._newest[guid].mod if guid in self._newest else 0

    def is_borrowed(self, guid: str) -> bool:
        """Whether the card's note in Anki is another vault's to change."""
        return guid in self._borrowed

    def close_calls(self) -> dict[str, Version]:
        """The earlier card that each of these was, or nearly was, taken for."""
        return {
            e.guid: was
            for e in self._packaged
            if e.close_call and not e.state and (was := e.earlier())
        }

    def removed(self) -> list[Entry]:
        return [entry for entry in self._unpackaged if entry.state]

    def relink(self, guid: str, earlier: Entry | None) -> None:
        """Makes a card continue a removed one or, with None, start anew. Save it unpackaged."""
        entries = self._unpackaged
        at = [entry.guid for entry in entries].index(guid)
        card = entries[at]._replace(close_call="", original="")
        left = card._replace(state="gone")
        if (was := entries[at].earlier()) and was.guid == guid:
            left = left._replace(block_id="", **was._asdict())
        if earlier is None:
            fresh = other_guid(guid, "relinked", {entry.guid for entry in entries})
            entries[at] = card._replace(guid=fresh, deck="", to_do="", ordinals="")
        elif bool(earlier.gaps) != bool(card.gaps):
            raise CardsError("Anki cannot turn a cloze into a plain card, or the other way round.")
        else:
            content = earlier.content if len(earlier.content) > 12 else _UNKNOWN_CONTENT
            in_anki = {
                name: getattr(earlier, name) for name in ("guid", "mod", "deck", "gaps", "ordinals")
            }
            entries[at] = card._replace(**in_anki, content=content, to_do="")
            entries.remove(earlier)
            if earlier.guid in self._borrowed:
                self._owners.take_over()
        if left.was_packaged or left.wording != card.wording:
            entries.append(left)

    def save(self, *, packaged: bool) -> None:
        """Unless `packaged`, the next package still finds and reports this build's changes."""
        entries = self._packaged if packaged else self._unpackaged
        for ledger in self._ledgers:  # inner folders first
            ledger.write([entry for entry in entries if entry.file.startswith(ledger.prefix)])
            if ledger is not self._ledgers[-1]:
                entries = [entry for entry in entries if not entry.file.startswith(ledger.prefix)]
        self._owners.save()
        for source in self._sources:
            if source.named:
                source.remembered.save()

    def _was_read(self, entry: Entry) -> bool:
        return entry.file not in self._refused and not entry.file.startswith(self._hidden)

    def _pass_on_to_copies(self, paired: dict[int, Entry]) -> None:
        """A card that is copied and then deleted has moved, in two steps."""
        copies = {at: entry for at, entry in paired.items() if entry.original}
        taken = {entry.guid for entry in paired.values()} if copies else set()
        for at, entry in copies.items():
            original = self._newest.get(entry.original)
            if (
                original
                and not original.state
                and original.guid not in taken
                and self._was_read(original)
            ):
                paired[at] = original
                taken.add(original.guid)

    def _part_from_other_vaults(
        self,
        paired: dict[int, Entry],
        guids: dict[int, str],
        decks: Sequence[str],
        fixed: Mapping[int, str],
    ) -> dict[int, Entry]:
        """A card gets a guid of its own as soon as it differs from the owner's."""
        taken = {*guids.values(), *self._newest}
        if not (claims := list(self._owners.claims(taken))):
            return {}
        index = {
            guids[at]: at
            for at, draft in enumerate(self._built)
            if at not in fixed and guids[at] != named_guid(draft)
        }
        names = {ledger.folder.name for ledger in self._ledgers}
        if self._owners.is_first_build:
            edited = sum(
                paired[at].wording != self._built[at].wording
                for at in paired.keys() & index.values()
            )
            if edited > max(1, len(index) / 2):
                names.clear()  # mostly rewritten at once, so it is no clone, whatever its name
        parted = {}
        for folder, claim in claims:
            at = index.get(claim.guid)
            is_same_deck = at is None or claim.deck in ("", decks[at])
            if folder.name in names and is_same_deck and claim.guid in self._newest:
                continue  # a clone or a backup of this very vault
            self._borrowed.add(claim.guid)
            if at is not None and not claim.has_content_of(draft := self._built[at]):
                guids[at] = other_guid(claim.guid, draft.file + draft.content, taken)
                if at in paired:
                    parted[at] = paired.pop(at)
        return parted

    def _continued(
        self, old: Entry, entry: Entry, draft: Draft, refresh: bool, changes: Changes
    ) -> tuple[Entry, _Columns]:
        """Adds to `changes`, and gives the card's entry and the columns that wait for a package."""
        sent = self._newest[old.guid]  # what Anki may have
        is_unchanged = sent.has_content_of(draft)
        # Anki takes only what is newer by a whole second.
        mod = sent.mod if is_unchanged and not refresh else max(entry.mod, sent.mod + 1)
        to_do = set(old.to_do.split()) - {"delete"}
        is_in_other_deck = old.deck.casefold() != entry.deck.casefold()
        if not old.was_packaged:
            changes.new.append(old.guid)
        elif is_in_other_deck or old.file != entry.file:
            changes.moved.append(old.guid)
        elif not is_unchanged:
            changes.changed.append(old.guid)
        if old.was_packaged and is_in_other_deck and old.guid not in self._borrowed:
            to_do.add("move")
        had = old.ordinals or _ordinals(old.all_gaps(), "basic")
        if (
            old.was_packaged
            and had != entry.ordinals
            and set(had.split()) - set(entry.ordinals.split())
        ):
            to_do.add("empty")
        close_call, original = old.close_call, old.original
        if old.wording != entry.wording:
            close_call, original = _version(old) if rules.is_close_call(old, draft) else "", ""
        if mod != entry.mod or to_do or close_call or original:
            steps = " ".join(sorted(to_do))
            entry = entry._replace(mod=mod, to_do=steps, close_call=close_call, original=original)
        content = entry.content if is_unchanged else _UNKNOWN_CONTENT
        return entry, {
            "deck": old.deck,
            "to_do": old.to_do if not old.state else "",
            "ordinals": had,
            "mod": sent.mod,
            "content": sent.content if len(sent.content) == len(entry.content) else content,
        }

    def _keep_or_remove_the_rest(self, present: set[str], changes: Changes) -> None:
        """A card is removed only if its file was built and read, and no other file has it."""
        parts = [source.coverage() for source in self._sources]
        built = {entry.guid for entry in self._packaged}
        for entry in self._old:
            if entry.guid in built:
                continue
            is_covered = self._was_read(entry) and any(covers(entry.file) for covers in parts)
            if is_covered and entry.guid not in present:
                built.add(entry.guid)
                deck = "" if entry.guid in self._borrowed else entry.deck
                entry = self._newest[entry.guid]._replace(state="gone", deck=deck)
                if deck and entry.to_do != "delete":
                    changes.removed.append(entry.guid)
                self._packaged.append(entry._replace(to_do="delete" if deck else ""))
            else:
                self._packaged.append(entry)
            self._held_back.append((entry, _NO_COLUMNS))


def _newest_versions(entries: Sequence[Entry]) -> dict[str, Entry]:
    """If two computers stamped a card in the same second, Anki may have either text."""
    newest: dict[str, Entry] = {}
    for entry in entries:
        other = newest.setdefault(entry.guid, entry)
        if entry.mod > other.mod:
            newest[entry.guid] = entry
        elif entry.mod == other.mod and entry.wording != other.wording:
            newest[entry.guid] = other._replace(content=_UNKNOWN_CONTENT)
    return newest


def _stands(old: Entry, draft: Draft, deck: str) -> bool:
    """Whether the entry is right as it is. Most are, and making them anew would slow a build."""
    return _COMPARED(old) == _COMPARED(draft) and old.deck == deck and not old.state


def _new_entry(draft: Draft, deck: str, guid: str, old: Entry | None, now: int) -> Entry:
    gaps = number_gaps(draft, old) if draft.gaps else []
    return Entry(  # by keyword it takes twice as long
        draft.file,
        draft.trail_text,
        draft.question,
        draft.answer,
        deck,
        draft.block_id,
        json.dumps(gaps, ensure_ascii=False) if gaps else "",
        "",  # close_call
        "",  # to_do
        _ordinals(gaps, draft.kind),
        "",  # original
        "",  # state
        draft.wording,
        draft.content,
        now,
        guid,
    )


def _ordinals(gaps: Sequence[Gap], kind: Kind) -> str:
    if gaps:
        return " ".join(map(str, sorted({gap.number - 1 for gap in gaps if gap.number > 0})))
    return "0 1" if kind == "reversed" else "0"


def _version(entry: Entry | None) -> str:
    if entry is None:
        return ""
    return json.dumps([entry.guid, entry.question, entry.answer, entry.wording], ensure_ascii=False)


def _dismissed(entry: Entry) -> Entry:
    return entry._replace(to_do="", deck="" if entry.to_do == "delete" else entry.deck)
