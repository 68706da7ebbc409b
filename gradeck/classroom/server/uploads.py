"""From the files of a request to an attempt."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from flask import abort

from gradeck.classroom.platforms.versions import Upload, newest_files, without_added_suffixes
from gradeck.classroom.server.context import arrival, classroom, rates, student
from gradeck.classroom.storage.attempts import Attempt
from gradeck.errors import UserError
from gradeck.student.handin.packing import Packed, pack
from gradeck.student.handin.protocol import MAX_UPLOAD_BYTES
from grader.errors import SubmissionError
from grader.submission.archives import Item, Unpacker, clean_name
from grader.submission.files import Submission, collect, is_code

MAX_UNPACKED_BYTES = 2 * MAX_UPLOAD_BYTES


def take(files: Sequence[tuple[str, bytes]]) -> tuple[Attempt, bool]:
    """A refusal costs no attempt."""
    person = student()
    rates().uploads.count(person.number)
    if sum(len(content) for _, content in files) > MAX_UPLOAD_BYTES:
        abort(413)
    try:
        work = _packed(_submission(files))
    except SubmissionError as error:
        abort(400, str(error))
    try:
        return classroom().receive(person, work, arrival())
    except UserError as error:
        abort(403, str(error))


def _packed(submission: Submission) -> Packed:
    """Documents are not stored, so a note on the attempt names them."""
    work = pack(submission)
    named = " ".join([*work.submission.unread, *work.notes])
    unread = [path for path in submission.unread if path not in named]
    notes = [f"{path} was not read: only scripts and notebooks are graded." for path in unread]
    return replace(work, notes=(*work.notes, *notes))


def _submission(files: Sequence[tuple[str, bytes]]) -> Submission:
    names = [clean_name(name).replace("\\", "/").rpartition("/")[2] for name, _ in files]
    if len(set(names)) < len(names):
        raise SubmissionError("Two of the files have the same name.")
    uploads = [
        Upload(Item(name, len(content), partial(bytes, content)))
        for name, (_, content) in zip(names, files, strict=True)
    ]
    # `neuron (1).py`, as a browser saved it, becomes `neuron.py` again.
    items = [upload.item for upload in newest_files(uploads, classroom().exercises, [])]
    items = without_added_suffixes(Unpacker().unpacked(items))
    if sum(item.size for item in items if is_code(item.path)) > MAX_UNPACKED_BYTES:
        abort(413)
    return collect(items)
