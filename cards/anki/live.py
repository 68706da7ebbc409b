"""A running Anki, reached through the AnkiConnect add-on."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from cards.anki.fields import Note
from cards.anki.notetypes import BASIC, CLOZE
from cards.anki.origins import detach
from cards.anki.scheduling import SUSPENDED, Calendar, CardRow, LogRow, read_schedule
from cards.errors import CardsError
from cards.model import Card, Media, Progress, Schedule

ADDRESS = "http://127.0.0.1:8765"
KEY_VARIABLE = "GRADECK_ANKI_KEY"
OWN_NOTES = f"(mid:{BASIC.id} or mid:{CLOZE.id} or (Trail:* Source:* Id:_*))"
"""A search. By their fields, it also finds the notes of a copy of gradeck's note types."""

_INSTALL = (
    "In Anki, choose Tools, Add-ons, Get Add-ons, and enter 2055492159 to install AnkiConnect. "
    "Then restart Anki, and leave it open."
)
_NEWEST_ACTION = "setDueDate"
_PER_REQUEST = 200
_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER = 5, 600
_FARTHEST_DAY = 2**15

T = TypeVar("T")
Action = tuple[str, dict[str, Any]]


class AnkiCard(NamedTuple):
    id: int
    ordinal: int
    deck: str
    row: CardRow

    @property
    def suspended(self) -> bool:
        return self.row.queue == SUSPENDED


class Anki:
    def __init__(self, address: str, key: str | None = None) -> None:
        try:
            url = urlsplit(address if "//" in address else f"http://{address}")
            if url.scheme != "http" or not url.hostname or not url.port:
                raise ValueError
            self._connection = HTTPConnection(url.hostname, url.port, _SECONDS_TO_CONNECT)
        except (ValueError, HTTPException):
            raise CardsError(f"{address} is not an address such as {ADDRESS}.") from None
        self._address, self._key = address, key
        profile, known, types, notes = self.do(
            [
                ("getActiveProfile", {}),
                ("apiReflect", {"scopes": ["actions"], "actions": [_NEWEST_ACTION]}),
                ("modelNamesAndIds", {}),
                ("findNotes", {"query": OWN_NOTES}),
            ]
        )
        if not known["actions"]:
            raise _too_old()
        self.profile: str = profile
        self.own_notes: set[int] = set(notes)
        self.knows_gradeck = bool(notes) or BASIC.name in types or BASIC.id in types.values()

    def call(self, action: str, **params: Any) -> Any:
        return self._result(action, self._post(self._request((action, params))))

    def do(self, *groups: Sequence[Action]) -> list[Any]:
        """Each action's result. A group goes in one request, so it cannot be cut in two."""
        return [self._result(name, reply) for name, reply in self._replies(groups)]

    def find_cards(self, search: str) -> list[int]:
        return list(self.call("findCards", query=search))

    def notes(self, ids: Iterable[int]) -> dict[int, Note]:
        """Those that are there."""
        found = {}
        for some in _batches(sorted(ids)):
            for note in filter(None, self.call("notesInfo", notes=some)):
                in_order = sorted(note["fields"].items(), key=lambda field: field[1]["order"])
                fields = {name: field["value"] for name, field in in_order}
                key = note["noteId"]
                found[key] = Note(key, fields, note["tags"], note["mod"], note["cards"])
        return found

    def cards(self, ids: Iterable[int]) -> dict[int, AnkiCard]:
        """Those that are there."""
        found = {}
        for some in _batches(sorted(ids)):
            for card in filter(None, self.call("cardsInfo", cards=some)):
                card |= {"ivl": card["interval"], "data": ""}
                row = CardRow(*(card[name] for name in CardRow._fields))
                found[card["cardId"]] = AnkiCard(card["cardId"], card["ord"], card["deckName"], row)
        return found

    def schedules(self, cards: Sequence[AnkiCard]) -> dict[int, Schedule]:
        found = {}
        for some in _batches(cards):
            ids = [card.id for card in some]
            logs, borrowed = self.do(
                [
                    ("getReviewsOfCards", {"cards": ids}),
                    ("findCards", {"query": f"{among('cid', ids)} deck:filtered"}),
                ]
            )
            for card in some:
                log = [LogRow(cid=card.id, **row) for row in logs[str(card.id)]]
                # AnkiConnect does not show the due date of a card in a filtered deck.
                is_dated = card.row.type and card.id not in borrowed
                try:
                    first_day = self._first_day if is_dated else None
                    found[card.id] = read_schedule(card.row, log, first_day)
                except (ValueError, KeyError, OverflowError) as error:
                    raise CardsError(
                        f"The schedule of Anki's card cid:{card.id} is damaged: {error}. "
                        "Run Tools, Check Database in Anki."
                    ) from None
        return found

    def send_progress(self, changes: Iterable[tuple[AnkiCard, Schedule, set[int], bool]]) -> None:
        """Takes a card, its schedule, which of its reviews to add, and whether to reschedule it."""
        changes = list(changes)
        calendar = Calendar(schedule for _, schedule, _, _ in changes)
        groups, rows = [], []
        for card, schedule, missing, reschedule in changes:
            log = [row for at, row in enumerate(calendar.log(card.id, schedule)) if at in missing]
            dating = _rescheduling(card, schedule, calendar) if reschedule else []
            groups.append([*dating, *map(_inserting, log)])
            rows += log
        while groups:
            refused, pending = [], iter(rows)
            for name, reply in self._replies(groups):
                row = next(pending) if name == "insertReviews" else None
                if row and "UNIQUE" in str(reply["error"]):  # another review has its millisecond
                    refused.append(row._replace(id=calendar.free_key(row.id)))
                elif self._result(name, reply) != [True] and name == "setSpecificValueOfCard":
                    raise CardsError(f"Anki did not take a card's schedule: {reply['result']}")
            rows, groups = refused, [[_inserting(row)] for row in refused]
        vars(self).pop("_first_day", None)  # there may have been no card to find it by

    def add(self, cards: Sequence[Card], progress: Progress, positions: Sequence[int]) -> None:
        """As a package, since nothing else gives a note its guid."""
        from cards.anki.package import write_package

        # AnkiConnect always merges note types, so it must never meet a borrowed guid.
        detach(cards)
        # An Anki in a sandbox, such as Flatpak's, can read only its own folders.
        profile = Path(self.call("getMediaDirPath")).parent
        if not profile.is_absolute() or not profile.is_dir():
            raise CardsError(
                f"To add cards, Anki must run on this computer. {profile} is not here."
            )
        with TemporaryDirectory(prefix="gradeck-", dir=profile) as folder:
            path = Path(folder, "new.apkg")
            with path.open("wb") as file:
                write_package(cards, file, progress, positions)
            self.call("importPackage", path=str(path))

    def store(self, media: Media) -> None:
        data = base64.b64encode(media.path.read_bytes()).decode()
        if data:
            self.call("storeMediaFile", filename=media.name, data=data, deleteExisting=False)

    @cached_property
    def _first_day(self) -> date | None:
        """The day from which Anki counts. Only a search tells in how many days a card is due."""
        dated = self.find_cards("is:review -is:learn -is:suspended -is:buried -deck:filtered")
        for card in self.cards(dated[-1:]).values():
            days, span = -_FARTHEST_DAY, 2 * _FARTHEST_DAY
            while span := span // 16:
                searches = [f"cid:{card.id} prop:due>={days + n * span}" for n in range(1, 16)]
                found = self.do([("findCards", {"query": search}) for search in searches])
                days += span * sum(map(bool, found))
            return Calendar().today + timedelta(days - card.row.due)
        return None

    def _replies(self, groups: Iterable[Sequence[Action]]) -> Iterator[tuple[str, Any]]:
        for some in _batches(list(filter(None, groups))):
            actions = [action for group in some for action in group]
            replies = self.call("multi", actions=list(map(self._request, actions)))
            yield from zip((name for name, _ in actions), replies, strict=True)

    def _request(self, action: Action) -> dict[str, Any]:
        request = {"action": action[0], "version": 6, "params": action[1]}
        return request | {"key": self._key} if self._key else request

    def _post(self, request: Mapping[str, Any]) -> Any:
        connection = self._connection
        try:
            connection.connect()
        except (OSError, UnicodeError):
            raise CardsError(f"Anki does not answer at {self._address}. {_INSTALL}") from None
        try:
            connection.sock.settimeout(_SECONDS_TO_ANSWER)
            connection.request("POST", "/", json.dumps(request).encode())
            return json.load(connection.getresponse())
        except ValueError:
            return None
        except (OSError, HTTPException):
            raise CardsError(
                "Anki stopped answering. Nothing is lost: the next sync goes on from here."
            ) from None
        finally:
            connection.close()

    def _result(self, action: str, reply: Any) -> Any:
        if not isinstance(reply, dict) or reply.keys() != {"result", "error"}:
            raise CardsError(f"What answers at {self._address} is not AnkiConnect. {_INSTALL}")
        if (error := reply["error"]) is None:
            return reply["result"]
        if "api key" in str(error):
            raise CardsError(
                f"AnkiConnect refused the key. Set {KEY_VARIABLE} to the apiKey in the add-on's "
                "settings, or unset it if that is null."
            )
        if error == "unsupported action":
            raise _too_old()
        if error == "collection is not available":
            raise CardsError("Anki has no collection open. Open your profile, or let its sync end.")
        raise CardsError(f"Anki refused {action}: {error}")


