"""What must change in Anki. Making a plan only reads."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from cards.anki.fields import Note, update_for
from cards.anki.live import Action, Anki, AnkiCard
from cards.anki.takeover import REFUSED, Takeover, find_takeovers
from cards.build import Build
from cards.identity.ledger import Entry
from cards.model import Card, Media
from cards.text import plain
from gradeck.sync.memory import Memory, SeenNote

REMOVED = "gradeck::removed"
_GONE = -1
"""The digest of a card that has left the notes."""


@dataclass
class Plan:
    new: list[Card] = field(default_factory=list)
    changed: list[Card] = field(default_factory=list)
    moved: list[Card] = field(default_factory=list)
    removed: list[Entry] = field(default_factory=list)
    restored: list[Card] = field(default_factory=list)
    takeovers: list[Takeover] = field(default_factory=list)
    conflicts: list[Card] = field(default_factory=list)
    deleted: list[Card] = field(default_factory=list)
    """By the user in Anki, or given another note type there."""

    media: set[Media] = field(default_factory=set)
    actions: list[list[Action]] = field(default_factory=list)
    """A group for each note."""
    during: dict[str, SeenNote] = field(default_factory=dict)
    after: dict[str, SeenNote] = field(default_factory=dict)
    """What to remember of each note that was looked at: before Anki is changed, and afterwards."""

    def refuse_takeovers(self) -> None:
        for card, _, _ in self.takeovers:
            self.after[card.guid] = self.after[card.guid]._replace(original=REFUSED)
        self.takeovers = []

    def postpone_takeovers(self) -> None:
        """Their cards stay out of Anki, and the next sync offers them again."""
        waiting = {takeover.card.guid for takeover in self.takeovers}
        for guid in waiting:
            self.after[guid] = self.after[guid]._replace(
                digest=0, original=self.during[guid].original
            )
        self.new = [card for card in self.new if card.guid not in waiting]
        self.takeovers = []


def make_plan(
    anki: Anki, memory: Memory, build: Build, removed: Sequence[Entry], refresh: bool
) -> Plan:
    """With `refresh`, the notes overrule what was edited or deleted in Anki."""
    if not anki.knows_gradeck:  # it may be another collection, under the same profile's name
        memory.notes = {guid: seen for guid, seen in memory.notes.items() if not seen.note}
        memory.cards.clear()
    read = index_notes(anki, memory)
    plan, stale = Plan(), []
    # Adding a note that Anki has under another type would make it merge the two types.
    missing = {seen.note for seen in memory.notes.values()} - anki.own_notes - {0}
    converted = anki.notes(missing) if refresh else {}
    for card in build.cards:
        seen = memory.notes.get(card.guid) or SeenNote()
        if seen.note in anki.own_notes:
            is_stale = refresh or seen.digest != _digest(card)
            if is_stale and not build.history.is_borrowed(card.guid):
                stale.append(card)
        elif seen.note and (not refresh or seen.note in converted):
            plan.deleted.append(card)
        else:
            plan.new.append(card)
            adding = SeenNote(file=_file(card), deck=card.deck, original=seen.original)
            plan.during[card.guid] = adding
            plan.after[card.guid] = adding._replace(digest=_digest(card), original=_settled(seen))
    removed = [entry for entry in removed if not build.history.is_borrowed(entry.guid)]
    leaving = [entry for entry in removed if _is_leaving(anki, entry, memory.notes.get(entry.guid))]

    ids = {memory.notes[item.guid].note for item in stale} | {
        memory.notes[e.guid].note for e in leaving
    }
    notes = read | anki.notes(ids - read.keys())
    cards = anki.cards(key for note in ids for key in notes[note].cards)
    to_move = {entry.guid for entry in build.history.to_do()["move"]}
    for card in stale:
        seen = memory.notes[card.guid]
        note = notes[seen.note]
        must_move = refresh or card.guid in to_move or seen.deck not in (None, card.deck)
        change = _Change(plan, card, seen, note, [cards[key] for key in note.cards])
        change.make(must_move, build.history.packaged_at(card.guid), refresh)
    for entry in leaving:
        seen = memory.notes[entry.guid]
        _remove(plan, entry, seen, notes[seen.note], cards)

    sought = [(card, plan.during[card.guid].original) for card in (*plan.new, *stale)]
    for takeover in find_takeovers(anki, sought):
        card, note, _ = takeover
        seen = plan.during[card.guid]
        may_be_ours = not (seen.note or seen.original) and build.history.packaged_at(card.guid)
        if may_be_ours and takeover.is_converted:
            plan.deleted.append(card)
            plan.during[card.guid] = SeenNote(note.id, original=0)
            del plan.after[card.guid]
        else:
            plan.takeovers.append(takeover)
            plan.during[card.guid] = seen._replace(original=note.id)
    plan.new = [card for card in plan.new if card.guid in plan.after]
    return plan


def index_notes(anki: Anki, memory: Memory) -> dict[int, Note]:
    """Reads the notes that have appeared in Anki. Of two with one Id, the later is a copy."""
    notes = anki.notes(anki.own_notes - {seen.note for seen in memory.notes.values()})
    for note in notes.values():
        guid = note.fields.get("Id", "").strip()
        seen = memory.notes.get(guid, SeenNote())
        if guid and seen.note not in anki.own_notes:
            memory.notes[guid] = seen._replace(note=note.id, digest=0, removed=False, parked="")
    return notes


@dataclass
class _Change:
    """Plans what it takes to bring one Anki note in line with its card."""

    plan: Plan
    card: Card
    seen: SeenNote
    note: Note
    cards: list[AnkiCard]

    def make(self, must_move: bool, packaged_at: int, overwrite: bool) -> None:
        plan, card, seen, note = self.plan, self.card, self.seen, self.note
        actions: list[Action] = []
        astray = [c.id for c in self.cards if c.deck.casefold() != card.deck.casefold()]
        if must_move and astray:
            actions.append(("changeDeck", {"cards": astray, "deck": card.deck}))
            plan.moved.append(card)

        update = update_for(card, note, packaged_at, overwrite)
        tags = [tag for tag in update.tags if tag != REMOVED]
        if update.fields or tags != note.tags:
            changes = {"fields": update.fields} | ({"tags": tags} if tags != note.tags else {})
            actions.append(("updateNote", {"note": {"id": note.id, **changes}}))
        if update.fields or update.tags != note.tags:
            plan.changed.append(card)
        if update.is_conflict:
            plan.conflicts.append(card)
        shown, will_show = "".join(note.fields.values()), "".join(update.fields.values())
        plan.media |= {
            m for m in card.media if overwrite or (m.name in will_show and m.name not in shown)
        }

        parked = seen.parked_cards()
        if REMOVED in note.tags and not seen.removed:  # by a sync on another computer
            parked |= set(note.cards)
        empty = {c.id for c in self.cards if c.ordinal not in update.ordinals}
        to_park = [c.id for c in self.cards if c.id in empty and not c.suspended]
        to_wake = [c.id for c in self.cards if c.id in parked - empty and c.suspended]
        actions += [("suspend", {"cards": to_park})] if to_park else []
        actions += [("unsuspend", {"cards": to_wake})] if to_wake else []
        if seen.removed or REMOVED in note.tags:
            plan.restored.append(card)

        plan.actions.append(actions)
        parked.update(to_park)
        deck = "" if must_move else seen.deck
        plan.during[card.guid] = seen._replace(digest=0, deck=deck, parked=_joined(parked))
        digest = 0 if update.is_conflict else _digest(card)
        plan.after[card.guid] = SeenNote(
            note.id, digest, _file(card), card.deck, False, _joined(parked & empty), _settled(seen)
        )


def _is_leaving(anki: Anki, entry: Entry, seen: SeenNote | None) -> bool:
    if not seen or seen.note not in anki.own_notes or (seen.removed and seen.digest):
        return False
    return bool(entry.deck) or seen.file == entry.file


def _remove(
    plan: Plan, entry: Entry, seen: SeenNote, note: Note, cards: dict[int, AnkiCard]
) -> None:
    active = [key for key in note.cards if not cards[key].suspended]
    if active or REMOVED not in note.tags:
        plan.removed.append(entry)
        tagging: Action = ("addTags", {"notes": [note.id], "tags": REMOVED})
        plan.actions.append([("suspend", {"cards": active}), tagging])
    else:
        active = note.cards if not seen.removed else []  # by a sync on another computer
    parked = _joined(seen.parked_cards().union(active))
    plan.during[entry.guid] = seen._replace(digest=0, removed=True, parked=parked)
    plan.after[entry.guid] = plan.during[entry.guid]._replace(digest=_GONE)


def _digest(card: Card) -> int:
    """It holds `mod`, since a package may have changed the note between two equal versions."""
    parts = card.front, card.back, card.trail, card.deck, card.foreign_id, card.link, card.kind
    return (
        zlib.crc32(
            "\0".join((*parts, str(card.path), *card.tags)).encode(errors="replace"), card.mod
        )
        + 1
    )


def _settled(seen: SeenNote) -> int:
    return REFUSED if seen.original == REFUSED else 0


def _file(card: Card) -> str:
    """As the ledger spells it."""
    return plain(card.path.as_posix()) if card.path else ""


def _joined(ids: Iterable[int]) -> str:
    return " ".join(map(str, sorted(ids)))
