"""One student's `gradeck check`: beside pytest and check50, on the whole course, and on a save."""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import harness
from benchmarks.cohort import peers
from benchmarks.cohort.styles import IMPORTS, own_version
from benchmarks.harness import Timed
from gradeck.courses import find_course
from gradeck.samples import UPHILL

RUNS = 11
RIGHT = IMPORTS + own_version(0, "delta_rule")
WRONG = IMPORTS + own_version(0, "delta_rule", UPHILL)
Row = tuple[object, ...]


def with_gradeck(folder: Path, code: str) -> Timed:
    (folder / "delta_rule.py").write_text(code)
    command = [*harness.GRADECK, "check", "delta_rule.py"]
    says = "10 / 10" if code == RIGHT else "Fix first: delta_rule_step"
    return harness.checked(
        command, lambda output: says in output, cwd=folder, status=int(code == WRONG)
    )


def with_pytest(folder: Path, code: str) -> Timed:
    run = peers.with_pytest(harness.peer("class-pytest", "pytest", "numpy"), folder, {"s": code})
    due = len(peers.FUNCTIONS) - (code == WRONG)
    return harness.checked(
        run.commands[0], lambda _: run.passed("s") == due, cwd=folder, status=int(code == WRONG)
    )


def with_check50(folder: Path, code: str) -> Timed:
    checks = "".join(
        f"\n@check50.check()\ndef test_{name}():\n    '''{name}'''\n    try:\n"
        f"        check_{name}(check50.py.import_('delta_rule.py').{name})\n"
        "    except AssertionError as error:\n        raise check50.Failure(str(error))\n"
        for name in peers.FUNCTIONS
    )
    for path, text in {
        "checks/.cs50.yml": "check50: true\n",
        "checks/__init__.py": f"import check50, check50.py\n{peers.CHECKS}{checks}",
        "student/delta_rule.py": code,
    }.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    program = harness.peer("check50", "check50", "numpy") / "check50"
    command = [program, "--dev", folder / "checks", "--log-level", "error", "-o", "ansi"]
    due = len(peers.FUNCTIONS) - (code == WRONG)
    return harness.checked(
        command,
        lambda output: output.count(":)") == due,
        cwd=folder / "student",
        status=int(code == WRONG),
    )


def one_exercise(folder: Path) -> Iterator[Row]:
    for title, code in (("right", RIGHT), ("with a mistake", WRONG)):
        tools = (tool(folder, code) for tool in (with_gradeck, with_pytest, with_check50))
        own, *others = (timing.seconds for timing in harness.in_turns(RUNS, *tools))
        cells = [f"{harness.seconds(other)} ({harness.ratio(other, own)})" for other in others]
        yield title, harness.seconds(own), *cells


def solved_workspace(folder: Path) -> Path:
    course = find_course(None)
    harness.run([*harness.GRADECK, "init", folder / "work"])
    for name in course.exercises:
        shutil.copy(course.reference(name), folder / "work")
    return folder / "work"


def whole_course(workspace: Path) -> Iterator[Row]:
    def forget() -> None:
        shutil.rmtree(workspace.parent / "cache", ignore_errors=True)

    def edit() -> None:
        with (workspace / "delta_rule.py").open("a") as file:
            file.write("# edited\n")

    for title, before in (("All twelve exercises", forget), ("The same after one edit", edit)):
        command = [*harness.GRADECK, "check"]
        timing = harness.measure(command, runs=RUNS, before=before, cwd=workspace)
        assert "All right" in timing.output
        yield title, harness.seconds(timing.seconds)
    for title, code in (("right", RIGHT), ("with a mistake", WRONG)):
        yield (
            f"`--watch`, save to verdict, {title}",
            f"{1000 * from_a_save(workspace, code):.0f} ms",
        )


def from_a_save(workspace: Path, code: str) -> float:
    command, times = [*harness.GRADECK, "check", "--watch", "--json"], []
    with subprocess.Popen(
        command, cwd=workspace, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as watch:
        assert watch.stdout
        watch.stdout.readline()
        for number in range(RUNS):
            time.sleep(0.3)
            started = time.perf_counter()
            (workspace / "delta_rule.py").write_text(f"{code}\n# save {number}\n")
            result = json.loads(watch.stdout.readline())
            times.append(time.perf_counter() - started)
            assert (result["score"] == result["max_score"]) == (code == RIGHT)
        watch.terminate()
    return statistics.median(times)


def main() -> None:
    with harness.scratch() as folder:
        header = "One exercise", "gradeck", "pytest", "check50"
        harness.print_table(header, one_exercise(folder))
        harness.print_table(("The whole course", "Time"), whole_course(solved_workspace(folder)))


if __name__ == "__main__":
    main()
