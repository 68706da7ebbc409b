"""500 students hand in to a real server on loopback, and each waits for feedback as `submit` does.

The run fails if any work is lost, changed, counted twice or marked wrongly. Another table times
the pages of a term of twelve assignments, and receipts at its end.
"""

import csv
import io
import json
import random
import shutil
import statistics
import subprocess
import time
import urllib.request
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.harness import GRADECK, print_table, scratch, seconds
from gradeck import samples
from gradeck.classroom.storage.attempts import Origin
from gradeck.classroom.storage.entries import Entry
from gradeck.classroom.storage.opening import open_database
from gradeck.classroom.storage.people import INSTRUCTOR
from gradeck.classroom.term import Term
from gradeck.courses import find_course
from gradeck.student.handin.client import Client
from gradeck.student.handin.packing import Packed, pack
from gradeck.student.handin.protocol import TOKEN
from grader.course.folder import Course
from grader.engine import Grader
from grader.results import Result
from grader.submission.files import Submission

STUDENTS = 500
PATIENCE_SECONDS = 3600


@dataclass(frozen=True)
class Served:
    address: str
    token: str
    """That of whoever fetches: the instructor, unless it is replaced."""
    tokens: list[str]

    def fetch(self, path: str) -> bytes:
        headers = {"Authorization": f"Bearer {self.token}"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(self.address + path, None, headers)) as reply:
            return bytes(reply.read())


@dataclass(frozen=True)
class Wait:
    receipt: float
    feedback: float
    score: float


def own_work(student: int, exercises: tuple[str, ...]) -> Packed:
    """No two students' files are alike, and every third has a mistake."""
    course, files = find_course(None), {}
    for name in exercises:
        code = course.reference(name).read_text("utf-8")
        if name == "backprop" and student % 3 == 0:
            code = "import numpy as np\n" + samples.WORK[name].replace(*samples.AVERAGED_BIAS)
        files[f"{name}.py"] = f"{code}\n# Student {student}\n".encode()
    return pack(Submission(files))


