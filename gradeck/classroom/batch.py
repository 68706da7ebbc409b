"""`gradeck grade` from start to end: a download is read, judged and reported on."""

import hashlib
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from gradeck import __version__
from gradeck.classroom.conditions import conditions
from gradeck.classroom.judges import Job, JudgePool, Setup, cores
from gradeck.classroom.model import GradedStudent
from gradeck.classroom.platforms.download import open_download
from gradeck.classroom.platforms.gradebook import Filled, Gradebook
from gradeck.classroom.platforms.students import Student
from gradeck.classroom.reports.folder import refuse_foreign_folder, write_reports
from gradeck.classroom.store import Store, open_store
from gradeck.errors import UserError
from grader.course.folder import Course
from grader.errors import SubmissionError
from grader.results import Result
from grader.submission.files import Submission

if TYPE_CHECKING:
    from gradeck.classroom.cluster import Cluster
    from gradeck.classroom.reports.pages import Pages


@dataclass(frozen=True)
class Assignment:
    setup: Setup
    exercises: tuple[str, ...]
    deadline: datetime | None = None
    """On the clock of the platform's file names."""
    is_default: bool = False
    """Whether the instructor named neither the course nor the exercises."""


@dataclass(frozen=True)
class GradedClass:
    students: list[GradedStudent]
    strays: list[str]
    """Entries of the download that are nobody's work."""
    reused: int
    """How many results came from an earlier run."""
    gradebook: Filled | None
    set_aside: list[str]
    """What became of reports that had been edited."""


def grade_class(
    submissions: Path,
    output: Path,
    assignment: Assignment,
    *,
    seed: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    gradebook: Gradebook | None = None,
) -> GradedClass:
    setup, course = assignment.setup, assignment.setup.course
    if output.resolve() == submissions.resolve():
        raise UserError("Give -o a folder of its own, not that of the submissions.")
    refuse_foreign_folder(output)
    known_ids = set(gradebook.ids.values()) if gradebook else set()
    with open_download(submissions, course.exercises, [output, course.root], known_ids) as download:
        students, strays = download.students, download.strays
        if not students:
            reasons = "".join(f"\n  {stray}" for stray in strays[:10])
            raise UserError(
                f"{submissions} holds no submissions. It needs one folder, zip, script or "
                f"notebook for each student.{reasons}"
            )
        size = min(jobs or cores(), len(students))
        with _pool(setup, size, cluster) as pool, open_store(output) as store:
            seed = store.seed(seed)
            with ThreadPoolExecutor(1) as meanwhile:
                pages = meanwhile.submit(_prepared_pages, course)
                graded, reused = _grade(students, assignment, seed, pool, store)
            _refuse_other_course(graded, assignment, bool(gradebook))
            graded = gradebook.with_lateness(graded) if gradebook else graded
            filled = gradebook.fill(graded) if gradebook else None
            about = {
                "gradeck": __version__,
                "course": course.id,
                "exercises": assignment.exercises,
                "seed": seed,
                "isolation": setup.isolation,
            }
            sheet = filled.content if filled else None
            aside = write_reports(output, graded, strays, about, store, pages.result(), sheet)
    return GradedClass(graded, strays, reused, filled, aside)


def _grade(
    students: Sequence[Student],
    assignment: Assignment,
    seed: int,
    pool: "JudgePool | Cluster",
    store: Store,
) -> tuple[list[GradedStudent], int]:
    """Everyone's outcome, and how many were stored. Few submissions are in memory at a time."""
    prefix = conditions(assignment.setup, assignment.exercises, seed)
    graded: list[GradedStudent] = []
    running: dict[Future[Result], tuple[int, Submission, str]] = {}
    judged_now, reused = set(), 0

    def wait_until(still_running: int) -> None:
        while len(running) > still_running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                position, submission, key = running.pop(future)
                try:
                    store.keep(key, future.result())
                    graded[position] = _with_result(graded[position], submission, future.result())
                except SubmissionError as error:  # not stored, so the next run tries again
                    graded[position] = replace(graded[position], problem=str(error))

    with _progress(len(students)) as show:
        for student in students:
            outcome, submission = _read(student, assignment)
            if submission:
                key = hashlib.sha256((prefix + submission.fingerprint()).encode()).hexdigest()
                if result := store.result(key):
                    outcome = _with_result(outcome, submission, result)
                    reused += bool(outcome.result) and key not in judged_now
                else:
                    judged_now.add(key)
                    future = pool.submit(Job(submission, seed, assignment.exercises))
                    running[future] = len(graded), submission, key
            graded.append(outcome)
            wait_until(2 * pool.size)
            show(len(graded) - len(running))
        wait_until(0)
    return graded, reused


def _read(student: Student, assignment: Assignment) -> tuple[GradedStudent, Submission | None]:
    """All that is known without a judge, and the submission if there is one."""
    work, deadline = student.read(assignment.setup.course.exercises), assignment.deadline
    outcome = GradedStudent(
        student.name,
        student.id,
        problem=work.problem,
        late=work.late or bool(deadline and work.time and work.time > deadline),
        notes=work.notes,
        platform=student.platform,
    )
    return outcome, work.submission


def _with_result(student: GradedStudent, submission: Submission, result: Result) -> GradedStudent:
    """A damaged upload is for the instructor to look at, and does not go into the sheet as a 0."""
    reasons = " ".join(result.skipped)
    nothing_found = not result.score and not any(task.file for task in result.tasks)
    if nothing_found and all(path in reasons for path in submission.code):
        return replace(student, problem=reasons)
    return replace(student, result=result)


def _refuse_other_course(
    students: Sequence[GradedStudent], assignment: Assignment, for_gradebook: bool
) -> None:
    """Stops before a class gets zeros for tasks that it was never set."""
    results = [student.result for student in students if student.result]
    tasks = [task for result in results for task in result.tasks]
    names = {(task.exercise, task.name) for task in tasks}
    found = {(task.exercise, task.name) for task in tasks if task.file or task.status != "todo"}
    if for_gradebook and assignment.is_default:
        # Another course may share a few names, such as sigmoid, with the default one.
        is_other = len(found) < len(names) / 2
    else:
        # One or two students may simply have written nothing.
        is_other = bool(names) and not found and (for_gradebook or len(results) > 2)
    if is_other:
        course = assignment.setup.course
        raise UserError(
            f"The submissions define {len(found) or 'none'} of the {len(names)} tasks to be graded "
            f"in the course {course.title!r} ({course.id}), so no marks were written. Name your "
            "course with --course, and the assignment's exercises with -e."
        )


def _prepared_pages(course: Course) -> "Pages":
    """Loading the templates and lessons takes a while, so it is done while the judges work."""
    from gradeck.classroom.reports.pages import Pages

    pages = Pages(course)
    pages.prepare()
    return pages


def _pool(
    setup: Setup, size: int, cluster: str | None
) -> AbstractContextManager["JudgePool | Cluster"]:
    if cluster is None:
        return JudgePool(setup, size)
    from gradeck.classroom.cluster import open_cluster

    return open_cluster(cluster, setup)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], None]]:
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    with progress.Progress(
        "Grading", *columns, console=Console(stderr=True), transient=True, refresh_per_second=5
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.update(task, completed=done)
