"""What `run_autograder` runs inside Gradescope's container."""

import json
import sys
from pathlib import Path
from typing import Any

from gradeck import terminal
from gradeck.student.report import details_text
from grader.course.folder import Course, load_course
from grader.engine import Grader
from grader.errors import GraderError, SubmissionError
from grader.results import Result, TaskResult
from grader.submission.files import read_work


def main(root: Path) -> int:
    """An error of ours or the author's writes no results, so Gradescope gives no mark for it."""
    source, results = root / "source", root / "results"
    results.mkdir(exist_ok=True)
    for private in (source, results, root / "submission_metadata.json"):
        if private.exists():
            private.chmod(0o700)  # where there is no Landlock, this is what keeps workers out
    try:
        report = _graded(root)
    except SubmissionError as error:
        report = {"score": 0, "output": terminal.unstyled(str(error)), "output_format": "text"}
    except GraderError as error:
        terminal.error(str(error))
        return 2
    (results / "results.json").write_text(json.dumps(report, indent=1))
    return 0


def _graded(root: Path) -> dict[str, Any]:
    source = root / "source"
    course = load_course(source / "course")
    seed, exercises = int((source / "seed.txt").read_text()), (source / "exercises.txt").read_text()
    submission = read_work(root / "submission")
    with Grader(course, "other-user", [source]) as grader:
        result = grader.grade(submission, seed, exercises.split())
    return {
        "score": result.score,
        "output": _summary(result),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": [_test(task, course) for task in result.tasks],
    }


def _summary(result: Result) -> str:
    passed = sum(task.status == "passed" for task in result.tasks)
    lines = [f"{passed} of {terminal.count(len(result.tasks), 'function')} right.", *result.skipped]
    return terminal.unstyled("\n".join(lines))


def _test(task: TaskResult, course: Course) -> dict[str, Any]:
    return {
        "name": f"{task.exercise}: {task.name}",
        "score": task.score,
        "max_score": task.max_score,
        "status": "passed" if task.status == "passed" else "failed",
        "output": details_text(task, course),
        "output_format": "text",
        "visibility": "visible",
    }


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
