"""The commands and functions that have no peer and no benchmark of their own."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import harness
from benchmarks.checks import solved_workspace
from grader.course.folder import load_course

_GRADCHECK = """
import numpy as np, gradeck
rng = np.random.default_rng(0)
W, x = rng.normal(size=({rows}, 1000)) / 30, rng.normal(size=1000)
gradient = lambda W: np.outer(1 - np.tanh(W @ x) ** 2, x)
print(gradeck.gradcheck(lambda W: np.tanh(W @ x).sum(), gradient, W).evaluations, "evaluations")
"""
_COMMANDS = (
    "--version",
    "demo out",
    "init out",
    "deck -o out/course.apkg",
    "preview -o out/course.html",
    "submit -o out/work.zip",
    "drill",
    "plot circle -o out/circle.png",
    "plot spiral -o out/spiral.png",
    "plot descent -o out/descent.png",
    "course new out",
    "course gradescope -o out/autograder.zip",
)


def commands(folder: Path) -> Iterator[tuple[str, str, str]]:
    workspace = solved_workspace(folder)

    def clear() -> None:
        shutil.rmtree(folder / "out", ignore_errors=True)
        (folder / "out").mkdir()

    for command in _COMMANDS:
        words = [folder / word if word.startswith("out") else word for word in command.split()]
        timing = harness.measure([*harness.GRADECK, *words], runs=3, before=clear, cwd=workspace)
        assert timing.output
        assert "out" not in command or any((folder / "out").iterdir())
        yield _row(f"`gradeck {command.partition(' -o')[0].removesuffix(' out')}`", timing)
    yield from _authoring(folder)
    for rows in (100, 1000, 10_000):
        timing = harness.measure([sys.executable, "-c", _GRADCHECK.format(rows=rows)], runs=3)
        yield _row(f"`gradcheck`, {1000 * rows:,} parameters, {timing.output.strip()}", timing)


def _authoring(folder: Path) -> Iterator[tuple[str, str, str]]:
    """Each exercise's checks are edited in turn."""
    own = folder / "own"
    harness.run([*harness.GRADECK, "course", "new", own, "--from-builtin"])
    for words in (["verify"], ["handout", "-o", folder / "handout"]):
        command, title = [*harness.GRADECK, "course", *words], f"`gradeck course {words[0]}`"
        yield _row(title, harness.run(command, cwd=own))
        timings = {}
        for exercise in load_course(own).exercises:
            with (own / "solutions" / "checks" / f"{exercise}.py").open("a") as checks:
                checks.write("# edited\n")
            timings[exercise] = harness.run(command, cwd=own)
        ranked = sorted(timings, key=lambda exercise: timings[exercise].seconds)
        for which, name in (("median", ranked[len(ranked) // 2]), ("slowest", ranked[-1])):
            yield _row(f"{title} after one edit, the {which} (`{name}`)", timings[name])


def _row(title: str, timing: harness.Timing) -> tuple[str, str, str]:
    return title, harness.seconds(timing.seconds), f"{timing.megabytes:.0f} MB"


def main() -> None:
    with harness.scratch() as folder:
        harness.print_table(("On the built-in course", "Time", "Memory"), commands(folder))


if __name__ == "__main__":
    main()
