"""The marks of a class as `grades.csv`, `term.csv` and `results.json`."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence

from gradeck.classroom.model import GradedStudent, points
from gradeck.classroom.platforms.names import words
from gradeck.classroom.platforms.sheets import excel_csv
from grader.results import Result

EXCUSED = "EX"


def by_name(student: GradedStudent) -> tuple[list[str], str, str]:
    return words(student.name), student.name, student.id


def grades_csv(students: Sequence[GradedStudent]) -> bytes:
    """A student who was not graded has no score, rather than a score of 0."""
    students = sorted(students, key=by_name)
    scores = [student.exercise_scores for student in students]
    exercises = list(dict.fromkeys(name for own in scores for name in own))
    totals = ["score", "max_score", "percent"]
    rows = [["student", "id", *totals, "late", "penalty", *exercises, "note"]]
    for student, own in zip(students, scores, strict=True):
        scale = map(points, (student.max_score, 100 * student.share))
        cost = student.before_penalty - student.score
        rows.append(
            [
                student.name,
                student.id,
                _score(student),
                *(scale if student.has_score else ("", "")),
                "yes" if student.late else "",
                points(cost) if student.has_score and student.penalty else "",
                *(points(own[name]) if name in own else "" for name in exercises),
                " ".join(filter(None, [_gap(student), *student.remarks])),
            ]
        )
    return excel_csv(rows)


def term_total(
    maxima: Mapping[str, float], row: Mapping[str, GradedStudent]
) -> tuple[float, float]:
    """One person's points, and the maximum of the assignments that they are not excused from."""
    due = [name for name in maxima if not (name in row and row[name].excused)]
    total = sum(row[name].score for name in due if name in row)
    return round(total, 2), round(sum(maxima[name] for name in due), 2)


def term_csv(maxima: Mapping[str, float], rows: Sequence[Mapping[str, GradedStudent]]) -> bytes:
    """`maxima` has each assignment in order, and a row has one person's outcomes by assignment."""
    table = [["student", "id", *maxima, "total", "max_total", "percent", "note"]]
    people = [(list(row.values())[-1], row) for row in rows if row]
    for person, row in sorted(people, key=lambda pair: by_name(pair[0])):
        total, maximum = term_total(maxima, row)
        gaps = {name: _gap(row[name]) if name in row else "Nothing handed in." for name in maxima}
        table.append(
            [
                person.name,
                person.id,
                *(_score(row[name]) if name in row else "" for name in maxima),
                points(total),
                points(maximum),
                points(100 * total / maximum) if maximum else "",
                " ".join(f"{name}: {gap}" for name, gap in gaps.items() if gap),
            ]
        )
    return excel_csv(table)


def results_json(
    students: Sequence[GradedStudent],
    about: Mapping[str, object],
    link: Callable[[GradedStudent], str | None],
) -> Iterator[str]:
    """The file in pieces, with one student on each line."""
    max_score = max((student.max_score for student in students), default=0)
    yield json.dumps({**about, "students": []}).removesuffix("]}")
    for position, student in enumerate(students):
        record = {
            "student": student.name,
            "id": student.id or None,
            "score": student.score,
            "max_score": max_score,
            "late": student.late,
            "penalty": round(student.before_penalty - student.score, 2),
            "missing": student.missing,
            "excused": student.excused,
            "by_hand": [{"name": name, **vars(one)} for (_, name), one in student.by_hand.items()],
            "problem": student.problem or None,
            "notes": student.notes,
            "feedback": link(student),
            **vars(student.result or Result(())),
        }
        yield (",\n" if position else "\n") + json.dumps(record, default=vars)
    yield "\n]}\n"


def _score(student: GradedStudent) -> str:
    return EXCUSED if student.excused else points(student.score) if student.has_score else ""


def _gap(student: GradedStudent) -> str:
    """Why the score is absent or not final."""
    if student.excused:
        return "Excused."
    if not student.has_score:
        return "Nothing handed in." if student.missing else f"Not graded: {student.problem}"
    names = ", ".join(mark.name for mark in student.unmarked)
    return names and f"Not marked yet: {names}."
