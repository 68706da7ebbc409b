"""From a download to an output folder."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gradeck.classroom.batch import Assignment, Batch, Pool
from gradeck.classroom.judges import Judges, Setup, cores
from gradeck.classroom.model import GradedStudent
from gradeck.classroom.platforms.download import open_download
from gradeck.classroom.platforms.gradebook import Gradebook
from gradeck.classroom.reports.folder import refuse_foreign_files, write_reports
from gradeck.classroom.store import open_store
from gradeck.errors import UserError
from grader.course.folder import Course

if TYPE_CHECKING:
    from gradeck.classroom.reports.pages import Pages


@dataclass(frozen=True)
class GradedClass:
    students: list[GradedStudent]
    strays: list[str]
    reused: int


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
    course = assignment.setup.course
    if output.resolve() == submissions.resolve():
        raise UserError("Give -o a folder of its own, not that of the submissions.")
    refuse_foreign_files(output)
    with open_download(submissions, course.exercises, skip=[output, course.root]) as download:
        students = download.students
        if not students:
            reasons = "".join(f"\n  {stray}" for stray in download.strays[:10])
            raise UserError(
                f"{submissions} holds no submissions. It needs one folder, zip, script or "
                f"notebook for each student.{reasons}"
            )
        size = min(jobs or cores(), len(students))
        with _pool(assignment.setup, size, cluster) as pool, open_store(output) as store:
            seed = store.seed(seed)
            batch = Batch(assignment, seed, pool, store)
            with ThreadPoolExecutor(1) as meanwhile, _progress(len(students)) as advance:
                pages = meanwhile.submit(_prepared_pages, course)
                graded = batch.grade(students, advance)
            if gradebook:
                graded = gradebook.with_lateness(graded)
            write_reports(output, graded, download.strays, assignment, seed, store, pages.result())
    return GradedClass(graded, download.strays, batch.reused)


def _prepared_pages(course: Course) -> "Pages":
    from gradeck.classroom.reports.pages import Pages

    pages = Pages(course)
    pages.prepare()
    return pages


def _pool(setup: Setup, size: int, cluster: str | None) -> AbstractContextManager[Pool]:
    if cluster is None:
        return Judges(setup, size)
    from gradeck.classroom.cluster import open_cluster

    return open_cluster(cluster, setup)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], None]]:
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    with progress.Progress(
        "Grading", *columns, console=Console(stderr=True), transient=True, refresh_per_second=5
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda: bar.advance(task)
