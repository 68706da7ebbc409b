"""Grading a class: beside other graders, at larger sizes, and with faulty submissions."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import harness
from benchmarks.cohort import faulty, peers
from benchmarks.cohort.downloads import handed_in, zipped
from benchmarks.cohort.styles import IMPORTS, own_version
from cards.cores import cores
from gradeck.courses import find_course
from gradeck.samples import NO_SLOPE, UPHILL

SIZE = 200
LARGER_SIZES = (500, 5000)
SAMPLE = 24
"""How many submissions the slow peers get. Their time is scaled to the whole class."""
ROUNDS = 5
PEERS = {
    "pytest": (peers.with_pytest, SIZE, ()),
    "nbgrader": (partial(peers.with_nbgrader, cores=cores()), SAMPLE, ()),
    "otter-grader": (peers.with_otter, SAMPLE, ("ipykernel",)),
}
"""How each is set up, how many submissions it gets, and what else it needs installed."""

Kinds = Sequence[tuple[tuple[tuple[str, str], ...], str | None]]
"""The students' mistakes in turn, each with the function that it makes wrong."""
ALL_RIGHT: Kinds = [((), None)]
A_THIRD_WRONG: Kinds = [
    ((NO_SLOPE,), "delta_rule_gradient"),
    ((UPHILL,), "delta_rule_step"),
    *[((), None)] * 4,
]
FAILING_TESTS = {None: 0, "delta_rule_step": 1, "delta_rule_gradient": 2}
Row = tuple[object, ...]


def class_work(size: int, kinds: Kinds) -> dict[str, str]:
    return {
        str(n): IMPORTS + own_version(n, "delta_rule", *kinds[n % len(kinds)][0])
        for n in range(size)
    }


def wrong_function(student: str, kinds: Kinds) -> str | None:
    return kinds[int(student) % len(kinds)][1]


def time_grading(
    folder: Path, work: Iterable[dict[str, str]], *exercises: str, runs: int = 1
) -> tuple[harness.Timing, list[Any]]:
    """From a Canvas download to the reports, in a new output folder. Also gives the students."""
    entries = [handed_in(student, files, platform=0) for student, files in enumerate(work)]
    (folder / "class.zip").write_bytes(zipped({k: v for e in entries for k, v in e.items()}))
    clear = partial(shutil.rmtree, folder / "out", ignore_errors=True)
    timing = harness.measure(_grade(*exercises), runs=runs, before=clear, cwd=folder)
    report = json.loads((folder / "out" / "results.json").read_bytes())
    assert (report["isolation"], len(report["students"])) == ("required", len(entries))
    return timing, report["students"]


def time_gradeck(folder: Path, size: int, kinds: Kinds, runs: int = 1) -> harness.Timing:
    work = ({"delta_rule.py": code} for code in class_work(size, kinds).values())
    timing, students = time_grading(folder, work, "delta_rule", runs=runs)
    for student in students:
        lost = [task for task in student["tasks"] if task["status"] != "passed"]
        assert len(student["tasks"]) == len(peers.FUNCTIONS), student
        assert ([task["name"] for task in lost] or [None]) == [wrong_function(student["id"], kinds)]
        assert all(task["mistake"] for task in lost), student
    return timing


def time_peer(name: str, folder: Path, kinds: Kinds) -> float:
    """Scaled to the whole class."""
    prepare, size, extras = PEERS[name]
    programs, work = harness.peer(f"class-{name}", name, "numpy", *extras), class_work(size, kinds)
    shutil.rmtree(folder := folder / name, ignore_errors=True)
    run = prepare(programs, folder, work)
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}  # as gradeck's workers have it
    execute = partial(subprocess.run, cwd=folder, env=environment, capture_output=True)
    started = time.perf_counter()
    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(execute, run.commands))
    seconds = time.perf_counter() - started
    for student in work:
        due = len(peers.FUNCTIONS) - FAILING_TESTS[wrong_function(student, kinds)]
        assert run.passed(student) == due, f"{name} misjudged student {student}"
    return seconds * SIZE / size


def beside_peers(folder: Path) -> Iterator[Row]:
    """The two sides take turns, as a machine's speed drifts."""
    for title, kinds, name, rounds in (
        ("All right", ALL_RIGHT, "pytest", ROUNDS),
        ("A third wrong", A_THIRD_WRONG, "pytest", ROUNDS),
        ("A third wrong", A_THIRD_WRONG, "nbgrader", 1),
        ("A third wrong", A_THIRD_WRONG, "otter-grader", 1),
    ):
        times = [
            (time_gradeck(folder, SIZE, kinds, runs=3).seconds, time_peer(name, folder, kinds))
            for _ in range(rounds)
        ]
        own, other = map(median, zip(*times, strict=True))
        each = ", ".join(harness.ratio(theirs, ours) for ours, theirs in times)
        yield (
            title,
            harness.seconds(own),
            name,
            harness.seconds(other),
            harness.ratio(other, own),
            each,
        )


def whole_course(folder: Path) -> Iterator[Row]:
    course = find_course(None)
    whole = {f"{name}.py": course.reference(name).read_text("utf-8") for name in course.exercises}
    work = ({name: f"# {n}\n{code}" for name, code in whole.items()} for n in range(SIZE))
    timing, students = time_grading(folder, work)
    assert all(student["score"] == student["max_score"] for student in students)
    yield SIZE, harness.seconds(timing.seconds), f"{1000 * timing.seconds / SIZE:.0f} ms"


def at_larger_sizes(folder: Path) -> Iterator[Row]:
    for size in LARGER_SIZES:
        first = time_gradeck(folder, size, A_THIRD_WRONG)
        again = harness.run(_grade("delta_rule"), cwd=folder)
        assert f"{size:,} unchanged" in again.output
        yield (
            f"{size:,}",
            harness.seconds(first.seconds),
            f"{1000 * first.seconds / size:.1f} ms",
            f"{first.megabytes:.0f} MB",
            harness.seconds(again.seconds),
        )


def with_faults(folder: Path) -> Iterator[Row]:
    members = faulty.enrol(1000, every=10)
    faulty.write_download(folder / "class.zip", members)
    shutil.rmtree(folder / "out", ignore_errors=True)
    timing = harness.run(_grade(*faulty.EXERCISES), cwd=folder)
    if errors := faulty.audit(folder / "out", members):
        sys.exit("\n".join(f"{m.id}, {m.fault.name}: {error}" for m, error in errors.items()))
    kinds = Counter(member.fault for member in members if member.fault is not faulty.SOUND)
    yield (
        f"{len(members):,}",
        kinds.total(),
        len(kinds),
        len(errors),
        harness.seconds(timing.seconds),
    )


def _grade(*exercises: str) -> list[str]:
    return [*harness.GRADECK, "grade", "class.zip", "-o", "out", *(f"-e{e}" for e in exercises)]


def main() -> None:
    with harness.scratch() as folder:
        title = f"A class of {SIZE}, on {cores()} cores"
        header = (title, "gradeck", "Peer", "Its time", "Speed", "In each round")
        harness.print_table(header, beside_peers(folder))
        harness.print_table(("The whole course, all right", "Time", "Each"), whole_course(folder))
        sizes = ("Submissions", "Time", "Each", "Largest process", "Rerun with no change")
        harness.print_table(sizes, at_larger_sizes(folder))
        faults = ("Submissions", "Faulty", "Kinds of fault", "Wrong marks", "Time")
        harness.print_table(faults, with_faults(folder))


if __name__ == "__main__":
    main()
