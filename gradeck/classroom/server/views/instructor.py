"""The term's page, each assignment's page, single students, regrades and the downloads."""

import hashlib
import io

from flask import Blueprint, abort, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue

from gradeck.classroom.reports.folder import feedback_zip
from gradeck.classroom.reports.tables import grades_csv, term_total
from gradeck.classroom.server.context import (
    assignment,
    classroom,
    instructor,
    link,
    render,
    staff,
    standing_of,
    term,
    waiting,
)
from gradeck.classroom.server.downloads import class_archive
from gradeck.classroom.server.views.marking import progress
from gradeck.classroom.standing import Standing, for_student
from gradeck.classroom.storage.entries import EXCUSE
from gradeck.errors import UserError
from gradeck.times import last_second, shown

routes = Blueprint("instructor", __name__, url_prefix="/class")

MAX_EXTRA_ATTEMPTS = 999
VERIFY_SECONDS = 25
"""How long a request waits to hear that the course is sound. A proxy may give up after 30."""
_STUDENT = "/students/<int(min=1, max=999999999):number>"


@routes.before_request
def refuse_students() -> None:
    """Assistants may read everything here, and change nothing."""
    instructor() if request.method == "POST" else staff()


@routes.get("")
def overview() -> ResponseReturnValue:
    if len(term().assignments) != 1 and "assignment" not in request.args:
        return _term_page()
    own, standings = assignment(), term().standings(assignment())
    addresses = {id(one.row): link(".student", number=one.student.number) for one in standings}
    left = len(term().attempts.waiting(own, "secret"))
    regrade = classroom().regrades.get(own.name)
    top = render(
        "class_top.html",
        left=left,
        total=term().attempts.count(own.name),
        regrade=regrade,
        progress=progress(standings),
    )
    page = classroom().pages.class_page(
        [standing.row for standing in standings],
        lambda row: addresses[id(row)],
        title=own.title if own.name else "",
        links={"Term": url_for(".overview")} if len(term().assignments) > 1 else {},
        extra=top,
        seed=own.seed if staff().is_instructor else None,
    )
    return page, waiting(bool(left or (regrade and regrade.is_running)), 10)


@routes.get("/term.csv")
def term_sheet() -> ResponseReturnValue:
    return _download(term().csv(), "term.csv")


@routes.get("/grades.csv")
def gradebook() -> ResponseReturnValue:
    return _download(grades_csv(term().rows(assignment())), "grades.csv")


@routes.get("/feedback.zip")
def feedback() -> ResponseReturnValue:
    own = assignment()
    rows = term().rows(own) if own.downloaded else list(map(for_student, term().rows(own)))
    content = feedback_zip(rows, classroom().pages, own.title if own.name else "")
    return _download(content, "feedback.zip")


@routes.get("/work.zip", defaults={"name": "work.zip"})
@routes.get("/attempts.zip", defaults={"name": "attempts.zip"})
def work(name: str) -> ResponseReturnValue:
    archive = class_archive(term().standings(assignment()), every_attempt=name == "attempts.zip")
    return send_file(archive, as_attachment=True, download_name=name)


@routes.post("/regrade")
def regrade() -> ResponseReturnValue:
    started = classroom().regrade(assignment().name, preview="preview" in request.form)
    if started.verified.wait(VERIFY_SECONDS) and started.problem:
        classroom().discard(started.name)
        abort(409, f"Nothing was regraded. {started.problem}")
    return redirect(link(".preview"), 303)


@routes.get("/regrade")
def preview() -> ResponseReturnValue:
    if not (regrade := classroom().regrades.get(assignment().name)):
        return redirect(link(".overview"))
    running = regrade.is_running
    changes = [] if running or regrade.problem else regrade.changes()
    values = {"regrade": regrade, "running": running, "changes": changes, "links": _up()}
    page = render("regrade.html", **values, shown=_digest(regrade.key, changes))
    return page, waiting(running, 1)


@routes.post("/regrade/apply")
def apply() -> ResponseReturnValue:
    with term().database.turn:
        regrade = classroom().regrades.get(assignment().name)
        if regrade and not (regrade.is_running or regrade.problem):
            if request.form.get("shown") != _digest(regrade.key, regrade.changes()):
                return redirect(link(".preview", again="yes"), 303)
            classroom().apply(regrade)
    return redirect(link(".preview"), 303)


@routes.post("/regrade/discard")
def discard() -> ResponseReturnValue:
    classroom().discard(assignment().name)
    return redirect(link(".overview"), 303)


@routes.post("/publish")
def publish() -> ResponseReturnValue:
    term().publish(assignment().name, request.form["published"] == "yes")
    return redirect(link(".overview"), 303)


@routes.get(_STUDENT)
def student(number: int) -> ResponseReturnValue:
    standing = standing_of(number)
    return _student_page(standing), waiting(not all(map(standing.score, standing.attempts)))


@routes.post(f"{_STUDENT}/token")
def reissue(number: int) -> ResponseReturnValue:
    """The form names the token that it replaces, so a reload of its answer replaces no other."""
    standing, people = standing_of(number), term().people
    with term().database.turn:
        if request.form.get("replaces") not in (None, people.token_mark(standing.student)):
            return _student_page(standing, reissued=True)
        return _student_page(standing, token=people.issue(standing.student))


@routes.post(f"{_STUDENT}/extension")
def extend(number: int) -> ResponseReturnValue:
    person, extra = standing_of(number).student, request.form.get("attempts", "").strip() or "0"
    if not (extra.isdecimal() and len(extra) < 9 and int(extra) <= MAX_EXTRA_ATTEMPTS):
        abort(400, f"Extra attempts must be a whole number up to {MAX_EXTRA_ATTEMPTS}.")
    text = request.form.get("deadline", "").strip()
    term().extend(assignment().name, person, _extension(text) if text else None, int(extra))
    return redirect(link(".student", number=number), 303)


def _extension(text: str) -> int:
    policy = assignment().policy
    if policy.deadline is None:
        abort(400, "The assignment has no deadline to extend.")
    try:
        time = int(last_second(text, policy.timezone).timestamp())
    except UserError as error:
        abort(400, f"The extension was not saved: {error}")
    if time < policy.deadline:
        abort(400, f"That is before the deadline, {shown(policy.deadline, policy.timezone)}.")
    return time


def _term_page() -> str:
    maxima, gradebook = term().maxima, term().gradebook()
    totals = {person.number: term_total(maxima, rows) for person, rows in gradebook.items()}
    return render("term.html", gradebook=gradebook, totals=totals)


def _student_page(standing: Standing, **values: object) -> str:
    mark, excuse = term().people.token_mark(standing.student), standing.latest.get(EXCUSE)
    values |= {"standing": standing, "token_mark": mark, "excuse": excuse}
    return render("student.html", **values, links=_up())


def _up() -> dict[str, str]:
    return {"Class": link(".overview")}


def _download(content: bytes, name: str) -> ResponseReturnValue:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _digest(key: str, changes: list[tuple[Standing, str, str]]) -> str:
    """Ties Apply to the list that the instructor read."""
    listed = [(standing.student.number, old, new) for standing, old, new in changes]
    return hashlib.sha256(repr((key, listed)).encode()).hexdigest()
