"""What `check` has seen in a workspace: the mistakes made and the exercises solved.

It is written after every check, so this module imports nothing heavy.
"""

import json
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from cards.files import replacing
from gradeck import terminal
from gradeck.courses import STATE_FOLDER
from gradeck.errors import UserError
from grader.course.folder import Course
from grader.results import Example, Result, Verdict

JOURNAL = Path(STATE_FOLDER, "journal.json")
FORMAT = 2
"""Format 1 lacks the fields of a slip."""
_HISTORY = ("first_made_at", "made_at", "times", "fixed")


@dataclass(frozen=True)
class PastMistake:
    """A named mistake or a slip in one function, with the case that first showed it."""

    exercise: str
    function: str
    name: str
    message: str
    hint: str
    lesson_card: str | None
    inputs: str
    expected: str
    actual: str
    first_made_at: float
    made_at: float
    times: int = 1
    fixed: bool = False
    slip: str = ""
    """Its kind, if the wrong line was found."""
    code: str = ""
    """The student's own wrong lines."""
    marked_code: str = ""
    """The same, each underlined."""
    sentences: str = ""
    edit: str = ""
    """Kept only once the student has asked to see it."""


@dataclass
class Journal:
    """One course's part of the file."""

    mistakes: list[PastMistake] = field(default_factory=list)
    solved: dict[str, float] = field(default_factory=dict)
    """When each exercise first passed."""


def read(workspace: Path, course: Course) -> Journal:
    return _read_all(workspace / JOURNAL).get(course.id, Journal())


def record(workspace: Path, course: Course, result: Result) -> None:
    """Remembers a check. A journal that cannot be kept costs a warning, never the verdict."""
    try:
        journals = _read_all(workspace / JOURNAL)
        before = journals.get(course.id, Journal())
        after = _updated(before, result, time.time())
        if after != before:
            _write_all(workspace / JOURNAL, {**journals, course.id: after})
    except (UserError, OSError) as error:
        terminal.warn(f"This check is not remembered for studying. {error}")


def _updated(journal: Journal, result: Result, now: float) -> Journal:
    passed = {(task.exercise, task.name) for task in result.tasks if task.status == "passed"}
    mistakes = {
        (m.exercise, m.function, m.name): replace(m, fixed=True)
        if (m.exercise, m.function) in passed
        else m
        for m in journal.mistakes
    }
    for made in (_mistake(task, now) for task in result.tasks if makes_a_card(task)):
        key = (made.exercise, made.function, made.name)
        known = mistakes.setdefault(key, made)
        if known.slip not in ("", made.slip) and made.slip and not made.lesson_card:
            made = replace(made, name=f"{made.name} {made.slip}")  # one symptom, another cause
            key = (made.exercise, made.function, made.name)
            known = mistakes.setdefault(key, made)
        if made.slip and (not known.slip or (made.edit and made.code == known.code)):
            # The line must stay with the case and the words that it was found with.
            history = {name: getattr(known, name) for name in _HISTORY}
            known = mistakes[key] = replace(made, **history)
        if known.fixed:  # it counts again only when it is made after a fix
            mistakes[key] = replace(known, made_at=now, times=known.times + 1, fixed=False)
    # Those that still have a failing task, and those solved before, get no date now.
    excluded = {task.exercise for task in result.tasks if task.status != "passed"}
    excluded.update(journal.solved)
    solved = {task.exercise: now for task in result.tasks if task.exercise not in excluded}
    return Journal(list(mistakes.values()), {**journal.solved, **solved})


def makes_a_card(task: Verdict) -> bool:
    """Only a recognised cause does: a typo or half-written code has no lesson in it."""
    has_slip = any(slip.kind != "undefined-name" for slip in task.slips)
    is_named = bool(task.mistake and task.example and not task.helper)
    return task.status != "passed" and (has_slip or is_named)


def _mistake(task: Verdict, now: float) -> PastMistake:
    slips = task.slips
    kind, example = " ".join(slip.kind for slip in slips), task.example or Example("", "", "")
    marked = (f"{s.location.text}\n{s.location.carets}" for s in slips)
    return PastMistake(
        exercise=task.exercise,
        function=task.name,
        name=task.mistake or kind,
        message=task.message,
        hint=task.hint,
        lesson_card=task.card,
        inputs=example.inputs,
        expected=example.expected,
        actual=example.actual,
        first_made_at=now,
        made_at=now,
        slip=kind,
        code="\n".join(dict.fromkeys(slip.location.text for slip in slips)),
        marked_code="\n".join(marked),
        sentences=" ".join(dict.fromkeys(slip.sentence for slip in slips)),
        edit="\n".join(
            dict.fromkeys(slip.edit for slip in slips if slip.edit and not slip.is_alternative)
        ),
    )


def _read_all(path: Path) -> dict[str, Journal]:
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise UserError(f"{path} was written by a newer gradeck. Upgrade to use it.")
        return {
            course: Journal([PastMistake(**m) for m in part["mistakes"]], dict(part["solved"]))
            for course, part in stored["courses"].items()
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UserError(
            f"{path} is damaged. Restore it, or delete it to forget the mistakes that it lists."
        ) from None


def _write_all(path: Path, journals: dict[str, Journal]) -> None:
    courses = {course: asdict(journal) for course, journal in journals.items()}
    with replacing(path, durable=True) as file:
        file.write(json.dumps({"format": FORMAT, "courses": courses}, indent=1).encode())
