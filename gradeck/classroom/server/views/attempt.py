"""One attempt, for its student and for the instructor."""

import io

from flask import Blueprint, request, send_file, url_for
from flask.typing import ResponseReturnValue

from gradeck.classroom.server.context import arrival, classroom, render, signed_in, visible_attempt
from gradeck.classroom.server.downloads import folder_name
from gradeck.classroom.server.marks import WAITING
from gradeck.classroom.storage.attempts import Cases
from gradeck.classroom.storage.people import Person
from grader.errors import SubmissionError
from grader.submission.archives import read_zip
from grader.submission.cells import read_source

routes = Blueprint("attempt", __name__, url_prefix="/attempts/<receipt>")

MAX_REFRESH_SECONDS = 15
MAX_SHOWN_LINES = 20_000


@routes.get("")
def feedback(receipt: str) -> ResponseReturnValue:
    attempt, marks = visible_attempt(receipt)
    instructor = signed_in().is_instructor
    allowed = instructor or marks.standing.sees_marks(arrival())
    cases: Cases = "secret" if allowed and "public" not in request.args else "public"
    graded = marks.graded(attempt, cases, for_student=not instructor)
    values = {
        "attempt": attempt,
        "standing": marks.standing,
        "links": _back(marks.standing.student),
    }
    if graded.problem == WAITING:
        # The longer the line, the less often each of those in it asks.
        pause = min(1 + max(arrival() - attempt.received, 0) // 4, MAX_REFRESH_SECONDS)
        return render("waiting.html", **values), {"Refresh": str(pause)}
    extra = render("attempt_top.html", **values, cases=cases)
    return classroom().pages.feedback_page(graded, links=_back(marks.standing.student), extra=extra)


@routes.get("/code")
def code(receipt: str) -> ResponseReturnValue:
    attempt, marks = visible_attempt(receipt)
    files, room = {}, MAX_SHOWN_LINES
    for path, content in read_zip(marks.store.archive(attempt)).code.items():
        try:
            cells = [lines for _, lines in read_source(path, content).cells()]
        except SubmissionError as error:
            cells = [[f"This file cannot be read: {error}."]]
        room -= sum(len(line) // 100 + 1 for lines in cells for line in lines)
        files[path] = cells if room > 0 else [["Too long to show. Download the zip."]]
    links = {"Feedback": url_for(".feedback", receipt=receipt)}
    return render("code.html", attempt=attempt, standing=marks.standing, files=files, links=links)


@routes.get("/work.zip")
def work(receipt: str) -> ResponseReturnValue:
    attempt, marks = visible_attempt(receipt)
    name = f"{folder_name(marks.standing.student)} attempt {attempt.number}.zip"
    archive = io.BytesIO(marks.store.archive(attempt))
    return send_file(archive, as_attachment=True, download_name=name)


def _back(owner: Person) -> dict[str, str]:
    if not signed_in().is_instructor:
        return {"Your attempts": url_for("account.home")}
    return {
        "All attempts": url_for("instructor.student", number=owner.number),
        "Class": url_for("instructor.overview"),
    }