def among(column: str, ids: Iterable[int]) -> str:
    """A search for these `cid`s or `nid`s."""
    return f"{column}:{','.join(map(str, ids))}"


def _rescheduling(card: AnkiCard, schedule: Schedule, calendar: Calendar) -> list[Action]:
    row = calendar.columns(schedule._replace(suspended=card.suspended), 0)
    values: dict[str, Any] = row._asdict()
    data = json.loads(values.pop("data"))
    values |= {
        "reps": max(row.reps, card.row.reps),
        "lapses": max(row.lapses, card.row.lapses),
        "memory_state": {"stability": data["s"], "difficulty": data["d"]},
        "decay": data["decay"],
        "last_review_time": data["lrt"],
    }
    # Only setDueDate knows Anki's number for today. It also ends a loan to a filtered deck.
    days = max(0, values.pop("due")) if schedule.state == "review" else 0
    changes = {"keys": list(values), "newValues": list(values.values()), "warning_check": True}
    return [
        ("setDueDate", {"cards": [card.id], "days": str(days)}),
        ("setSpecificValueOfCard", {"card": card.id, **changes}),
    ]


def _inserting(row: LogRow) -> Action:
    return "insertReviews", {"reviews": [row]}


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[at : at + _PER_REQUEST] for at in range(0, len(items), _PER_REQUEST))


def _too_old() -> CardsError:
    return CardsError("AnkiConnect is too old. In Anki, choose Tools, Add-ons, Check for Updates.")
