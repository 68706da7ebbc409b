"""Signing in and out, and a student's own pages."""

import re

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from gradeck.classroom.reports.tables import term_total
from gradeck.classroom.server.context import arrival, assignment, render, term, visitor, waiting
from gradeck.classroom.server.guard import holder, start_session
from gradeck.classroom.server.uploads import take
from gradeck.classroom.storage.attempts import Cases

routes = Blueprint("account", __name__)

_OWN_PAGE = re.compile(r"/(?![/\\])[^\x00-\x20\\]*")


@routes.get("/")
def home() -> ResponseReturnValue:
    person = visitor().person
    if person is None:
        return render("sign_in.html", message="", next=request.full_path.removesuffix("?"))
    if person.is_staff:
        return redirect(url_for("instructor.overview", assignment=request.args.get("assignment")))
    if len(term().assignments) > 1 and "assignment" not in request.args:
        standings = [term().standing(one, person) for one in term().counted]
        seen = {s.assignment.column: s.row for s in standings if s.sees_marks(arrival())}
        maxima = {column: term().maxima[column] for column in seen}
        return render("assignments.html", standings=standings, total=term_total(maxima, seen))
    standing = term().standing(assignment(), person)
    links = {"All assignments": url_for(".home")} if len(term().assignments) > 1 else {}
    cases: Cases = "secret" if standing.sees_marks(arrival()) else "public"
    page = render("home.html", standing=standing, links=links, cases=cases)
    return page, waiting(not all(standing.score(one, cases) for one in standing.attempts))


@routes.get("/sign-in")
@routes.get("/sign-out")
@routes.get("/upload")
def revisit() -> ResponseReturnValue:
    """The address of a form stays in the browser's bar after a refusal."""
    return redirect(url_for(".home", assignment=request.args.get("assignment")))


@routes.post("/sign-in")
def sign_in() -> ResponseReturnValue:
    start_session(holder(request.form.get("token", "")))
    asked = request.args.get("next", "")
    return redirect(request.script_root + (asked if _OWN_PAGE.fullmatch(asked) else "/"), 303)


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    start_session(None)
    return redirect(url_for(".home"), 303)


@routes.post("/upload")
def upload() -> ResponseReturnValue:
    files = [
        (file.filename, file.read()) for file in request.files.getlist("work") if file.filename
    ]
    attempt, is_new = take(files)
    again = None if is_new else "yes"
    return redirect(url_for("attempt.feedback", receipt=attempt.receipt, again=again), 303)
