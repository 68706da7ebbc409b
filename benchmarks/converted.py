"""The marks of a converted master, beside those that nbgrader and otter-grader give."""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks import harness
from grader.course.folder import load_course
from grader.engine import Grader
from grader.submission.files import Submission
from tests.authors.convert import masters

WORK = masters.STUDENTS | masters.CHEATS
NBGRADER_MARKS = """
SELECT student_id, SUM(auto_score) FROM grade
JOIN submitted_notebook ON submitted_notebook.id = grade.notebook_id
JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
GROUP BY student_id"""


def write(folder: Path, notebook: str) -> Path:
    folder.mkdir(parents=True)
    (folder / "points.csv").write_text(masters.DATA)
    (folder / "hw.ipynb").write_text(notebook)
    return folder / "hw.ipynb"


def hand_in(folder: Path, starter: Path) -> dict[str, Path]:
    return {
        name: write(folder / name / "hw", masters.filled_in(starter.read_text(), changes))
        for name, changes in WORK.items()
    }


def gradeck_marks(master: Path, work: dict[str, Path], course: Path) -> Iterator[float]:
    harness.run([sys.executable, "-m", "gradeck", "course", "new", course, "--from", master])
    with Grader(load_course(course), "if-available") as grader:
        for path in work.values():
            yield grader.grade(Submission({path.name: path.read_bytes()}), seed=1).score


def with_nbgrader(folder: Path, tools: Path, env: dict[str, str]) -> list[list[float]]:
    master = write(folder / "source" / "hw", masters.nbgrader_master())
    harness.run([tools / "nbgrader", "generate_assignment", "hw"], cwd=folder, env=env)
    work = hand_in(folder / "submitted", folder / "release" / "hw" / "hw.ipynb")
    harness.run([tools / "nbgrader", "autograde", "hw"], cwd=folder, env=env)
    with closing(sqlite3.connect(folder / "gradebook.db")) as database:
        marks = dict(database.execute(NBGRADER_MARKS).fetchall())
    return [[marks[name] for name in work], list(gradeck_marks(master, work, folder / "course"))]


def with_otter(folder: Path, tools: Path, env: dict[str, str]) -> list[list[float]]:
    master = write(folder / "source", masters.otter_master())
    assign = [tools / "otter", "assign", "--no-run-tests", "--no-pdfs", master, folder / "dist"]
    harness.run(assign, cwd=master.parent, env=env)
    work = hand_in(folder / "submitted", folder / "dist" / "student" / "hw.ipynb")
    (autograder,), marks = (folder / "dist" / "autograder").glob("*.zip"), []
    for path in work.values():
        harness.run([tools / "otter", "run", "-a", autograder, path], cwd=path.parent, env=env)
        results = json.loads((path.parent / "results.json").read_text())
        marks.append(sum(test.get("score", 0) for test in results["tests"]))
    return [marks, list(gradeck_marks(master, work, folder / "course"))]


def main() -> None:
    tools = harness.peer("graders", "nbgrader", "otter-grader", "ipykernel", "pandas")
    env = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    with harness.scratch() as folder:
        columns = with_nbgrader(folder / "n", tools, env) + with_otter(folder / "o", tools, env)
    rows = zip(WORK, *([f"{mark:g}" for mark in column] for column in columns), strict=True)
    harness.print_table(["Student", "nbgrader", "gradeck", "otter-grader", "gradeck"], rows)


if __name__ == "__main__":
    main()
