"""Carries out a plan.

Each step can be repeated, and a note is remembered as in step only after the last. So whatever an
interruption leaves undone is in the next plan.
"""

from collections.abc import Sequence

from cards.anki.live import OWN_NOTES, Anki, AnkiCard
from cards.anki.notetypes import ordinals
from cards.build import Build
from cards.errors import CardsError
from cards.model import Card
from gradeck.study.carrying import progress_in, take_in, take_written
from gradeck.study.database import Database
from gradeck.study.material import card_key
from gradeck.sync import reviews
from gradeck.sync.memory import Memory
from gradeck.sync.plan import Plan, index_notes


def carry_out(
    plan: Plan, anki: Anki, memory: Memory, database: Database, build: Build
) -> reviews.Exchanged:
    memory.notes |= plan.during
    memory.save()
    for media in sorted(plan.media):
        anki.store(media)
    anki.do(*plan.actions)
    take_written(database, build.cards)
    inherited = _inherit(plan, anki, database)
    if plan.new:
        build.history.save(packaged=False)  # no card reaches Anki before its id is on the disk
        _add(plan.new, anki, memory, database, build)
    anki.do(*(old.retiring(memory.notes[old.card.guid].note) for old in plan.takeovers))

    for guid, seen in plan.after.items():
        memory.notes[guid] = seen._replace(note=memory.notes[guid].note)
    parked = {key for seen in memory.notes.values() if seen.parked for key in seen.parked_cards()}
    cards = _to_exchange(plan, anki, memory, database, build)
    exchanged = reviews.exchange(anki, database, memory, cards, parked)
    memory.save(finished=True)
    return exchanged._replace(received=exchanged.received + inherited)


def rehearse(
    plan: Plan, anki: Anki, memory: Memory, database: Database, build: Build
) -> reviews.Exchanged:
    """Counts the reviews to exchange for the cards that Anki has, and writes nothing."""
    cards = _to_exchange(plan, anki, memory, database, build)
    return reviews.count_reviews(anki, database, cards)


def _inherit(plan: Plan, anki: Anki, database: Database) -> int:
    """The originals' progress goes to the study database, and from there to their successors."""
    originals = [card for takeover in plan.takeovers for card in takeover.originals.values()]
    schedules, new, taken = anki.schedules(originals), {card.guid for card in plan.new}, 0
    with database.transaction():
        for card, _, originals_of_card in plan.takeovers:
            for ordinal, original in originals_of_card.items():
                key = card_key(card.guid, ordinal)
                taken += take_in(database, key, schedules[original.id])
                if card.guid in new:  # otherwise the user may have suspended it as a double
                    database.set_suspended(key, original.suspended)
    return taken


def _add(
    cards: Sequence[Card], anki: Anki, memory: Memory, database: Database, build: Build
) -> None:
    places = {card.guid: place for place, card in enumerate(build.cards, 1)}
    anki.add(cards, progress_in(database, cards), [places[card.guid] for card in cards])
    anki.own_notes = set(anki.call("findNotes", query=OWN_NOTES))
    index_notes(anki, memory)
    for card in cards:
        if not memory.notes[card.guid].note:
            raise CardsError(
                f"Anki did not add the card at {card.path}:{card.line}. It may have it under "
                f"another note type, or with an Id field that is no longer {card.guid}."
            )


def _to_exchange(
    plan: Plan, anki: Anki, memory: Memory, database: Database, build: Build
) -> dict[str, AnkiCard]:
    """The cards that either side has touched, and those that have never been compared."""
    keys = [card_key(card.guid, ordinal) for card in build.cards for ordinal in ordinals(card)]
    guids = {seen.note: guid for guid in plan.after if (seen := memory.notes.get(guid))}
    notes = anki.notes(guids.keys() & anki.own_notes).values()
    compared = {seen.card: key for key, seen in memory.cards.items()}
    in_notes = {card: guids[note.id] for note in notes for card in note.cards}
    keys += [compared[card] for card in in_notes.keys() & compared.keys()]
    changed = reviews.changed_cards(anki, database, memory, keys)
    fresh = {card: guid for card, guid in in_notes.items() if card not in compared}
    cards = anki.cards({*changed.values(), *fresh})
    found = {key: cards[card] for key, card in changed.items() if card in cards}
    return found | {card_key(fresh[c], cards[c].ordinal): cards[c] for c in fresh if c in cards}
