"""500 students hand in to a real server on loopback, and each waits for feedback as `submit` does.

The run fails if any work is lost, changed, counted twice or marked wrongly.
"""

import csv
import io
import random
import statistics
import subprocess
import time
import urllib.request
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import GRADECK, print_table, scratch, seconds
from gradeck import samples
from gradeck.courses import find_course
from gradeck.student.handin.client import Client
from gradeck.student.handin.packing import Packed, pack
from gradeck.student.handin.protocol import TOKEN
from grader.results import Result
from grader.submission.files import Submission

STUDENTS = 500
PATIENCE_SECONDS = 3600


@dataclass(frozen=True)
class Served:
    address: str
    instructor: str
    tokens: list[str]

    def fetch(self, path: str) -> bytes:
        headers = {"Authorization": f"Bearer {self.instructor}"}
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
def serving(folder: Path, exercises: tuple[str, ...]) -> Iterator[Served]:
    (folder / "students.csv").write_text("id\n" + "".join(f"s{n}\n" for n in range(STUDENTS)))
    command = [*GRADECK, "serve", "--roster", "students.csv", "--port", "0"]
    command += [f"--exercise={name}" for name in exercises]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            shown = ""
            while not (line := next(server.stdout)).startswith("Serving at"):
                shown += line
            tokens = TOKEN.findall((folder / "tokens.csv").read_text("utf-8"))
            yield Served(line.split()[2].rstrip("/"), TOKEN.findall(shown)[0], tokens)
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
    with scratch() as folder, serving(folder, exercises) as served:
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


def main() -> None:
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
