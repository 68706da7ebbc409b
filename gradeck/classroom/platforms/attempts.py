"""Blackboard and Brightspace keep every attempt of a student, each under its date."""

from collections import defaultdict
from datetime import datetime
from pathlib import PurePosixPath

from gradeck.classroom.platforms.labels import Label
from gradeck.classroom.platforms.versions import functions, is_other_work, without_added_suffix
from grader.errors import SubmissionError
from grader.submission.archives import Item, collected, is_work
from grader.submission.files import Submission, is_code

Labelled = tuple[Label, list[Item]]
"""An entry of the download, and its items by their paths within the student's work."""


def newest_first(entries: list[Labelled], notes: list[str]) -> list[list[Labelled]]:
    """The entries of each attempt that holds code or, if none does, of each attempt."""
    attempts = defaultdict(list)
    for label, items in entries:
        attempts[label.attempt].append((label, items))
    with_work = {
        label.attempt
        for label, items in entries
        if any(is_work(without_added_suffix(item.path)) for item in items)
    }
    stamps = sorted(with_work or attempts)
    times = {label.attempt: label.time for label, _ in entries}
    if len(stamps) > 1 and not all(times[stamp] for stamp in stamps):
        raise SubmissionError(
            f"The dates {' and '.join(map(repr, stamps))} cannot be read, so the newest attempt "
            "is unknown. Remove the older ones."
        )
    notes += [f"The attempt of {stamp} holds no code." for stamp in attempts if stamp not in stamps]
    stamps.sort(key=lambda stamp: times[stamp] or datetime.min, reverse=True)
    return [attempts[stamp] for stamp in stamps]


def with_earlier(later: Submission, earlier: Submission, stamp: str) -> Submission:
    """Students send a forgotten or corrected file by itself, and expect the others to count.

    Those go in a folder named by their date, where the later files take precedence.
    """
    names = {PurePosixPath(path).name for path in later.files}
    defined = functions(b"\n".join(later.code.values()))
    kept = {
        f"{stamp}/{path}": content
        for path, content in earlier.files.items()
        if PurePosixPath(path).name not in names
        and (not is_code(path) or is_other_work(content, defined))
    }
    return collected({**later.files, **kept})
