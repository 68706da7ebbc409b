"""What every view needs: the classroom, who is asking, and pages."""

import hashlib
from dataclasses import dataclass
from typing import Any

from flask import abort, current_app, g, render_template, request, url_for
from markupsafe import Markup

from gradeck.classroom.server.classroom import Classroom
from gradeck.classroom.server.listener import ARRIVAL
from gradeck.classroom.server.rates import Rates
from gradeck.classroom.standing import Standing
from gradeck.classroom.storage.assignments import Pinned
from gradeck.classroom.storage.attempts import Attempt
from gradeck.classroom.storage.people import Person
from gradeck.classroom.term import Term


@dataclass(frozen=True)
class Visitor:
    person: Person | None
    session: str
    """The browser's cookie, which exists before signing in so that that form is guarded too."""

    @property
    def form_key(self) -> str:
        return hashlib.sha256(f"form {self.session}".encode(errors="replace")).hexdigest()


def classroom() -> Classroom:
    found: Classroom = current_app.extensions["classroom"]
    return found


def term() -> Term:
    return classroom().term


def rates() -> Rates:
    found: Rates = current_app.extensions["rates"]
    return found


def visitor() -> Visitor:
    found: Visitor = g.get("visitor") or Visitor(None, "")
    return found


def arrival() -> int:
    """When the request's last byte came in."""
    return int(request.headers[ARRIVAL])


def signed_in() -> Person:
    return visitor().person or abort(401, "Sign in with your token.")


def student() -> Person:
    if (person := signed_in()).is_staff:
        abort(403, "Work is handed in with a student's token, not the instructor's.")
    return person


def staff() -> Person:
    if not (person := signed_in()).is_staff:
        abort(403, "This page is the instructor's.")
    return person


def instructor() -> Person:
    if not (person := staff()).is_instructor:
        abort(403, "An assistant can mark. Only the instructor can do this.")
    return person


def assignment() -> Pinned:
    """The one that the address names. Without a name, the only one that has opened."""
    if "assignment" not in g:
        every, name = term().assignments, request.args.get("assignment")
        opened = [one.name for one in every.values() if (one.policy.opens or 0) <= arrival()]
        if name is None and len(possible := opened or list(every)) == 1:
            (name,) = possible
        if name not in every:
            names = f"This class has {', '.join(filter(None, every)) or 'none, so name none'}."
            if name is None:
                abort(400, f"Say which assignment, as with -a. {names}")
            abort(404, f"There is no assignment {name!r}. {names}")
        g.assignment = every[name]
    found: Pinned = g.assignment
    return found


def standing_of(number: int) -> Standing:
    person = term().people.numbered(number)
    if not person or person.is_staff:
        abort(404, "There is no such student.")
    return term().standing(assignment(), person)


def visible_attempt(receipt: str) -> tuple[Attempt, Standing]:
    """The only way to an attempt. Another student's looks like one that does not exist."""
    person, attempt = signed_in(), term().attempts.find(receipt)
    if not (attempt and (person.is_staff or attempt.person == person.number)):
        abort(404, "You have no attempt with that receipt.")
    g.assignment = term().assignments[attempt.assignment]
    return attempt, standing_of(attempt.person)


def link(endpoint: str, **values: Any) -> str:
    """An address in the same assignment as this request's."""
    if len(term().assignments) > 1:
        values.setdefault("assignment", assignment().name)
    return url_for(endpoint, **values)


def render(template: str, **values: Any) -> Markup:
    shared = {
        "classroom": classroom(),
        "course": classroom().course,
        "assignment": g.get("assignment"),
        "visitor": visitor(),
        "now": arrival(),
    }
    return Markup(render_template(template, **shared, **values))


def waiting(is_waiting: bool, seconds: int = 5) -> dict[str, str]:
    """The headers of a page, which loads again by itself while it shows that something waits."""
    return {"Refresh": str(seconds)} if is_waiting else {}
