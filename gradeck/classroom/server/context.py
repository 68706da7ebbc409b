"""What every view needs: the classroom, who is asking, and pages."""

import hashlib
from dataclasses import dataclass
from typing import Any

from flask import abort, current_app, g, render_template, request
from markupsafe import Markup

from gradeck.classroom.server.classroom import Classroom
from gradeck.classroom.server.listener import ARRIVAL
from gradeck.classroom.server.marks import Marks
from gradeck.classroom.server.rates import Rates
from gradeck.classroom.storage.attempts import Attempt
from gradeck.classroom.storage.people import Person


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
    if (person := signed_in()).is_instructor:
        abort(403, "Work is handed in with a student's token, not the instructor's.")
    return person


def visible_attempt(receipt: str) -> tuple[Attempt, Marks]:
    """The only way to an attempt. Another student's looks like one that does not exist."""
    person, attempt = signed_in(), classroom().attempts.find(receipt)
    owner = attempt and classroom().people.numbered(attempt.person)
    if not (attempt and owner and (person.is_instructor or owner.number == person.number)):
        abort(404, "You have no attempt with that receipt.")
    return attempt, classroom().marks(owner)


def render(template: str, **values: Any) -> Markup:
    shared = {
        "classroom": classroom(),
        "course": classroom().course,
        "visitor": visitor(),
        "now": arrival(),
    }
    return Markup(render_template(template, **shared, **values))
