"""`gradeck plot`: the student's own network, drawn as it learns."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from gradeck import terminal
from gradeck.courses import builtin_root
from gradeck.errors import UserError
from grader.submission import Submission, read_work

FORMATS = (".png", ".svg", ".pdf")
CPU_SECONDS = 60
MOST_UNITS = 256
MOST_POINTS = 20_000
LONGEST = {"epochs": 100_000, "work": 1_000_000}


@dataclass(frozen=True)
class Picture:
    summary: str
    exercise: str
    layers: int | Literal["+"]
    hidden: tuple[int, ...]
    lr: float
    points: int
    unit: Literal["epochs", "work"]
    duration: int


PICTURES = {
    "circle": Picture(
        "your `train` with no activation, tanh and ReLU", "circle", 1, (8,), 1, 200, "epochs", 1000
    ),
    "spiral": Picture(
        "your `train_sgd` on three arms", "spiral", "+", (32, 32), 0.3, 300, "epochs", 300
    ),
    "descent": Picture(
        "your `backprop` by full batch and by SGD",
        "backprop",
        2,
        (50, 20),
        0.05,
        2000,
        "work",
        40_000,
    ),
}
_UNITS = {"epochs": "passes over the points", "work": "examples that each run may use"}


def configure(parser: argparse.ArgumentParser) -> None:
    pictures = parser.add_subparsers(dest="picture", required=True)
    for name, picture in PICTURES.items():
        options = pictures.add_parser(name, help=picture.summary)
        _add_options(options, name, picture)


def _add_options(parser: argparse.ArgumentParser, name: str, picture: Picture) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="your work (default: this folder)"
    )
    source.add_argument("--reference", action="store_true", help="use the course's solutions")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path(f"{name}.png"),
        metavar="FILE",
        help=f"a {', '.join(FORMATS)} file (default: %(default)s)",
    )
    parser.add_argument(
        "--hidden",
        type=_between(1, MOST_UNITS, int),
        nargs=picture.layers,
        default=picture.hidden,
        metavar="N",
        help=f"units per hidden layer (default: {' '.join(map(str, picture.hidden))})",
    )
    duration = _between(1, LONGEST[picture.unit], int)
    for option, kind, default, meaning in (
        ("lr", _between(1e-9, 1e9, float), picture.lr, "step size"),
        ("points", _between(2, MOST_POINTS, int), picture.points, "training points"),
        (picture.unit, duration, picture.duration, _UNITS[picture.unit]),
        ("seed", _between(0, 2**32, int), 0, "picks the points and the start"),
    ):
        parser.add_argument(
            f"--{option}",
            type=kind,
            default=default,
            metavar="N",
            help=f"{meaning} (default: {default})",
        )


def _between(low: float, high: float, kind: type[float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low:,} and {high:,}")
        return kind(text)

    return number


def run(args: argparse.Namespace) -> int:
    if find_spec("matplotlib") is None:
        raise UserError(
            "Pictures need Matplotlib. In the folder that you installed gradeck from, run: "
            'python -m pip install ".[plot]"'
        )
    if args.output.suffix.lower() not in FORMATS:
        raise UserError(f"{args.output}: a picture's name ends in one of {', '.join(FORMATS)}.")

    import numpy as np

    from gradeck.plots.network import Settings
    from grader.course import load_course
    from grader.engine import Grader

    picture = PICTURES[args.picture]
    plot = import_module(f"gradeck.plots.{args.picture}")
    duration = getattr(args, picture.unit)
    settings = Settings(tuple(args.hidden), args.lr, args.points, duration, args.seed)
    course = load_course(builtin_root())
    if args.reference:
        solution = course.reference(picture.exercise)
        work = Submission({solution.name: solution.read_bytes()})
    else:
        work = read_work(args.path or Path())

    # A diverging network overflows. The picture and the warnings say so in the student's terms.
    with np.errstate(all="ignore"):
        with (
            Grader(course, isolation="if-available") as grader,
            grader.functions(work, cpu_seconds=CPU_SECONDS) as student,
        ):
            result = plot.run(student, settings)
        _print_table(plot.table(result))
        for warning in plot.warnings(result):
            terminal.warn(warning)
        args.output.parent.mkdir(parents=True, exist_ok=True)
        plot.draw(result).savefig(args.output)
    terminal.say("Drew ", (str(args.output), "bold"))
    return 0


def _print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for index, (name, *figures) in enumerate(rows):
        line = "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
        terminal.say(line if index else (line, "bold"))
