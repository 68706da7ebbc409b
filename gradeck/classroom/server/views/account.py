"""Signing in and out, and a student's own page."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from gradeck.classroom.server.context import classroom, render, visitor
from gradeck.classroom.server.guard import holder, start_session
from gradeck.classroom.server.uploads import take

routes = Blueprint("account", __name__)


@routes.get("/")
def home() -> ResponseReturnValue:
    person = visitor().person
    if person is None:
        return render("sign_in.html", message="")
    if person.is_instructor:
        return redirect(url_for("instructor.overview"))
    return render("home.html", marks=classroom().marks(person))


@routes.post("/sign-in")
def sign_in() -> ResponseReturnValue:
    start_session(holder(request.form.get("token", "")))
    return redirect(url_for(".home"), 303)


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
