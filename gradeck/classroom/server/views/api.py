"""What `gradeck submit` calls. It gives out nothing from the secret cases."""

from dataclasses import asdict
from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from gradeck.classroom.server.context import (
    arrival,
    assignment,
    classroom,
    standing_of,
    student,
    visible_attempt,
)
from gradeck.classroom.server.uploads import take
from gradeck.classroom.standing import FAILED, Standing
from gradeck.classroom.storage.attempts import Attempt
from gradeck.student.handin.protocol import Account, Receipt
from gradeck.times import shown
from grader.results import Result

routes = Blueprint("api", __name__, url_prefix="/api")


@routes.get("/account")
def account() -> ResponseReturnValue:
    standing, course, own = standing_of(student().number), classroom().course, assignment()
    found = Account(
        student=standing.student.name,
        course=course.id,
        title=f"{course.title}, {own.title}" if own.name else course.title,
        exercises=list(own.exercises),
        attempts_left=standing.attempts_left(arrival()),
        deadline=shown(standing.deadline, standing.policy.timezone) if standing.deadline else None,
        late=standing.lateness(arrival()),
        assignment=own.name,
        refusal=standing.refusal(arrival()),
        answer_files=own.answer_files,
        tasks=[name for _, name, _ in own.tasks],
    )
    return asdict(found)


@routes.get("/attempts")
def attempts() -> ResponseReturnValue:
    standing = standing_of(student().number)
    return {"attempts": [_receipt(attempt, standing) for attempt in standing.attempts]}


@routes.post("/attempts")
def upload() -> ResponseReturnValue:
    attempt, is_new = take([("upload.zip", request.get_data())])
    return _receipt(attempt, standing_of(attempt.person), not is_new), 201 if is_new else 200


@routes.get("/attempts/<receipt>")
def feedback(receipt: str) -> ResponseReturnValue:
    attempt, standing = visible_attempt(receipt)
    outcome = standing.store.outcome(standing.assignment.edition, attempt.work, "public")
    return {
        **_receipt(attempt, standing),
        "result": outcome.without_edits().to_json() if isinstance(outcome, Result) else None,
        "problem": FAILED if isinstance(outcome, str) else None,
    }


def _receipt(attempt: Attempt, standing: Standing, repeated: bool = False) -> dict[str, Any]:
    receipt = Receipt(
        receipt=attempt.receipt,
        student=standing.student.name,
        attempt=attempt.number,
        attempts_left=standing.attempts_left(arrival()),
        received=shown(attempt.received, standing.policy.timezone) if attempt.received else "",
        late=standing.lateness(attempt.received),
        digest=attempt.digest,
        files=attempt.files,
        repeated=repeated,
    )
    return asdict(receipt)
