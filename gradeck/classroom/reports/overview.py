"""What a class got right and wrong, in figures."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from gradeck.classroom.model import GradedStudent
from grader.results import Status, Verdict

BANDS = 10


@dataclass(frozen=True)
class CommonMistake:
    task: Verdict
    """One student's case of it."""
    students: list[GradedStudent]


def distribution(students: Sequence[GradedStudent]) -> list[int]:
    """How many scored in each tenth of the range. Full marks count in the last."""
    bands = Counter(
        min(int(round(student.share * BANDS, 6)), BANDS - 1)
        for student in students
        if student.result
    )
    return [bands[band] for band in range(BANDS)]


def statuses(students: Sequence[GradedStudent]) -> dict[tuple[str, str], Counter[Status]]:
    """The verdicts on each function, by exercise and name."""
    counts: dict[tuple[str, str], Counter[Status]] = defaultdict(Counter)
    for student in students:
        for task in student.result.tasks if student.result else ():
            counts[task.exercise, task.name][task.status] += 1
    return dict(counts)


def common_mistakes(students: Sequence[GradedStudent]) -> list[CommonMistake]:
    """Commonest first. A function that fails only through its helper is not counted again."""
    found: dict[tuple[str, str, str], CommonMistake] = {}
    for student in students:
        tasks = student.result.tasks if student.result else ()
        diagnosed = {task.name for task in tasks if task.mistake}
        for task in tasks:
            if task.mistake and task.helper not in diagnosed:
                key = (task.exercise, task.name, task.mistake)
                found.setdefault(key, CommonMistake(task, [])).students.append(student)
    return sorted(found.values(), key=lambda mistake: -len(mistake.students))
