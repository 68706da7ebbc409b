"""A server on a free loopback port that speaks AnkiConnect's protocol for a real Anki collection.

It has only the actions that `sync` needs, so any other, and any that deletes, is an error.
"""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from anki.collection import ImportAnkiPackageOptions, ImportAnkiPackageRequest
from anki.errors import NotFoundError

LOG_COLUMNS = ("id", "usn", "ease", "ivl", "lastIvl", "factor", "time", "type")


class Actions:
    def __init__(self, collection, profile):
        self._col, self._profile = collection, profile

    def getActiveProfile(self):
        return self._profile

    def apiReflect(self, scopes, actions):
        return {"scopes": scopes, "actions": [name for name in actions if hasattr(self, name)]}

    def modelNamesAndIds(self):
        return {kind.name: kind.id for kind in self._col.models.all_names_and_ids()}

    def getMediaDirPath(self):
        return self._col.media.dir()

    def findNotes(self, query):
        return list(self._col.find_notes(query))

    def findCards(self, query):
        return list(self._col.find_cards(query))

    def notesInfo(self, notes):
        return [_unless_missing(self._note, key) for key in notes]

    def cardsInfo(self, cards):
        return [_unless_missing(self._card, key) for key in cards]

    def getReviewsOfCards(self, cards):
        query = f"SELECT {', '.join(LOG_COLUMNS)} FROM revlog WHERE cid = ?"
        return {
            key: [dict(zip(LOG_COLUMNS, row, strict=True)) for row in self._col.db.all(query, key)]
            for key in cards
        }

    def importPackage(self, path):
        options = ImportAnkiPackageOptions(
            merge_notetypes=True, with_scheduling=True, with_deck_configs=True
        )
        self._col.import_anki_package(ImportAnkiPackageRequest(package_path=path, options=options))
        return True

    def storeMediaFile(self, filename, data, deleteExisting):
        assert not deleteExisting
        return self._col.media.write_data(filename, base64.b64decode(data))

    def updateNote(self, note):
        stored = self._col.get_note(note["id"])
        for name, value in note["fields"].items():
            stored[name] = value
        stored.tags = note.get("tags", stored.tags)
        self._col.update_note(stored)

    def addTags(self, notes, tags):
        self._col.tags.bulk_add(notes, tags)

    def changeDeck(self, cards, deck):
        self._col.set_deck(cards, self._col.decks.id(deck))

    def suspend(self, cards):
        return bool(self._col.sched.suspend_cards(cards).count)

    def unsuspend(self, cards):
        self._col.sched.unsuspend_cards(cards)

    def setDueDate(self, cards, days):
        self._col.sched.set_due_date(cards, days)
        return True

    def setSpecificValueOfCard(self, card, keys, newValues, warning_check):
        assert warning_check
        stored = self._col.get_card(card)
        vars(stored).update(zip(keys, newValues, strict=True))
        self._col.update_card(stored)
        return [True]

    def insertReviews(self, reviews):
        self._col.db.executemany("INSERT INTO revlog VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", reviews)

    def _note(self, key):
        note = self._col.get_note(key)
        fields = {name: {"value": text, "order": n} for n, (name, text) in enumerate(note.items())}
        cards = list(note.card_ids())
        return {"noteId": key, "fields": fields, "tags": note.tags, "mod": note.mod, "cards": cards}

    def _card(self, key):
        card = self._col.get_card(key)
        same = ("ord", "due", "type", "queue", "factor", "reps", "lapses", "left")
        renamed = {"cardId": key, "interval": card.ivl, "deckName": self._col.decks.name(card.did)}
        return {name: getattr(card, name) for name in same} | renamed


def _unless_missing(describe, key):
    try:
        return describe(key)
    except NotFoundError:
        return {}


class Server(HTTPServer):
    """After `answers_left` requests it carries out one more, and hangs up without a reply."""

    def __init__(self, collection, profile="User 1"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.actions = Actions(collection, profile)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.key = self.answers_left = None
        self.asked = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)

    def answer(self, request):
        name, params = request["action"], request["params"]
        self.asked.append((name, params))
        try:
            assert request["version"] == 6
            if request.get("key") != self.key:
                raise ValueError("valid api key must be provided")
            if name == "multi":
                return {"result": list(map(self.answer, params["actions"])), "error": None}
            if not hasattr(self.actions, name):
                raise ValueError("unsupported action")
            return {"result": getattr(self.actions, name)(**params), "error": None}
        except Exception as error:
            return {"result": None, "error": str(error)}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = json.dumps(self.server.answer(request)).encode()
        if self.server.answers_left is not None:
            self.server.answers_left -= 1
            if self.server.answers_left < 0:
                return
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *details):
        pass
