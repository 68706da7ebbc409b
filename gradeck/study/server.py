"""The study pages, the requests that they make, and who may make them."""

import mimetypes
import random
import sqlite3
import time
from collections.abc import Sequence
from typing import Any, TypeVar

from flask import Flask, Response, abort, render_template, request, send_file, send_from_directory
from fsrs import Rating
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from cards.render import faces, mathjax
from gradeck import terminal
from gradeck.errors import UserError
from gradeck.study.editor import Editor
from gradeck.study.material import is_within
from gradeck.study.session import Session

# As in Anki, a longer answer counts as this long: the student was away.
MAX_ANSWER_SECONDS = 60
ROWS_AT_ONCE = 40
RETENTION_PERCENT = range(70, 100)
LOOPBACK = "127.0.0.1"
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


def create_app(session: Session, key: str, editor: Editor, hosts: Sequence[str]) -> Flask:
    """Serves under `/KEY/`. The session is not thread-safe: serve one request at a time."""
    app = Flask(__name__, static_folder=None)
    _add_guards(app, key, hosts)
    app.jinja_env.filters.update(count=terminal.count, number="{:,}".format)
    _add_files(app, session)
    _add_pages(app, session)
    _add_reviewing(app, session)
    _add_browsing(app, session, editor)

    @app.errorhandler(UserError)
    @app.errorhandler(sqlite3.Error)
    @app.errorhandler(HTTPException)
    def explain(error: Exception) -> tuple[Reply | str, int]:
        if isinstance(error, HTTPException):
            problem, status = error.description, error.code or 500
        else:
            problem, status = str(error), 503
        if request.method == "POST":
            return {
                "problem": f"Nothing was saved: {problem}" if status == 503 else problem
            }, status
        return render_template("problem.html", problem=problem), status

    return app


def _add_pages(app: Flask, session: Session) -> None:
    def page(name: str, **values: Any) -> str:
        return render_template(
            f"{name}.html",
            deck=chosen_deck(),
            decks=session.material.deck_names,
            search=request.args.get("q", ""),
            problem=session.problem,
            can_edit=_is_this_computer(),
            **values,
        )

    def chosen_deck() -> str:
        return _existing(session, request.args.get("deck", ""))

    @app.before_request
    def catch_up() -> None:
        if request.endpoint in ("review", "cram", "cards", "progress", "next_card", "open_note"):
            session.reread_notes()
        if request.endpoint not in ("static", "media"):
            session.refresh()

    @app.get("/")
    def review() -> str:
        return page("review")

    @app.get("/cram")
    def cram() -> str:
        return page("cram")

    @app.get("/cards")
    def cards() -> str:
        tags = {tag for card in session.material.cards.values() for tag in card.tags}
        return page("cards", tags=sorted(tags, key=str.casefold))

    @app.get("/progress")
    def progress() -> str:
        return page(
            "progress",
            progress=session.progress(chosen_deck()),
            mastery=session.mastery(),
            retention=round(100 * session.queue.scheduler.desired_retention),
            retentions=RETENTION_PERCENT,
        )


def _add_files(app: Flask, session: Session) -> None:
    shared = {"face.js": faces.SCRIPT, "mathjax.js": mathjax.SCRIPT}

    @app.get("/static/<name>")
    def static(name: str) -> Response:
        kind = _FILE_TYPES.guess_type(name)[0]
        if name == "face.css":
            return Response(faces.STYLES, mimetype=kind)
        if name in shared:
            return send_file(shared[name], kind)
        return send_from_directory("static", name, mimetype=kind)

    @app.get("/media/<name>")
    def media(name: str) -> Response:
        path = session.material.media.get(name)
        if path is None or not path.is_file():
            abort(404)
        response = send_file(path.absolute(), _FILE_TYPES.guess_type(name)[0], download_name=name)
        # An SVG that is opened by itself could otherwise run scripts as this site.
        response.headers["Content-Security-Policy"] = "sandbox"
        return response


