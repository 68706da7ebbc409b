"""Credits a function whose helper has the right numbers, but hands them over wrongly.

Such a helper makes right code raise, which leaves nothing to replay. So it is called again with
the order or shape of its result put right, and with copies of the arguments that it would spoil.
"""

from collections.abc import Iterable, Iterator
from itertools import permutations

from grader.authoring import Task
from grader.course.keys.base import Key
from grader.course.syllabus import PUBLIC
from grader.marking.attempts import Attempt, Trial, attempt
from grader.marking.marks import UNCHANGED, changed_arguments
from grader.marking.subjects import Student
from grader.sandbox.worker.mending import Mending

_MAX_PARTS_REORDERED = 4


def passed_once_mended(
    key: Key, task: Task, attempts: list[Attempt], student: Student, helpers: Iterable[str]
) -> set[str]:
    """The failed checks that `task` passes when its helpers are mended, as far as they can be."""
    found = {name: _cure(key, key.syllabus.task(name), student) for name in helpers}
    mendings = {name: mending for name, mending in found.items() if mending}
    if not mendings:
        return set()
    student.begin(mendings=mendings)
    again = attempt(key.syllabus, [a.trial for a in attempts], student)
    return _failed(task, attempts) - _failed(task, again)


def _failed(task: Task, attempts: list[Attempt]) -> set[str]:
    failed = {attempt.trial.check.name for attempt in attempts if not attempt.passed}
    return failed | {UNCHANGED} if changed_arguments(task, attempts) else failed


def _cure(key: Key, helper: Task, student: Student) -> Mending | None:
    """The mending with which the helper passes everything."""

    def passes(trial: Trial) -> bool:
        (result,) = attempt(key.syllabus, [trial], student)
        return result.passed

    for mending in _mendings(helper):
        student.begin(mendings={helper.name: mending})
        if all(map(passes, key.trials(helper, PUBLIC))):
            return mending
    return None


def _mendings(helper: Task) -> Iterator[Mending]:
    yield Mending("none")
    each, parts = bool(helper.each), range(len(helper.each or helper.returns))
    if each:
        yield Mending("reverse")
    if len(parts) <= _MAX_PARTS_REORDERED:
        yield from (Mending(order, each=each) for order in list(permutations(parts))[1:])
    for part in parts or [None]:
        yield Mending("transpose", part, each)
        yield Mending("flatten", part, each)
