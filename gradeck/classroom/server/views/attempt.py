"""One attempt, for its student and for the staff."""

import io
import re

from flask import Blueprint, abort, request, send_file, url_for
from flask.typing import ResponseReturnValue

from gradeck.classroom.reports.code import files_html
from gradeck.classroom.server.context import (
    arrival,
    classroom,
    link,
    render,
    signed_in,
    visible_attempt,
    waiting,
)
from gradeck.classroom.server.downloads import folder_name
from gradeck.classroom.standing import WAITING, Standing, for_student
from gradeck.classroom.storage.attempts import Cases

routes = Blueprint("attempt", __name__, url_prefix="/attempts/<receipt>")

MAX_REFRESH_SECONDS = 15


@routes.get("")
def feedback(receipt: str) -> ResponseReturnValue:
    attempt, standing = visible_attempt(receipt)
    own, is_staff = standing.assignment, signed_in().is_staff
    allowed = is_staff or standing.sees_marks(arrival())
    cases: Cases = "secret" if allowed and "public" not in request.args else "public"
    values = {"attempt": attempt, "standing": standing, "links": _back(standing)}
    if own.downloaded and cases == "public":
        return render("refusal.html", title="Not published", message="The marks are not out yet.")
    counts = cases == "secret" and attempt == standing.counting
    graded = standing.row if counts else standing.graded(attempt, cases)
    if graded.problem == WAITING:
        # The longer the line, the less often each of those in it asks.
        pause = min(1 + max(arrival() - (attempt.received or 0), 0) // 4, MAX_REFRESH_SECONDS)
        return render("waiting.html", **values), waiting(True, pause)
    in_full = is_staff and cases == "secret"
    return classroom().pages.feedback_page(
        graded if in_full else for_student(graded),
        for_instructor=in_full,
        title=own.title if own.name else "",
        links=_back(standing),
        extra=render("attempt_top.html", **values, cases=cases, counts=counts),
    )


@routes.get("/code")
def code(receipt: str) -> ResponseReturnValue:
    attempt, standing = visible_attempt(receipt)
    files = files_html(standing.store.files(attempt), attempt.origin.originals)
    links = {"Feedback": url_for(".feedback", receipt=receipt)}
    return render("code.html", attempt=attempt, standing=standing, files=files, links=links)


@routes.get("/work.zip")
def work(receipt: str) -> ResponseReturnValue:
    attempt, standing = visible_attempt(receipt)
    name = f"{folder_name(standing.student)} attempt {attempt.number}.zip"
    archive = standing.store.archive(attempt) or abort(404, "No files of this attempt were kept.")
    return send_file(io.BytesIO(archive), as_attachment=True, download_name=name)


@routes.get("/files/<path:path>")
def file(receipt: str, path: str) -> ResponseReturnValue:
    """Always as a download, so that nothing in it runs as a page of this site."""
    attempt, standing = visible_attempt(receipt)
    if (content := standing.store.files(attempt).get(path)) is None:
        abort(404, "The attempt has no such file.")
    name = f"{folder_name(standing.student)} {re.sub(r'[^A-Za-z0-9_.-]', '_', path)}"
    return send_file(io.BytesIO(content), "application/octet-stream", True, name)


def _back(standing: Standing) -> dict[str, str]:
    if not signed_in().is_staff:
        return {"Your attempts": link("account.home")}
    return {
        "Attempts and marks": link("instructor.student", number=standing.student.number),
        "Class": link("instructor.overview"),
    }
