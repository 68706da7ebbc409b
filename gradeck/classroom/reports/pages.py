"""The class page and the feedback pages. Each is one file that needs no other."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cache, cached_property
from math import ceil
from pathlib import Path
from statistics import fmean, median

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket, BytecodeCache
from markupsafe import Markup

from cards.render.policy import script_source
from gradeck.classroom.model import GradedStudent, Mark, points
from gradeck.classroom.reports import overview
from gradeck.classroom.reports.code import Listing, marked_line, places
from gradeck.classroom.reports.tables import by_name
from gradeck.notes import LessonCard, lesson_cards
from gradeck.remembered import recall, remember
from gradeck.student.report import first_to_fix
from gradeck.terminal import count
from grader.course.folder import Course
from grader.results import Result

STATUS_WORDS = {
    "passed": "Passed",
    "failed": "Wrong result",
    "error": "Error",
    "timeout": "Too slow",
    "todo": "Not written",
}
_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPT = (_TEMPLATES / "class.js").read_text("utf-8")
POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    f"script-src {script_source(_SCRIPT)}"
)
"""The content security policy. The only script that may run is the class page's own."""
_NOTHING = Markup()


class Pages:
    """`links` maps the text of a link to its address, and `extra` is HTML for below the title."""

    def __init__(self, course: Course) -> None:
        self._course = course

    def prepare(self) -> None:
        """Does now what the first pages would wait for."""
        for template in ("base.html", "class.html", "feedback.html"):
            _environment().get_template(template)
        self._card("")

    def class_page(
        self,
        students: Sequence[GradedStudent],
        link: Callable[[GradedStudent], str | None],
        *,
        title: str = "",
        links: Mapping[str, str] | None = None,
        extra: Markup = _NOTHING,
        strays: Sequence[str] = (),
        unknown: Sequence[str] = (),
        seed: int | None = None,
    ) -> str:
        """`link` gives the address of a student's feedback, if they have any.

        `strays` are files that are nobody's, and `unknown` is work that the roster has no one for.
        """
        students = sorted(students, key=by_name)
        shares = [student.share for student in students if student.has_score]
        maxima: dict[str, float] = {}
        for mark in next((student.marks for student in students if student.has_score), ()):
            maxima[mark.exercise] = maxima.get(mark.exercise, 0) + mark.max_points

        def who(test: Callable[[GradedStudent], object]) -> list[int]:
            return [position for position, student in enumerate(students) if test(student)]

        return self._render(
            "class.html",
            students=students,
            names=[_named(student, link(student)) for student in students],
            cells=[_score_cells(student, list(maxima)) for student in students],
            title=title,
            links=links,
            extra=extra,
            strays=strays,
            unknown=unknown,
            seed=seed,
            maxima=maxima,
            graded=len(shares),
            mean=fmean(shares or [0]),
            median=median(shares or [0]),
            full_marks=who(lambda one: one.share >= 1),
            late=who(lambda one: one.late),
            missing=who(lambda one: one.missing and not (one.has_score or one.excused)),
            ungraded=who(lambda one: not (one.has_score or one.excused or one.missing)),
            unmarked=who(lambda one: one.unmarked),
            stale=who(lambda one: any(mark.stale for mark in one.by_hand.values())),
            remarked=who(lambda one: one.remarks),
            distribution=overview.distribution(students),
            statuses=overview.statuses(students),
            doubts=overview.doubts(students),
            mistakes=overview.common_mistakes(students),
        )

    def feedback_page(
        self,
        student: GradedStudent,
        *,
        for_instructor: bool = False,
        title: str = "",
        links: Mapping[str, str] | None = None,
        extra: Markup = _NOTHING,
    ) -> str:
        """Only an instructor's page has the edits that repair slips, and says who marked."""
        files = student.submission().files if student.submission else {}
        exercises: dict[str, list[Mark]] = {}
        for mark in student.marks if student.result or student.by_hand else ():
            exercises.setdefault(mark.exercise, []).append(mark)
        return self._render(
            "feedback.html",
            exercises=exercises,
            student=student,
            first=_first_to_fix(student.marks),
            listing=Listing(files, student.originals),
            for_instructor=for_instructor,
            title=title,
            links=links,
            extra=extra,
        )

    def _render(self, template: str, **values: object) -> str:
        page = _environment().get_template(template)
        text = page.render(course=self._course, card=self._card, **values)
        return text.encode(errors="replace").decode()  # students' code can print lone surrogates

    def _card(self, block_id: str) -> LessonCard | None:
        return self._cards.get(block_id)

    @cached_property
    def _cards(self) -> dict[str, LessonCard]:
        return lesson_cards(self._course)