def _add_reviewing(app: Flask, session: Session) -> None:
    queue = session.queue

    def turn(preferred: str | None = None, insist: bool = False) -> Reply:
        deck = _existing(session, _field("deck", str))
        return {**session.next(deck, preferred, insist), "deck": deck, "problem": session.problem}

    @app.post("/api/next")
    def next_card() -> Reply:
        return turn(_field("keep", str, ""))

    @app.post("/api/answer")
    def answer() -> Reply:
        card, version = _named_card(session), _field("version", int)
        rating, seconds = _field("rating", int), _field("milliseconds", int) / 1000
        _field("deck", str)  # a bad request must fail before anything is saved
        if rating not in list(Rating):
            abort(400, "A rating is 1, 2, 3 or 4.")
        seconds = min(seconds, MAX_ANSWER_SECONDS)
        saved = queue.answer(card, version, Rating(rating), time.time(), seconds)
        if saved is None:
            return {**turn(), "notice": "That card had been answered already."}
        return {**turn(), "undo": {"action": "undo", "card": card, "version": saved.id}}

    @app.post("/api/undo")
    def undo() -> Reply:
        deck, card = _field("deck", str), _field("card", str)
        its = session.material.decks.get(card)
        if card in queue.suspended or its is None or not is_within(its, deck):
            notice = "Nothing was undone: that card is suspended, or no longer in this deck."
            return {**turn(), "notice": notice}
        if queue.undo(card, _field("version", int), time.time()):
            return turn(card, insist=True)
        return {**turn(), "notice": "That card has been answered again since."}

    @app.post("/api/suspend")
    def suspend() -> Reply:
        card = _named_card(session)
        queue.set_suspended(card, True)
        return {**turn(), "undo": {"action": "unsuspend", "card": card}}

    @app.post("/api/unsuspend")
    def unsuspend() -> Reply:
        card = _field("card", str)
        queue.set_suspended(card, False)
        return turn(card)

    @app.post("/api/retention")
    def retention() -> Reply:
        if (percent := _field("percent", int)) not in RETENTION_PERCENT:
            abort(400, "The desired retention is between 70% and 99%.")
        queue.set_retention(percent / 100)
        return {"notice": f"From the next answer on, intervals aim at {percent}% retention."}


def _add_browsing(app: Flask, session: Session, editor: Editor) -> None:
    """None of these touches a schedule."""

    def found(extra: str = "") -> list[str]:
        deck = _existing(session, _field("deck", str))
        return session.search.find(deck, f"{extra} {_field('search', str, '')}", time.time())

    @app.post("/api/search")
    def search() -> Reply:
        keys, start = found(), _field("start", int, 0)
        shown = keys[start : start + ROWS_AT_ONCE]
        standings = session.search.standings(shown, time.time())
        rows = [session.shown(key) | standings[key] for key in shown]
        return {"total": len(keys), "rows": rows, "problem": session.problem}

    @app.post("/api/cram")
    def cram_order() -> Reply:
        keys = found("" if "is:suspended" in _field("search", str, "") else "-is:suspended")
        return {"cards": random.sample(keys, len(keys))}

    @app.post("/api/card")
    def one_card() -> Reply:
        if _field("reread", bool, False):
            session.reread_notes()
        key = _field("card", str)
        card = session.shown(key) if key in session.material.cards else None
        return {"card": card, "problem": session.problem}

    @app.post("/api/open")
    def open_note() -> Reply:
        card = session.material.cards[_named_card(session)]
        if not _is_this_computer():
            abort(403, "A note can be opened only from the computer that holds it.")
        if card.path is None:
            return {"notice": "This card was made from a mistake, so it has no note."}
        return {"notice": editor.open(card.path, card.line, card.link)}


def _existing(session: Session, deck: str) -> str:
    """All decks take the place of one that has been renamed or deleted."""
    return deck if deck in session.material.deck_names else ""


def _is_this_computer() -> bool:
    return request.remote_addr == LOOPBACK and request.host.split(":")[0] in (LOOPBACK, "localhost")


def _named_card(session: Session) -> str:
    if (card := _field("card", str)) not in session.material.cards:
        abort(404, "That card is no longer in these notes. Reload the page.")
    return card


def _field(name: str, kind: type[T], default: T | None = None) -> T:
    """A value of the request's JSON body. Another site's form cannot send JSON."""
    body = request.get_json()
    value = body.get(name, default) if isinstance(body, dict) else None
    if not isinstance(value, kind) or (isinstance(value, int) and not 0 <= value < 2**63):
        abort(400, f"The request has no valid {name!r}.")
    return value


def _add_guards(app: Flask, key: str, hosts: Sequence[str]) -> None:
    """Other accounts can reach a loopback port, and so can web sites, through the browser."""
    # The key is in the path, because a cookie would go to every other port of this computer too.
    refusal = Response("Open the address that `gradeck study` printed.", 403, mimetype="text/plain")
    app.wsgi_app = DispatcherMiddleware(refusal, {f"/{key}": app.wsgi_app})  # type: ignore[method-assign]
    # A site that points its own name at 127.0.0.1 still sends that name as the host.
    app.config.update(TRUSTED_HOSTS=[*hosts, "localhost"], MAX_CONTENT_LENGTH=2**16)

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
