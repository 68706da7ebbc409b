"""Makes Anki and the study database agree on reviews, schedules and suspensions."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cards.anki.live import OWN_NOTES, Anki, AnkiCard, among
from gradeck.study.carrying import is_ahead, lacking, schedule_of, take_in
from gradeck.study.database import Database
from gradeck.study.schedule import DAY
from gradeck.sync.memory import Memory, SeenCard

_GROUPS_PER_SEARCH = 100


class Exchanged(NamedTuple):
    """Numbers of reviews."""

    received: int
    sent: int


def changed_cards(
    anki: Anki, database: Database, memory: Memory, keys: Iterable[str]
) -> dict[str, int]:
    """Those that either side has touched since they last agreed, with their ids in Anki.

    Anki is asked by counts and not by dates, as a phone may deliver last week's reviews today.
    """
    seen = {key: memory.cards[key] for key in keys if key in memory.cards}
    groups = defaultdict(list)
    for card in seen.values():
        groups[card.reps, card.suspended].append(card.card)
    clauses = [
        f"({among('cid', ids)} (-prop:reps={reps} or {'-' * suspended}is:suspended))"
        for (reps, suspended), ids in groups.items()
    ]
    searches = [
        " or ".join(clauses[at : at + _GROUPS_PER_SEARCH])
        for at in range(0, len(clauses), _GROUPS_PER_SEARCH)
    ]
    days = max(0, int((time.time() - memory.last_run) / DAY)) + 2
    searches.append(f"{OWN_NOTES} resched:{days}")
    found = anki.do([("findCards", {"query": search}) for search in searches])
    touched = set().union(*found)
    versions, suspended = database.versions(), database.suspended()
    return {
        key: card.card
        for key, card in seen.items()
        if card.card in touched
        or card.version != versions.get(key, 0)
        or card.suspended != (key in suspended)
    }


def count_reviews(anki: Anki, database: Database, cards: Mapping[str, AnkiCard]) -> Exchanged:
    """What `exchange` would do."""
    theirs, received, sent = anki.schedules(list(cards.values())), 0, 0
    for key, card in cards.items():
        here, there = schedule_of(database, key).reviews, theirs[card.id].reviews
        received, sent = received + len(lacking(there, here)), sent + len(lacking(here, there))
    return Exchanged(received, sent)


def exchange(
    anki: Anki, database: Database, memory: Memory, cards: Mapping[str, AnkiCard], parked: set[int]
) -> Exchanged:
    """Each side gets the reviews that it lacks, and the later answer decides the schedule."""
    theirs, received, sent, outgoing = anki.schedules(list(cards.values())), 0, 0, {}
    with database.transaction():
        for key, card in cards.items():
            received += take_in(database, key, theirs[card.id])
            ours = schedule_of(database, key)
            missing = set(lacking(ours.reviews, theirs[card.id].reviews))
            is_later = is_ahead(ours, theirs[card.id])
            if missing or is_later:
                places = {at for at, review in enumerate(ours.reviews) if review in missing}
                outgoing[key] = card, ours, places, is_later
                sent += len(places)
        versions = database.versions()  # an answer given from here on is for the next sync
    anki.send_progress(outgoing.values())
    rescheduled = anki.cards(card.id for card, *_ in outgoing.values())
    theirs = anki.schedules(list(rescheduled.values()))

    in_anki = defaultdict(list)
    with database.transaction():
        for key, (card, *_) in outgoing.items():  # Anki cannot set a due date in the past
            if card.id in theirs and database.version(key) == versions.get(key):
                take_in(database, key, theirs[card.id])
                versions[key] = database.version(key)
        suspended = database.suspended()
        for key, card in cards.items():
            seen, here = memory.cards.get(key), key in suspended
            before = seen.suspended if seen and seen.card == card.id else False
            agreed = before if card.id in parked else (here if here != before else card.suspended)
            if card.id not in parked and agreed != here:
                database.set_suspended(key, agreed)
            if card.id not in parked and agreed != card.suspended:
                in_anki["suspend" if agreed else "unsuspend"].append(card.id)
            reps = rescheduled.get(card.id, card).row.reps
            memory.cards[key] = SeenCard(card.id, reps, agreed, versions.get(key, 0))
    anki.do([(action, {"cards": ids}) for action, ids in in_anki.items()])
    return Exchanged(received, sent)
