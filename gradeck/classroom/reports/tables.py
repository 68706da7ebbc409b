"""The marks of a class as `grades.csv` and `results.json`."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence

from gradeck.classroom.model import GradedStudent, points
from gradeck.classroom.platforms.sheets import excel_csv
from grader.results import Result


def grades_csv(students: Sequence[GradedStudent]) -> bytes:
    """A student who was not graded has no score, rather than a score of 0."""
    scores = [student.exercise_scores for student in students]
    exercises = list(dict.fromkeys(name for own in scores for name in own))
    rows = [["student", "id", "score", "max_score", "percent", "late", *exercises, "note"]]
    for student, own in zip(students, scores, strict=True):
        result = student.result
        totals = [student.score, result.max_score, 100 * student.share] if result else []
        rows.append(
            [
                student.name,
                student.id,
                *([points(total) for total in totals] or ["", "", ""]),
                "yes" if student.late else "",
                *(points(own[name]) if name in own else "" for name in exercises),
                " ".join(student.remarks) if result else f"Not graded: {student.problem}",
            ]
        )
    return excel_csv(rows)


def results_json(
    students: Sequence[GradedStudent],
    about: Mapping[str, object],
    link: Callable[[GradedStudent], str],
) -> Iterator[str]:
    """The file in pieces, with one student on each line."""
    max_score = next((student.result.max_score for student in students if student.result), 0)
    yield json.dumps({**about, "students": []}).removesuffix("]}")
    for position, student in enumerate(students):
        record = {
            "student": student.name,
            "id": student.id or None,
            "score": student.score,
            "max_score": max_score,
            "late": student.late,
            "problem": student.problem or None,
            "notes": student.notes,
            "feedback": link(student),
            **vars(student.result or Result(())),
        }
        yield (",\n" if position else "\n") + json.dumps(record, default=vars)
    yield "\n]}\n"
