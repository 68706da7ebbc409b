"""Finds cards by their words, tags and standing, for the list of cards and for cramming."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from html import unescape
from typing import Any

from gradeck.study.material import Material, is_within
from gradeck.study.progress import stage_of
from gradeck.study.queue import Queue
from gradeck.study.schedule import day_start, describe_due

OFTEN_FORGOTTEN = 3
STANDINGS = ("new", "learning", "young", "mature", "suspended", "due", "forgotten")
_TERM = re.compile(
    rf"""(-(?=\S))?  (tag:|deck:|\#(?=[\w"])|is:(?=(?:{"|".join(STANDINGS)})(?!\S)))?
    (?: ["“„]([^"“”]*)["“”]? | (\S+) )""",
    re.VERBOSE,
)
_MARKUP = re.compile(r"<[^>]*>|\{\{c\d+::")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Search:
    def __init__(self, material: Material, queue: Queue) -> None:
        self._material, self._queue = material, queue

    def find(self, deck: str, query: str, now: float) -> list[str]:
        """The cards that fit every term, in the order of the notes or the most forgotten first."""
        keys = self._queue.cards_in(deck)
        for negated, field, phrase, word in _TERM.findall(_folded(query)):
            fitting = self._fitting(keys, field, phrase or word, now)
            if negated:
                unwanted = set(fitting)
                fitting = [key for key in keys if key not in unwanted]
            keys = fitting
        return keys

    def standings(self, keys: Sequence[str], now: float) -> dict[str, dict[str, Any]]:
        """What the list says of each card, beside its faces."""
        found = {}
        for key in keys:
            last = self._queue.latest.get(key)
            found[key] = {
                "stage": stage_of(last.schedule) if last else "new",
                "suspended": key in self._queue.suspended,
                "due": last and describe_due(last.schedule.due, now),
                "forgotten": self._queue.times_forgotten().get(key, 0),
                "tags": self._material.cards[key].tags,
            }
        return found

    def _fitting(self, keys: list[str], field: str, value: str, now: float) -> list[str]:
        cards = self._material.cards
        if field == "is:":
            return self._standing(keys, value, now)
        if field == "deck:":
            names = {name for name in self._material.deck_names if value in _folded(name)}
            return [key for key in keys if cards[key].deck in names]
        if field:
            wanted = value.lstrip("#").replace("/", "::")
            known = {tag for card in cards.values() for tag in card.tags}
            tags = {tag for tag in known if is_within(_folded(tag).replace("/", "::"), wanted)}
            return [key for key in keys if not tags.isdisjoint(cards[key].tags)]
        texts = self._texts
        return [key for key in keys if value in texts[key]]

    def _standing(self, keys: list[str], name: str, now: float) -> list[str]:
        latest, suspended = self._queue.latest, self._queue.suspended
        if name == "suspended":
            return [key for key in keys if key in suspended]
        if name == "due":
            tomorrow = day_start(now, 1)
            due = (key for key in keys if key in latest and latest[key].schedule.due < tomorrow)
            return [key for key in due if key not in suspended]
        if name == "forgotten":
            times = self._queue.times_forgotten()
            often = [key for key in keys if times.get(key, 0) >= OFTEN_FORGOTTEN]
            unlearnt = [key for key in often if self._stage(key) != "mature"]
            return sorted(unlearnt, key=times.__getitem__, reverse=True)
        return [key for key in keys if self._stage(key) == name]

    def _stage(self, key: str) -> str:
        if key in self._queue.suspended:
            return "suspended"
        last = self._queue.latest.get(key)
        return stage_of(last.schedule) if last else "new"

    @cached_property
    def _texts(self) -> dict[str, str]:
        places = self._material.places
        return {
            key: _folded(
                unescape(_MARKUP.sub("", f"{card.trail} {card.front} {card.back}"))
                + f" {places[card.path]} {' '.join(card.tags)}"
            )
            for key, card in self._material.cards.items()
        }


def _folded(text: str) -> str:
    """Without case and accents, so that `grosse` finds `Größe`."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return text.casefold()
