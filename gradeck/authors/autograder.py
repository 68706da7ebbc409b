"""What `run_autograder` runs inside Gradescope's container."""

import json
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gradeck import terminal
from gradeck.student.report import details_text
from grader.course.folder import Course, load_course
from grader.engine import Grader
from grader.errors import GraderError, MachineError, SubmissionError
from grader.results import Result, Verdict
from grader.submission.files import read_work

_MEMORY_FILES = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)
_DEFAULT_CONTAINER_MB = 768
# For the judge and the launcher, each of which also loads the course's libraries.
_RESERVED_MB, _RESERVED_FOR_LIBRARIES_MB = 256, 384
_LEAST_MB = 128


def main(root: Path) -> int:
    """Writes no results unless the fault is the student's: Gradescope then shows a failed run."""
    source, results = root / "source", root / "results"
    results.mkdir(exist_ok=True)
    (results / "results.json").unlink(missing_ok=True)
    for private in (source, results, root / "submission_metadata.json"):
        if private.exists():
            private.chmod(0o700)  # where there is no Landlock, this is what keeps workers out
    try:
        report = _graded(root)
    except MachineError as error:
        terminal.error(
            f"Not graded: {error} To add a library here, name it in requirements.txt beside "
            "exercises/, run `gradeck course gradescope` again, and regrade."
        )
        return 2
    except SubmissionError as error:
        report = {"score": 0, "output": terminal.unstyled(str(error)), "output_format": "text"}
    except GraderError as error:
        terminal.error(str(error))
        return 2
    (results / "results.json").write_text(json.dumps(report, indent=1))
    return 0


def _graded(root: Path) -> dict[str, Any]:
    source = root / "source"
    as_written = load_course(source / "course")
    course = _fitted_to_container(as_written)
    seed, exercises = int((source / "seed.txt").read_text()), (source / "exercises.txt").read_text()
    submission = read_work(root / "submission")
    with Grader(course, "other-user", [source]) as grader:
        result = shown = grader.grade(submission, seed, exercises.split()).without_edits()
        if grader.key.syllabus.has_hidden_checks(exercises.split()):
            shown = grader.check(submission, exercises.split()).without_edits()
    summary = _summary(shown)
    if shown is result:
        tests = [_marked(task, course, "visible") for task in result.tasks]
    else:  # Gradescope shows no total while a test is hidden
        tests = [_test(task, course) for task in shown.tasks]
        tests += [_marked(task, course, "after_published") for task in result.tasks]
        summary += "\nThat is on the public checks. Marks appear when grades are published."
    if course.limits != as_written.limits and any(map(_ran_out_of_memory, shown.tasks)):
        summary += (
            f"\nThis container leaves your code {course.limits.memory_mb:g} MB of memory, not the "
            f"course's {as_written.limits.memory_mb:g} MB. Your instructor can give it more in "
            "the assignment's settings."
        )
    return {
        "score": result.score,
        "output": summary,
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


def _fitted_to_container(course: Course) -> Course:
    """Our limit costs one task. The container's would end the whole run."""
    reserved = _RESERVED_MB + _RESERVED_FOR_LIBRARIES_MB * bool(course.settings.get("libraries"))
    memory_mb = min(course.limits.memory_mb, max(_container_mb() - reserved, _LEAST_MB))
    return replace(course, limits=replace(course.limits, memory_mb=memory_mb))


def _container_mb() -> int:
    for file in _MEMORY_FILES:
        with suppress(OSError, ValueError):
            if (limit := int(file.read_text())) < 2**50:  # a huge number, or "max", means unset
                return limit >> 20
    return _DEFAULT_CONTAINER_MB


def _ran_out_of_memory(task: Verdict) -> bool:
    return "memory" in task.message.lower()


def _summary(result: Result) -> str:
    passed = sum(task.status == "passed" for task in result.tasks)
    lines = [f"{passed} of {terminal.count(len(result.tasks), 'task')} right.", *result.skipped]
    return terminal.unstyled("\n".join(lines))


def _test(task: Verdict, course: Course) -> dict[str, Any]:
    return {
        "name": f"{task.exercise}: {task.name}",
        "status": "passed" if task.status == "passed" else "failed",
        "output": details_text(task, course),
        "output_format": "text",
        "visibility": "visible",
    }


def _marked(task: Verdict, course: Course, visibility: str) -> dict[str, Any]:
    points = {"score": task.score, "max_score": task.max_score}
    return {**_test(task, course), **points, "visibility": visibility}


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
