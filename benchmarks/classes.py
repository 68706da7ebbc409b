"""Grading a class: beside other graders, at larger sizes, and with faulty submissions."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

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

# A third of the class makes a mistake, in the function that stands beside it.
KINDS = (((NO_SLOPE,), "delta_rule_gradient"), ((UPHILL,), "delta_rule_step"), *[((), None)] * 4)
FAILING_TESTS = {None: 0, "delta_rule_step": 1, "delta_rule_gradient": 2}
Row = tuple[object, ...]


def class_work(size: int) -> dict[str, str]:
    return {
        str(n): IMPORTS + own_version(n, "delta_rule", *KINDS[n % len(KINDS)][0])
        for n in range(size)
    }


def wrong_function(student: str) -> str | None:
    return KINDS[int(student) % len(KINDS)][1]


def time_gradeck(folder: Path, size: int, runs: int = 1) -> harness.Timing:
    """From a Canvas download to the reports, in a new output folder each time."""
    entries: dict[str, str | bytes] = {}
    for student, code in class_work(size).items():
        entries.update(handed_in(int(student), {"delta_rule.py": code}, platform=0))
    (folder / "class.zip").write_bytes(zipped(entries))
    clear = partial(shutil.rmtree, folder / "out", ignore_errors=True)
    timing = harness.measure(_grade("delta_rule"), runs=runs, before=clear, cwd=folder)
    report = json.loads((folder / "out" / "results.json").read_bytes())
    assert (report["isolation"], len(report["students"])) == ("required", size)
    for student in report["students"]:
        lost = [task for task in student["tasks"] if task["status"] != "passed"]
        assert len(student["tasks"]) == len(peers.FUNCTIONS), student
        assert ([task["name"] for task in lost] or [None]) == [wrong_function(student["id"])]
        assert all(task["mistake"] for task in lost), student
    return timing


def time_peer(run: peers.Run, folder: Path, work: peers.Work) -> float:
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}  # as gradeck's workers have it
    execute = partial(subprocess.run, cwd=folder, env=environment, capture_output=True)
    started = time.perf_counter()
    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(execute, run.commands))
    seconds = time.perf_counter() - started
    for student in work:
        due = len(peers.FUNCTIONS) - FAILING_TESTS[wrong_function(student)]
        assert run.passed(student) == due, f"{folder.name} misjudged student {student}"
    return seconds


def beside_peers(folder: Path) -> Iterator[Row]:
    own = time_gradeck(folder, SIZE, runs=3).seconds
    yield "gradeck, isolated", SIZE, harness.seconds(own), ""
    for name, prepare, size, extras in (
        ("pytest", peers.with_pytest, SIZE, ()),
        ("nbgrader", partial(peers.with_nbgrader, cores=cores()), SAMPLE, ()),
        ("otter-grader", peers.with_otter, SAMPLE, ("ipykernel",)),
    ):
        programs, work = harness.peer(f"class-{name}", name, "numpy", *extras), class_work(size)
        run = prepare(programs, folder / name, work)
        seconds = time_peer(run, folder / name, work) * SIZE / size
        yield name, size, harness.seconds(seconds), harness.ratio(seconds, own)


def all_right(folder: Path) -> Iterator[Row]:
    course = find_course(None)
    whole = {f"{name}.py": course.reference(name).read_text("utf-8") for name in course.exercises}

    def one_exercise(student: int) -> dict[str, str]:
        return {"delta_rule.py": IMPORTS + own_version(student, "delta_rule")}

    def whole_course(student: int) -> dict[str, str]:
        return {name: f"# {student}\n{code}" for name, code in whole.items()}

    clear = partial(shutil.rmtree, folder / "out", ignore_errors=True)
    for title, work, exercises in (
        ("One exercise", one_exercise, ["delta_rule"]),
        ("The whole course", whole_course, []),
    ):
        entries = [handed_in(student, work(student), platform=0) for student in range(SIZE)]
        (folder / "class.zip").write_bytes(zipped({k: v for e in entries for k, v in e.items()}))
        timing = harness.measure(
            _grade(*exercises), runs=3 if exercises else 1, before=clear, cwd=folder
        )
        students = json.loads((folder / "out" / "results.json").read_bytes())["students"]
        assert [s["score"] == s["max_score"] for s in students] == [True] * SIZE
        yield title, harness.seconds(timing.seconds), f"{1000 * timing.seconds / SIZE:.0f} ms"


def at_larger_sizes(folder: Path) -> Iterator[Row]:
    for size in LARGER_SIZES:
        first = time_gradeck(folder, size)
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
        header = (f"Grader, on {cores()} cores", "Timed on", f"Class of {SIZE}", "gradeck's lead")
        harness.print_table(header, beside_peers(folder))
        harness.print_table((f"A class of {SIZE}, all right", "Time", "Each"), all_right(folder))
        sizes = ("Submissions", "Time", "Each", "Largest process", "Rerun with no change")
        harness.print_table(sizes, at_larger_sizes(folder))
        faults = ("Submissions", "Faulty", "Kinds of fault", "Wrong marks", "Time")
        harness.print_table(faults, with_faults(folder))


if __name__ == "__main__":
    main()
