"""The class page, single students, and the downloads."""

import io

from flask import Blueprint, abort, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue

from gradeck.classroom.reports.tables import grades_csv
from gradeck.classroom.server.context import classroom, render, signed_in
from gradeck.classroom.server.downloads import class_archive
from gradeck.classroom.storage.people import Person
from gradeck.errors import UserError
from gradeck.times import last_second, shown
from grader.errors import GraderError

routes = Blueprint("instructor", __name__, url_prefix="/class")

MAX_EXTRA_ATTEMPTS = 999
_STUDENT = "/students/<int(min=1, max=999999999):number>"


@routes.before_request
def refuse_students() -> None:
    if not signed_in().is_instructor:
        abort(403, "This page is the instructor's.")


@routes.get("")
def overview() -> ResponseReturnValue:
    everyone = classroom().class_marks()
    rows = [marks.final() for marks in everyone]
    addresses = {
        student.id: url_for(".student", number=student.number)
        for student in (marks.standing.student for marks in everyone)
    }
    return classroom().pages.class_page(
        rows,
        lambda row: addresses[row.id],
        extra=render("class_top.html"),
        seed=classroom().seed,
    )


@routes.get("/grades.csv")
def gradebook() -> ResponseReturnValue:
    content = grades_csv([marks.final() for marks in classroom().class_marks()])
    return send_file(io.BytesIO(content), as_attachment=True, download_name="grades.csv")


@routes.get("/work.zip")
def work() -> ResponseReturnValue:
    return send_file(
        class_archive(classroom(), False), as_attachment=True, download_name="work.zip"
    )


@routes.get("/attempts.zip")
def every_attempt() -> ResponseReturnValue:
    return send_file(
        class_archive(classroom(), True), as_attachment=True, download_name="attempts.zip"
    )


@routes.post("/regrade")
def regrade() -> ResponseReturnValue:
    try:
        classroom().regrade()
    except (UserError, GraderError) as error:
        abort(409, f"Nothing was regraded. {error}")
    return redirect(url_for(".overview"), 303)


@routes.post("/publish")
def publish() -> ResponseReturnValue:
    classroom().publish(request.form["published"] == "yes")
    return redirect(url_for(".overview"), 303)


@routes.get(_STUDENT)
def student(number: int) -> ResponseReturnValue:
    return _student_page(_student(number))


@routes.post(f"{_STUDENT}/token")
def reissue(number: int) -> ResponseReturnValue:
    person = _student(number)
    return _student_page(person, token=classroom().people.issue(person))


@routes.post(f"{_STUDENT}/extension")
def extend(number: int) -> ResponseReturnValue:
    person, extra = _student(number), request.form.get("attempts", "").strip() or "0"
    if not (extra.isdecimal() and len(extra) < 9 and int(extra) <= MAX_EXTRA_ATTEMPTS):
        abort(400, f"Extra attempts must be a whole number up to {MAX_EXTRA_ATTEMPTS}.")
    text = request.form.get("deadline", "").strip()
    classroom().people.extend(person, _extension(text) if text else None, int(extra))
    return redirect(url_for(".student", number=number), 303)


def _extension(text: str) -> int:
    policy = classroom().policy
    if policy.deadline is None:
        abort(400, "The course has no deadline to extend.")
    try:
        time = int(last_second(text, policy.timezone).timestamp())
    except UserError as error:
        abort(400, f"The extension was not saved: {error}")
    if time < policy.deadline:
        abort(400, f"That is before the deadline, {shown(policy.deadline, policy.timezone)}.")
    return time


def _student(number: int) -> Person:
    return classroom().people.numbered(number) or abort(404, "There is no such student.")


def _student_page(person: Person, token: str = "") -> str:
    links = {"Class": url_for(".overview")}
    return render("student.html", marks=classroom().marks(person), token=token, links=links)