class _CompiledTemplates(BytecodeCache):
    """Compiling the templates takes as long as filling them in for a hundred students."""

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(bytes.fromhex(recall("template", bucket.key) or ""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        remember(bucket.bytecode_to_string().hex(), "template", bucket.key)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        auto_reload=False,
        bytecode_cache=_CompiledTemplates(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    environment.globals.update(status_words=STATUS_WORDS, policy=POLICY, script=Markup(_SCRIPT))
    return environment


def _first_to_fix(marks: Sequence[Mark]) -> Mark | None:
    """Of the tasks that still cost points. One that is not written comes after all mistakes."""
    lost = {m.verdict: m for m in marks if m.verdict and (m.points or 0) < m.max_points}
    first = first_to_fix(Result((*lost,))) or next((v for v in lost if v.status == "todo"), None)
    return lost[first] if first else None


def _named(student: GradedStudent, address: str | None) -> Markup:
    label = Markup("{}<span>{}</span>").format(student.name, student.label[len(student.name) :])
    return Markup('<a href="{1}">{0}</a>' if address else "{0}").format(label, address)


def _score_cells(student: GradedStudent, exercises: Sequence[str]) -> Markup:
    """A row's numbers. A template would take too long over those of a large class."""
    cells = [f"<b>{points(student.score)}</b>", _percent(student.share)]
    if len(exercises) > 1:
        scores = student.exercise_scores
        short = {m.exercise for m in student.marks if (m.points or 0) < m.max_points}
        for name in exercises:
            text = points(scores.get(name, 0))
            cells.append(f'<span class="short">{text}</span>' if name in short else text)
    return Markup("<td>" + "<td>".join(cells))


def _percent(share: float) -> str:
    return f"{overview.whole_percent(share)}%"


def _moment(time: datetime) -> str:
    return f"{time:%a %Y-%m-%d %H:%M %Z}".strip()


def _duration(seconds: float) -> str:
    """Rounded up to a minute, in the two largest units."""
    hours, minutes = divmod(max(ceil(seconds / 60), 1), 60)
    parts = zip((*divmod(hours, 24), minutes), ("day", "hour", "minute"), strict=True)
    return " and ".join([count(number, unit) for number, unit in parts if number][:2])


def _coded(text: str) -> Markup:
    """Text, with what stands between backticks set as code."""
    parts = text.split("`") if text.count("`") % 2 == 0 else [text]
    return Markup().join(
        Markup("<code>{}</code>").format(part) if position % 2 else part
        for position, part in enumerate(parts)
    )


def _typeset(question: str) -> Markup:
    """A course's own text, with its formulas drawn."""
    from cards.render.mathml import mathml

    parts = re.split(r"\$+([^$]+)\$+", question)
    return Markup().join(
        Markup(mathml(part, display=False)) if position % 2 else _coded(part)
        for position, part in enumerate(parts)
    )


FILTERS: dict[str, Callable[..., object]] = {
    "points": points,
    "counted": count,
    "percent": _percent,
    "coded": _coded,
    "typeset": _typeset,
    "moment": _moment,
    "duration": _duration,
    "marked_line": marked_line,
    "places": places,
}
"""The class server's templates build on these ones, and use the same filters."""
