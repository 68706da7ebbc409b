"""How often the wrong line is found, in courses that list no known mistakes.

    python -m benchmarks.lines

Each block of `slips.txt` is one task: right code, then after `--` a case and perhaps a scenario,
then slips as `old => new`. The course's own wrong answers are those of its tests. A model wrote
them all. Every other task is held out: the rules and their costs were tuned without a look at the
results on those. Two sets are named in their headings instead, and include slips that no small
edit undoes. The `hard` one was used for tuning. The author of the `blind` one never saw the rules,
and only its totals may be read while they are tuned.
"""

import re
import shutil
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import harness
from grader.course.folder import load_course
from grader.engine import Grader
from grader.results import Verdict
from grader.submission.files import Submission
from tests.course import students

HALVES = ("used for tuning", "held out")
SETS = {"hard": "harder, used for tuning", "blind": "written blind"}
OUTCOMES = ("repaired", "singled out", "raised", "one of two", "other", "none")
IMPORT = "import numpy as np\n"
CHECKS = """\
import numpy as np
from gradeck import Check, Task

def case(rng):
    n = int(rng.integers(2, 7))
    r = lambda *shape: rng.normal(size=shape).round(2)
    ints = lambda size: rng.integers(0, 20, size).tolist()
    return {case}

{scenario}
TASKS = [Task("{name}", 1, [Check("random inputs", case, repeat=10, scenario=scenario)])]
"""


@dataclass(frozen=True)
class Attempt:
    exercise: str
    task: str
    work: Submission
    wrong_line: str | None
    """The text of the one line in which it differs from a right answer."""
    group: str


def changed_line(right: str, wrong: str) -> str | None:
    ours, theirs = right.strip().splitlines(), wrong.strip().splitlines()
    changed = [b.strip() for a, b in zip(ours, theirs, strict=False) if a != b]
    return changed[0] if len(changed) == 1 and len(ours) == len(theirs) else None


def other_course(root: Path) -> list[Attempt]:
    blocks = re.split(r"(?m)^## (.+)\n", Path(__file__).with_name("slips.txt").read_text())[1:]
    (root / "solutions" / "checks").mkdir(parents=True)
    (root / "exercises").mkdir()
    attempts, exercises = [], [f"task{number}" for number in range(len(blocks) // 2)]
    for number, (heading, block) in enumerate(zip(blocks[::2], blocks[1::2], strict=True)):
        name, _, label = heading.partition(" ")
        exercise, code = exercises[number], IMPORT + block.partition("\n-- ")[0] + "\n"
        case, scenario, *_ = *re.findall(r"(?m)^-- (.*)", block), "scenario = None"
        checks = CHECKS.format(name=name, case=case, scenario=scenario)
        (root / "exercises" / f"{exercise}.py").write_text("")
        (root / "solutions" / f"{exercise}.py").write_text(code)
        (root / "solutions" / "checks" / f"{exercise}.py").write_text(checks)
        for old, new in re.findall(r"(?m)^(.*) => ?(.*)$", block):
            wrong = code.replace(old, new, 1)
            line = changed_line(code, wrong)
            assert line, f"{name}: {old}"
            work = Submission({f"{exercise}.py": wrong.encode()})
            attempts.append(
                Attempt(exercise, name, work, line, SETS.get(label, HALVES[number % 2]))
            )
    settings = f'id = "slips"\ntitle = "Slips"\nexercises = {exercises}\n[limits]\ncpu_seconds = 5'
    (root / "exercises" / "course.toml").write_text(settings)
    return attempts


def built_in_course(root: Path) -> list[Attempt]:
    for folder in ("exercises", "solutions"):
        skipped = shutil.ignore_patterns("mistakes")
        shutil.copytree(students.COURSE.root / folder, root / folder, ignore=skipped)
    tasks = list(dict.fromkeys(answer.task for answer in students.RIGHT))
    attempts = []
    for answer in students.WRONG:
        right = (other.code for other in students.RIGHT if other.task == answer.task)
        line = next(filter(None, (changed_line(code, answer.code) for code in right)), None)
        work, group = students.workspace(answer), HALVES[tasks.index(answer.task) % 2]
        attempts.append(Attempt(answer.exercise, answer.task, work, line, group))
    return attempts


def checked(root: Path, attempts: Iterable[Attempt]) -> Iterator[tuple[Attempt, Verdict, float]]:
    """Those that fail, each with the seconds that the search took."""
    with Grader(load_course(root), "if-available") as grader:
        for attempt in attempts:
            grader.check(attempt.work, [attempt.exercise], effort=0)
            started = time.perf_counter()
            result = grader.check(attempt.work, [attempt.exercise])
            seconds = time.perf_counter() - started
            verdict = next(task for task in result.tasks if task.name == attempt.task)
            if verdict.status != "passed":
                yield attempt, verdict, seconds


def outcome(attempt: Attempt, verdict: Verdict) -> str:
    """A line that only raised is not called the cause, so another such line counts as none."""
    if verdict.slips:
        lines = {slip.location.text for slip in verdict.slips}
        if verdict.slips[-1].is_alternative and attempt.wrong_line in lines:
            return "one of two"
        return "repaired" if lines == {attempt.wrong_line} else "other"
    is_right = verdict.location and verdict.location.text == attempt.wrong_line
    if verdict.location and "likeliest" in verdict.message:
        return "singled out" if is_right else "other"
    return "raised" if is_right else "none"


def rows(title: str, root: Path, attempts: list[Attempt]) -> Iterator[tuple[object, ...]]:
    groups = defaultdict(list)
    for attempt, verdict, seconds in checked(root, (a for a in attempts if a.wrong_line)):
        groups[attempt.group].append((outcome(attempt, verdict), seconds))
    for group, found in sorted(groups.items()):
        outcomes, times = zip(*found, strict=True)
        yield (
            f"{title}, {group}",
            len(found),
            f"{sum(map(outcomes.count, OUTCOMES[:3])) / len(found):.0%}",
            *(f"{outcomes.count(word) / len(found):.0%}" for word in OUTCOMES),
            f"{1000 * statistics.median(times):.0f} ms",
            f"{1000 * statistics.quantiles(times, n=10)[-1]:.0f} ms",
        )


def main() -> None:
    with harness.scratch() as folder:
        harness.print_table(
            ("One-line slips", "Number", "At their line", *OUTCOMES, "Median", "90%"),
            [
                *rows("The built-in course", folder / "a", built_in_course(folder / "a")),
                *rows("Other tasks", folder / "b", other_course(folder / "b")),
            ],
        )


if __name__ == "__main__":
    main()