@contextmanager
def serving(folder: Path, *options: str) -> Iterator[Served]:
    (folder / "students.csv").write_text("id\n" + "".join(f"s{n}\n" for n in range(STUDENTS)))
    command = [*GRADECK, "serve", "--roster", "students.csv", "--port", "0", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            shown = ""
            while not (line := next(server.stdout)).startswith("Serving at"):
                shown += line
            tokens = TOKEN.findall((folder / "tokens.csv").read_text("utf-8"))
            yield Served(line.split()[2].rstrip("/"), "".join(TOKEN.findall(shown)), tokens)
        finally:
            server.terminate()


def hand_in(client: Client, work: Packed, at: float) -> Wait:
    """Timed from when the student meant to send, so that a late start hides nothing."""
    time.sleep(max(at - time.perf_counter(), 0))
    client.account()
    receipt = client.upload(work.archive)
    acknowledged = time.perf_counter()
    result = client.feedback(receipt.receipt, PATIENCE_SECONDS)
    assert isinstance(result, Result) and receipt.attempt == 1, (receipt, result)
    return Wait(acknowledged - at, time.perf_counter() - at, result.score)


def marks(served: Served) -> dict[str, dict[str, str]]:
    while b"waiting to be graded" in (sheet := served.fetch("/class/grades.csv")):
        time.sleep(2)
    return {row["id"]: row for row in csv.DictReader(io.StringIO(sheet.decode("utf-8-sig")))}


def audit(served: Served, works: list[Packed], waits: list[Wait]) -> None:
    rows, kept = marks(served), zipfile.ZipFile(io.BytesIO(served.fetch("/class/attempts.zip")))
    assert len(rows) == sum(name.endswith("/") for name in kept.namelist()) == STUDENTS
    for number, (work, wait) in enumerate(zip(works, waits, strict=True)):
        row = rows[f"s{number}"]
        assert float(row["score"]) == wait.score, row
        assert (row["score"] == row["max_score"]) == bool(number % 3), row
        for path, content in work.submission.files.items():
            assert kept.read(f"s{number} (s{number}) attempt 1/{path}") == content


def measure(label: str, exercises: tuple[str, ...], window: float) -> list[str]:
    works, rng = [own_work(number, exercises) for number in range(STUDENTS)], random.Random(0)
    options = [f"--exercise={name}" for name in exercises]
    with scratch() as folder, serving(folder, *options) as served:
        clients = [Client(served.address, token) for token in served.tokens]
        start = time.perf_counter() + 2
        times = [start + rng.uniform(0, window) for _ in clients]
        with ThreadPoolExecutor(STUDENTS) as students:
            waits = list(students.map(hand_in, clients, works, times))
        marks(served)
        graded = time.perf_counter()
        served.fetch("/class")
        page = time.perf_counter() - graded
        audit(served, works, waits)
    receipts = [wait.receipt for wait in waits]
    return [
        f"{label}, within {window:g} s",
        f"{1000 * statistics.median(receipts):.0f} ms",
        f"{1000 * max(receipts):.0f} ms",
        f"{sum(receipt <= 1 for receipt in receipts)} of {STUDENTS}",
        seconds(statistics.median(wait.feedback for wait in waits)),
        seconds(graded - start),
        seconds(page),
    ]


def write_term(folder: Path) -> Course:
    """The built-in course, with an assignment and a written question for each exercise."""
    builtin = find_course(None)
    for part in ("exercises", "solutions"):
        shutil.copytree(builtin.root / part, folder / part)
    with (folder / "exercises" / "course.toml").open("a") as settings:
        for name in builtin.exercises:
            settings.write(f'[assignments.{name}]\nexercises = ["{name}"]\n')
            settings.write(f'[questions.{name}.why]\npoints = 2\nmarker = "# Student"\n')
    return find_course(folder)


def fill_term(data: Path, course: Course) -> None:
    """Two attempts by everyone at everything, and a mark by hand for all but the last week.

    Grading 12,000 attempts would take an hour, so each gets the real result of its like.
    """
    with open_database(data, alone=True) as database, Grader(course) as grader:
        term = Term(database, data)
        for name, assignment in term.assignments.items():
            starter = pack(Submission({f"{name}.py": course.starter(name).read_bytes()}))
            works = [starter, own_work(1, (name,))]
            results = [grader.grade(work.submission, 1, [name]) for work in works]
            with database.transaction():
                for student in term.students():
                    for work, result in zip(works, results, strict=True):
                        attempt, _ = term.receive(name, student, work, Origin(), int(time.time()))
                        term.record(assignment.edition, attempt, "public", result)
                        term.record(assignment.edition, attempt, "secret", result)
                    if name != course.exercises[-1]:
                        entry = Entry(name, "why", INSTRUCTOR, 0, 1.5, "Good.", attempt.work)
                        term.enter(name, student, entry, 0)


def measure_term() -> Iterator[list[str]]:
    def row(label: str, times: list[float]) -> list[str]:
        return [label, *(f"{1000 * figure(times):.0f} ms" for figure in (statistics.median, max))]

    def timed(action: Callable[..., object], *arguments: object) -> float:
        start = time.perf_counter()
        action(*arguments)
        return time.perf_counter() - start

    with scratch() as folder:
        course = write_term(folder / "course")
        with serving(folder, "--course", "course") as served:
            instructor = served.token
        fill_term(folder / "class-data", course)
        with serving(folder) as served:
            staff, student = (replace(served, token=t) for t in (instructor, served.tokens[0]))
            own = json.loads(student.fetch("/api/attempts?assignment=backprop"))["attempts"][-1]
            pages = [
                ("The term", staff, "/class"),
                ("term.csv", staff, "/class/term.csv"),
                ("An assignment", staff, "/class?assignment={0}"),
                ("grades.csv", staff, "/class/grades.csv?assignment={0}"),
                ("A student", staff, "/class/students/7?assignment={0}"),
                ("The next answer", staff, "/class/mark?assignment={0}&exercise={0}&item=why"),
                ("A student's own assignments", student, "/"),
                ("Feedback", student, f"/attempts/{own['receipt']}"),
            ]
            for label, who, path in pages:
                yield row(label, [timed(who.fetch, path.format(name)) for name in course.exercises])
            uploads = [
                (Client(served.address, token, "backprop"), own_work(number, samples.EXERCISES))
                for number, token in enumerate(served.tokens[:100])
            ]
            yield row("A receipt", [timed(one.upload, work.archive) for one, work in uploads])


def main() -> None:
    print_table([f"{STUDENTS} students, 12 assignments", "Median", "Slowest"], measure_term())
    header = [f"{STUDENTS} students hand in", "Receipt, median", "Slowest", "Within 1 s"]
    header += ["Feedback, median", "All marked after", "Class page"]
    cases = [
        ("Four exercises", samples.EXERCISES, 60),
        ("Four exercises", samples.EXERCISES, 10),
        ("The whole course", find_course(None).exercises, 60),
    ]
    print_table(header, (measure(*case) for case in cases))


if __name__ == "__main__":
    main()
