"""What `gradeck submit` calls. It gives out nothing from the secret cases."""

from dataclasses import asdict
from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from gradeck.classroom.server.context import arrival, classroom, student, visible_attempt
from gradeck.classroom.server.marks import FAILED
from gradeck.classroom.server.uploads import take
from gradeck.classroom.standing import Standing
from gradeck.classroom.storage.attempts import Attempt
from gradeck.student.handin.protocol import Account, Receipt
from gradeck.times import shown
from grader.results import Result

routes = Blueprint("api", __name__, url_prefix="/api")


@routes.get("/account")
def account() -> ResponseReturnValue:
    standing = classroom().standing(student())
    found = Account(
        student=standing.student.name,
        course=classroom().course.id,
        title=classroom().course.title,
        exercises=list(classroom().exercises),
        attempts_left=standing.attempts_left,
        deadline=shown(standing.deadline, standing.policy.timezone) if standing.deadline else None,
        late=standing.lateness(arrival()),
    )
    return asdict(found)


@routes.get("/attempts")
def attempts() -> ResponseReturnValue:
    standing = classroom().standing(student())
    return {"attempts": [_receipt(attempt, standing) for attempt in standing.attempts]}


@routes.post("/attempts")
def upload() -> ResponseReturnValue:
    attempt, is_new = take([("upload.zip", request.get_data())])
    return _receipt(attempt, classroom().standing(student()), not is_new), 201 if is_new else 200


@routes.get("/attempts/<receipt>")
def feedback(receipt: str) -> ResponseReturnValue:
    attempt, marks = visible_attempt(receipt)
    outcome = marks.store.outcome(attempt, "public")
    return {
        **_receipt(attempt, marks.standing),
        "result": outcome.to_json() if isinstance(outcome, Result) else None,
        "problem": FAILED if isinstance(outcome, str) else None,
    }


def _receipt(attempt: Attempt, standing: Standing, repeated: bool = False) -> dict[str, Any]:
    receipt = Receipt(
        receipt=attempt.receipt,
        student=standing.student.name,
        attempt=attempt.number,
        attempts_left=standing.attempts_left,
        received=shown(attempt.received, standing.policy.timezone),
        late=standing.lateness(attempt.received),
        digest=attempt.digest,
        files=attempt.files,
        repeated=repeated,
    )
    return asdict(receipt)
