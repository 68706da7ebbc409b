"""From the files of a request to an attempt."""

from collections.abc import Sequence
from dataclasses import replace

from flask import abort

from gradeck.classroom.platforms.students import read_uploads
from gradeck.classroom.server.context import arrival, assignment, classroom, rates, student, term
from gradeck.classroom.storage.attempts import Attempt, Origin
from gradeck.errors import UserError
from gradeck.student.handin.packing import Packed, pack
from gradeck.student.handin.protocol import MAX_UPLOAD_BYTES
from grader.errors import SubmissionError

MAX_UNPACKED_BYTES = 2 * MAX_UPLOAD_BYTES


def take(files: Sequence[tuple[str, bytes]]) -> tuple[Attempt, bool]:
    """A refusal costs no attempt."""
    person = student()
    rates().uploads.count(person.number)
    if sum(len(content) for _, content in files) > MAX_UPLOAD_BYTES:
        abort(413)
    try:
        work, origin = _read(files)
    except SubmissionError as error:
        abort(400, str(error))
    try:
        attempt, is_new = term().receive(assignment().name, person, work, origin, arrival())
    except UserError as error:
        abort(403, str(error))
    if is_new:
        classroom().grade(attempt)
    return attempt, is_new


def _read(files: Sequence[tuple[str, bytes]]) -> tuple[Packed, Origin]:
    named = {name.replace("\\", "/").rpartition("/")[2]: content for name, content in files}
    if len(named) < len(files):
        raise SubmissionError("Two of the files have the same name.")
    if not named:
        raise SubmissionError("There is no .py file or notebook to hand in.")
    work = read_uploads(named, classroom().course.exercises, assignment().wants)
    if not work.submission:
        raise SubmissionError(work.problem)
    if sum(map(len, work.submission.code.values())) > MAX_UNPACKED_BYTES:
        abort(413)
    packed = pack(work.submission, work.answers, lambda: [t[1] for t in assignment().tasks])
    return replace(packed, notes=(*work.notes, *packed.notes)), Origin(originals=work.originals)
