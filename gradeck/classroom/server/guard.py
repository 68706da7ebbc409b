"""Who is asking, how often, and whether another web site put them up to it."""

import hmac
import secrets
from pathlib import Path

from flask import Flask, Response, abort, current_app, g, request

from cards.render.policy import script_source
from gradeck.classroom.reports.pages import POLICY
from gradeck.classroom.server.context import Visitor, rates, term, visitor
from gradeck.classroom.storage.people import Person

MARKING_SCRIPT = (Path(__file__).with_name("templates") / "mark.js").read_text("utf-8")
_HEADERS = {
    "Content-Security-Policy": (
        f"{POLICY} {script_source(MARKING_SCRIPT)}; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(app: Flask) -> None:
    app.before_request(_admit)
    app.after_request(_finish)


def holder(token: str) -> Person:
    person = term().people.with_token(token)
    if person is None:
        rates().wrong_tokens.count(request.remote_addr)
        abort(401, "That token is not valid here. Your instructor can give you a new one.")
    return person


def start_session(person: Person | None) -> None:
    """Always a new cookie, so that one which someone else planted is worth nothing."""
    if person:
        rates().requests.count(person.number)
    if visitor().person:
        term().people.end_session(visitor().session)
    g.visitor = Visitor(person, secrets.token_urlsafe())
    if person:
        term().people.start_session(person, visitor().session)


def _admit() -> None:
    credentials = request.authorization
    if credentials and credentials.type == "bearer":  # which no other site can make a browser send
        g.visitor = Visitor(holder(credentials.token or ""), "")
    else:
        cookie = request.cookies.get(current_app.config["SESSION_COOKIE_NAME"])
        session = cookie or secrets.token_urlsafe()
        g.visitor = Visitor(term().people.with_session(session), session)
    if person := visitor().person:
        rates().requests.count(person.number)
    elif request.endpoint != "account.sign_in":
        rates().strangers.count(request.remote_addr)
    if (request.content_length or 0) > current_app.config["MAX_CONTENT_LENGTH"]:
        abort(413)
    if visitor().session and request.method == "POST" and request.endpoint:
        _refuse_forgery()


def _refuse_forgery() -> None:
    if not visitor().person and request.endpoint != "account.sign_in":
        abort(401, "Nothing was sent or changed, because you are not signed in.")
    if site := request.headers.get("Sec-Fetch-Site"):
        foreign = site not in ("same-origin", "none")
    else:  # browsers leave that header out over plain HTTP
        origin = request.headers.get("Origin")
        foreign = origin is not None and origin.partition("://")[2] != request.host
    key = request.form.get("form_key", "")
    if foreign or not hmac.compare_digest(key.encode(), visitor().form_key.encode()):
        abort(403, "That form is out of date or from another site. Reload the page and try again.")


def _finish(response: Response) -> Response:
    response.headers.update(_HEADERS)
    name, session = current_app.config["SESSION_COOKIE_NAME"], visitor().session
    if session and session != request.cookies.get(name):
        response.set_cookie(
            name,
            session,
            path=request.script_root or "/",
            secure=request.is_secure,
            httponly=True,
            samesite="Lax",
        )
    return response
