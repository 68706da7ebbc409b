"""Other graders. Each sets itself up in a folder, and gives the commands that are to be timed."""

import csv
import json
import os
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from gradeck.samples import notebook

FUNCTIONS = ("mse", "delta_rule_gradient", "delta_rule_step")
CHECKS = Path(__file__).with_name("peer_checks.py").read_text("utf-8")

Command = list[str | Path]
Work = Mapping[str, str]
"""Each student's code."""


@dataclass(frozen=True)
class Run:
    commands: list[Command]
    """Independent of one another, and run in the folder."""
    passed: Callable[[str], int]
    """Afterwards, how many of a student's functions passed."""


def with_pytest(programs: Path, folder: Path, work: Work) -> Run:
    tests = "".join(f"\ndef test_{f}():\n    check_{f}(delta_rule.{f})\n" for f in FUNCTIONS)
    _write(folder / "test_all.py", f"import delta_rule\n{CHECKS}{tests}")
    for student, code in work.items():
        _write(folder / student / "delta_rule.py", code)
    pytest: Command = [programs / "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
    return Run(
        [[*pytest, "-o", f"pythonpath={s}", f"--junitxml={s}.xml", "test_all.py"] for s in work],
        lambda student: (folder / f"{student}.xml").read_text("utf-8").count('" /><'),
    )


def with_nbgrader(programs: Path, folder: Path, work: Work, cores: int) -> Run:
    """It grades one student after another, so each core gets a course of its own."""
    path = f"PATH={programs}{os.pathsep}{os.defpath}"  # it runs other programs of its own by name
    nbgrader: Command = ["env", path, "nbgrader"]
    courses = {student: folder / f"course{n % cores}" for n, student in enumerate(work)}
    for course in set(courses.values()):
        _write(course / "source" / "hw" / "hw.ipynb", _with_test_cells("pass"))
        subprocess.run(
            [*nbgrader, "generate_assignment", "hw"], cwd=course, check=True, capture_output=True
        )
    for student, code in work.items():
        _write(courses[student] / "submitted" / student / "hw" / "hw.ipynb", _with_test_cells(code))

    def passed(student: str) -> int:
        sheet = courses[student] / "grades.csv"
        if not sheet.exists():
            subprocess.run([*nbgrader, "export"], cwd=sheet.parent, check=True, capture_output=True)
        rows = csv.DictReader(sheet.read_text("utf-8").splitlines())
        return next(int(float(row["score"])) for row in rows if row["student_id"] == student)

    roots = [f"--CourseDirectory.root={course}" for course in set(courses.values())]
    return Run([[*nbgrader, "autograde", "hw", root] for root in roots], passed)


def with_otter(programs: Path, folder: Path, work: Work) -> Run:
    """`otter run` is its way of grading without Docker."""
    otter = programs / "otter"
    for name in FUNCTIONS:
        _write(
            folder / "tests" / f"{name}.py",
            f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n{CHECKS}"
            f"\n@test_case(points=1)\ndef test({name}):\n    check_{name}({name})\n",
        )
    subprocess.run([otter, "generate"], cwd=folder, check=True, capture_output=True)
    for student, code in work.items():
        _write(folder / student / "hw.ipynb", notebook(code))

    def passed(student: str) -> int:
        tests = json.loads((folder / student / "results.json").read_bytes())["tests"]
        return int(sum(test.get("score", 0) for test in tests))

    return Run([[otter, "run", "-o", student, f"{student}/hw.ipynb"] for student in work], passed)


def _with_test_cells(code: str) -> str:
    whole = json.loads(notebook(code, CHECKS, *(f"check_{name}({name})" for name in FUNCTIONS)))
    whole["metadata"]["kernelspec"] = {"name": "python3", "display_name": "", "language": "python"}
    for position, cell in enumerate(whole["cells"]):
        role = {"solution": position == 0, "locked": position > 0, "grade": position > 1}
        worth = {"points": 1} if role["grade"] else {}
        about = {"grade_id": f"cell{position}", "schema_version": 3, "task": False}
        cell["metadata"] = {"nbgrader": {**role, **worth, **about}}
    return json.dumps(whole)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
