"""The study pages, the requests that they make, and who may make them."""

import mimetypes
import sqlite3
import time
from typing import Any, TypeVar

from flask import Flask, Response, abort, render_template, request, send_file, send_from_directory
from fsrs import Rating
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from cards.anki.notetypes import CSS
from gradeck import terminal
from gradeck.errors import UserError
from gradeck.study.progress import card_progress
from gradeck.study.session import Session

# As in Anki, a longer answer counts as this long: the student was away.
MAX_ANSWER_SECONDS = 60
MAX_SUSPENDED_SHOWN = 200
# Python's own table. The system's may be wrong: Windows often has .js as text/plain.
_FILE_TYPES = mimetypes.MimeTypes()
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: https:; media-src 'self' https:; "
        "font-src 'self' data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Reply = dict[str, Any]
T = TypeVar("T")


def create_app(session: Session, key: str) -> Flask:
    """Serves under `/KEY/`. The session is not thread-safe: serve one request at a time."""
    app = Flask(__name__, static_folder=None)
    _add_guards(app, key)
    app.jinja_env.filters.update(count=terminal.count, number="{:,}".format)
    app.before_request(session.refresh)
    _add_pages(app, session)
    _add_actions(app, session)

    @app.errorhandler(UserError)
    @app.errorhandler(sqlite3.Error)
    @app.errorhandler(HTTPException)
    def explain(error: Exception) -> tuple[Reply, int]:
        if isinstance(error, HTTPException):
            return {"problem": error.description}, error.code or 500
        return {"problem": f"Nothing was saved: {error}"}, 503

    return app


def _add_pages(app: Flask, session: Session) -> None:
    def chosen_deck() -> str:
        deck = request.args.get("deck", "")
        return deck if deck in session.material.deck_names else ""

    @app.context_processor
    def deck_filter() -> Reply:
        return {"deck": chosen_deck(), "decks": session.material.deck_names}

    @app.get("/")
    def review() -> str:
        session.reread_notes()
        return render_template("review.html")

    @app.get("/progress")
    def progress() -> str:
        cards = set(session.queue.cards_in(chosen_deck()))
        suspended = sorted(cards & session.queue.suspended)[:MAX_SUSPENDED_SHOWN]
        return render_template(
            "progress.html",
            progress=card_progress(session.queue, cards, time.time()),
            mastery=session.mastery(),
            suspended={card: session.material.faces(card).front for card in suspended},
        )

    @app.get("/static/<name>")
    def static(name: str) -> Response:
        return send_from_directory("static", name, mimetype=_FILE_TYPES.guess_type(name)[0])

    @app.get("/card.css")
    def card_styles() -> Response:
        return Response(CSS, mimetype="text/css")

    @app.get("/media/<name>")
    def media(name: str) -> Response:
        path = session.material.media.get(name)
        if path is None or not path.is_file():
            abort(404)
        response = send_file(path.absolute(), _FILE_TYPES.guess_type(name)[0], download_name=name)
        # An SVG that is opened by itself could otherwise run scripts as this site.
        response.headers["Content-Security-Policy"] = "sandbox"
        return response


def _add_actions(app: Flask, session: Session) -> None:
    queue = session.queue

    def named_card() -> str:
        if (card := _field("card", str)) not in session.material.decks:
            abort(404, "That card is no longer in these notes. Reload the page.")
        return card

    @app.post("/api/next")
    def next_card() -> Reply:
        deck, keep = _field("deck", str), _field("keep", str, "")
        problem = session.reread_notes()
        return {**session.next(deck, keep), "problem": problem}

    @app.post("/api/answer")
    def answer() -> Reply:
        deck, card, version = _field("deck", str), named_card(), _field("version", int)
        rating, seconds = _field("rating", int), _field("milliseconds", int) / 1000
        if rating not in list(Rating):
            abort(400, "A rating is 1, 2, 3 or 4.")
        seconds = min(seconds, MAX_ANSWER_SECONDS)
        saved = queue.answer(card, version, Rating(rating), time.time(), seconds)
        if saved is None:
            return {**session.next(deck), "notice": "That card had been answered already."}
        return {**session.next(deck), "undo": {"action": "undo", "card": card, "version": saved.id}}

    @app.post("/api/undo")
    def undo() -> Reply:
        deck, card = _field("deck", str), _field("card", str)
        if card in queue.suspended or card not in queue.cards_in(deck):
            notice = "Nothing was undone: that card is suspended, or no longer in this deck."
            return {**session.next(deck), "notice": notice}
        if queue.undo(card, _field("version", int), time.time()):
            return session.next(deck, preferred=card, insist=True)
        return {**session.next(deck), "notice": "That card has been answered again since."}

    @app.post("/api/suspend")
    def suspend() -> Reply:
        deck, card = _field("deck", str), named_card()
        queue.set_suspended(card, True)
        return {**session.next(deck), "undo": {"action": "unsuspend", "card": card}}

    @app.post("/api/unsuspend")
    def unsuspend() -> Reply:
        deck, card = _field("deck", str), _field("card", str)
        queue.set_suspended(card, False)
        return session.next(deck, preferred=card)


def _field(name: str, kind: type[T], default: T | None = None) -> T:
    """A value of the request's JSON body. Another site's form cannot send JSON."""
    body = request.get_json()
    value = body.get(name, default) if isinstance(body, dict) else None
    if not isinstance(value, kind) or (isinstance(value, int) and not 0 <= value < 2**63):
        abort(400, f"The request has no valid {name!r}.")
    return value


def _add_guards(app: Flask, key: str) -> None:
    """Other accounts can reach a loopback port, and so can web sites, through the browser."""
    # The key is in the path, because a cookie would go to every other port of this computer too.
    refusal = Response("Open the address that `gradeck study` printed.", 403, mimetype="text/plain")
    app.wsgi_app = DispatcherMiddleware(refusal, {f"/{key}": app.wsgi_app})  # type: ignore[method-assign]
    # A site that points its own name at 127.0.0.1 still sends that name as the host.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=2**16)

    @app.before_request
    def refuse_other_sites() -> None:
        own = f"http://{request.host}"
        foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        followed_link = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
        if request.headers.get("Origin", own) != own or (foreign and not followed_link):
            abort(403, "Other web sites cannot use this page.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response
