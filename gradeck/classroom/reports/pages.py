"""The class page and the feedback pages. Each is one file, with inline styles and no scripts."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from statistics import fmean, median

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from gradeck.classroom.model import GradedStudent, points
from gradeck.classroom.reports import overview
from gradeck.notes import LessonCard, lesson_cards
from gradeck.terminal import count
from grader.course.folder import Course

STATUS_WORDS = {
    "passed": "Passed",
    "failed": "Wrong result",
    "error": "Error",
    "timeout": "Too slow",
    "todo": "Not written",
}
_NOTHING = Markup()


class Pages:
    """`links` maps the text of a link to its address, and `extra` is HTML for below the title."""

    def __init__(self, course: Course) -> None:
        self._course = course

    def prepare(self) -> None:
        """Does now what the first pages would wait for."""
        for template in _environment().list_templates():
            _environment().get_template(template)
        self._card("")

    def class_page(
        self,
        students: Sequence[GradedStudent],
        link: Callable[[GradedStudent], str | None],
        *,
        links: Mapping[str, str] | None = None,
        extra: Markup = _NOTHING,
        strays: Sequence[str] = (),
        seed: int | None = None,
    ) -> str:
        """`link` gives the address of a student's feedback, if they have any."""
        shares = [student.share for student in students if student.result]
        statuses = overview.statuses(students)
        return self._render(
            "class.html",
            students=students,
            link=link,
            links=links,
            extra=extra,
            strays=strays,
            seed=seed,
            graded=len(shares),
            mean=fmean(shares or [0]),
            median=median(shares or [0]),
            full_marks=shares.count(1),
            distribution=overview.distribution(students),
            statuses=statuses,
            exercises=list(dict.fromkeys(exercise for exercise, _ in statuses)),
            mistakes=overview.common_mistakes(students),
        )

    def feedback_page(
        self,
        student: GradedStudent,
        *,
        links: Mapping[str, str] | None = None,
        extra: Markup = _NOTHING,
    ) -> str:
        return self._render("feedback.html", student=student, links=links, extra=extra)

    def _render(self, template: str, **values: object) -> str:
        page = _environment().get_template(template)
        text = page.render(course=self._course, card=self._card, **values)
        return text.encode(errors="replace").decode()  # students' code can print lone surrogates

    def _card(self, block_id: str) -> LessonCard | None:
        return self._cards.get(block_id)

    @cached_property
    def _cards(self) -> dict[str, LessonCard]:
        return lesson_cards(self._course)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        points=points, counted=count, percent=_percent, coded=_coded, typeset=_typeset
    )
    environment.globals["status_words"] = STATUS_WORDS
    return environment


def _percent(share: float) -> str:
    """Rounded, but never up to 100% or down to 0%."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def _coded(text: str) -> Markup:
    """Text, with what stands between backticks set as code."""
    parts = text.split("`") if text.count("`") % 2 == 0 else [text]
    return Markup().join(
        Markup("<code>{}</code>").format(part) if position % 2 else part
        for position, part in enumerate(parts)
    )


def _typeset(question: str) -> Markup:
    """A lesson's own text, with its formulas drawn."""
    from cards.render.mathml import mathml

    parts = re.split(r"\$+([^$]+)\$+", question)
    return Markup().join(
        Markup(mathml(part, display=False)) if position % 2 else _coded(part)
        for position, part in enumerate(parts)
    )
