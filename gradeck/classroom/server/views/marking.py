"""Marks by hand: one task or question at a time, through the class."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from flask import Blueprint, abort, redirect, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from gradeck.assignments import Question
from gradeck.classroom.answers import Part, find_answer
from gradeck.classroom.model import Item, Mark, points
from gradeck.classroom.reports.code import files_html
from gradeck.classroom.server.context import (
    arrival,
    assignment,
    link,
    render,
    staff,
    standing_of,
    term,
)
from gradeck.classroom.standing import WAITING, Standing
from gradeck.classroom.storage.entries import EXCUSE, Entry
from gradeck.classroom.term import ConflictError
from gradeck.errors import UserError

routes = Blueprint("marking", __name__, url_prefix="/class")

MAX_COMMENT_CHARACTERS = 10_000
_STUDENT = "/students/<int(min=1, max=999999999):number>"


@routes.before_request
def refuse_students() -> None:
    staff()


def progress(standings: list[Standing]) -> dict[Item, Counter[str]]:
    """For each item that needs a person: how many are `marked`, `unmarked` and `stale`."""
    counts = defaultdict[Item, Counter[str]](Counter)
    counts.update((question.item, Counter()) for question in assignment().questions)
    for standing in standings:
        for mark in standing.row.marks:
            if state := _state(standing, mark):
                counts[mark.exercise, mark.name][state] += 1
    return dict(counts)


@routes.get("/mark")
def start() -> ResponseReturnValue:
    return _next_open(None)


@routes.get(f"{_STUDENT}/mark")
def show(number: int) -> ResponseReturnValue:
    return _page(standing_of(number))


@routes.post(f"{_STUDENT}/mark")
def save(number: int) -> ResponseReturnValue:
    standing = standing_of(number)
    try:
        _enter(standing, _entry(_mark(standing)))
    except UserError as error:
        status = 409 if isinstance(error, ConflictError) else 400
        return _page(standing_of(number), str(error)), status
    if "back" in request.args:
        return redirect(link("instructor.student", number=number, _anchor="marks"), 303)
    return _next_open(number)


@routes.post(f"{_STUDENT}/excuse")
def excuse(number: int) -> ResponseReturnValue:
    value = 0 if request.form.get("excused") == "yes" else None
    try:
        _enter(standing_of(number), Entry(*EXCUSE, staff().number, arrival(), value, _comment()))
    except UserError as error:
        abort(409 if isinstance(error, ConflictError) else 400, f"Nothing was saved. {error}")
    return redirect(link("instructor.student", number=number), 303)


def _enter(standing: Standing, entry: Entry) -> None:
    entry = replace(entry, work=request.form.get("work", ""))
    term().enter(assignment().name, standing.student, entry, request.form.get("seen", 0, int))


def _entry(mark: Mark) -> Entry:
    """Points that are typed win over those of the rubric."""
    rubric = mark.question.rubric if mark.question else {}
    ticked = tuple(line for line in rubric if line in request.form.getlist("rubric"))
    text = request.form.get("points", "").strip().replace(",", ".")
    if text and not re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", text):
        raise UserError("Write the points as a number, such as 2.5.")
    value = round(float(text), 2) if text else None
    if value is None and ticked and mark.question:
        value = _rubric_points(mark.question, ticked)
    if mark.points is None and value is None and not (_comment() or mark.by_hand):
        raise UserError(f"Type the points{', or tick a line' if rubric else ''}.")
    who = (staff().number, arrival())
    return Entry(mark.exercise, mark.name, *who, value, _comment(), rubric=ticked)


def _rubric_points(question: Question, ticked: tuple[str, ...]) -> float:
    deducts = max(question.rubric.values(), default=0) <= 0
    total = question.points * deducts + sum(question.rubric.get(line, 0) for line in ticked)
    return round(min(max(total, 0), question.points), 2)


def _comment() -> str:
    comment = request.form.get("comment", "").replace("\r\n", "\n").strip()
    if len(comment) > MAX_COMMENT_CHARACTERS:
        raise UserError(f"A comment may have {MAX_COMMENT_CHARACTERS:,} characters.")
    return comment


def _mark(standing: Standing) -> Mark:
    item = request.args.get("exercise"), request.args.get("item")
    found = (mark for mark in standing.row.marks if (mark.exercise, mark.name) == item)
    return next(found, None) or abort(404, "The assignment has no such task or question.")


def _state(standing: Standing, mark: Mark) -> str:
    """Nothing, if no person is needed."""
    if standing.row.excused:
        return ""
    if mark.by_hand and mark.by_hand.stale:
        return "stale"
    if mark.points is not None:
        return "marked" if mark.by_hand else ""
    is_coming = standing.row.problem == WAITING and not mark.question
    return "" if standing.row.missing or is_coming else "unmarked"


def _address(standing: Standing) -> str:
    item = {key: request.args.get(key) for key in ("exercise", "item")}
    return link("marking.show", number=standing.student.number, **item)


def _next_open(after: int | None) -> ResponseReturnValue:
    """The next student who needs a marker, round to the first. With none left, the class page."""
    standings = term().standings(assignment())
    numbers = [standing.student.number for standing in standings]
    first = numbers.index(after) + 1 if after in numbers else 0
    for standing in standings[first:] + standings[:first]:
        if standing.student.number != after and _is_open(standing):
            return redirect(_address(standing), 303)
    if after is None and (handed_in := [one for one in standings if one.attempts]):
        return redirect(_address(handed_in[0]), 303)
    return redirect(link("instructor.overview", _anchor="marking"), 303)


def _is_open(standing: Standing) -> bool:
    return _state(standing, _mark(standing)) in ("unmarked", "stale")


def _page(standing: Standing, problem: str = "") -> str:
    mark, number = _mark(standing), standing.student.number
    item, everyone = (mark.exercise, mark.name), term().standings(assignment())
    line = [one for one in everyone if one.attempts or one.student.number == number] or [standing]
    place = next((n for n, one in enumerate(line) if one.student.number == number), 0)
    latest = standing.latest.get(item)
    comments = Counter(e.comment for one in line if (e := one.latest.get(item)) and e.comment)
    return render(
        "mark.html",
        standing=standing,
        mark=mark,
        problem=problem,
        latest=latest,
        history=[entry for entry in standing.entries[::-1] if entry.item == item],
        typed=_typed(mark, latest) if not problem else _sent(),
        comments=[comment for comment, _ in comments.most_common(30)],
        place=(place + 1, len(line), sum(map(_is_open, line))),
        previous=_address(line[place - 1]),
        following=_address(line[(place + 1) % len(line)]),
        **_answer(standing, mark),
        links={
            "Student": link("instructor.student", number=number),
            "Class": link("instructor.overview"),
        },
    )


def _typed(mark: Mark, entry: Entry | None) -> dict[str, object]:
    """The rubric's own sum is not typed in, or ticking another line would change nothing."""
    if entry is None:
        return {"points": "", "comment": "", "rubric": ()}
    summed = _rubric_points(mark.question, entry.rubric) if mark.question and entry.rubric else None
    text = "" if entry.points is None or entry.points == summed else points(entry.points)
    return {"points": text, "comment": entry.comment, "rubric": entry.rubric}


def _sent() -> dict[str, object]:
    texts = {key: request.form.get(key, "") for key in ("points", "comment")}
    return {**texts, "rubric": request.form.getlist("rubric")}


def _answer(standing: Standing, mark: Mark) -> dict[str, object]:
    files = standing.store.files(standing.counting) if standing.counting else {}
    originals = standing.row.originals
    if not mark.question:
        shown = files_html(files, originals, [mark.verdict] if mark.verdict else [])
        return {"answer": shown, "found": True, "paths": list(files)}
    found = find_answer(mark.question, files)
    parts = found or [Part(path, content) for path, content in files.items()]
    if any(part.cells for part in parts):
        pieces = (files_html({p.path: p.content}, originals, cells=p.cells) for p in parts)
        shown = Markup().join(pieces)
    else:
        shown = files_html({part.path: part.content for part in parts}, originals)
    return {"answer": shown, "found": bool(found), "paths": [part.path for part in parts]}
