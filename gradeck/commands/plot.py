"""`gradeck plot`: the student's own network, drawn as it learns."""

import argparse
import shlex
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from gradeck import terminal
from gradeck.courses import add_course_option, find_course
from gradeck.errors import UserError
from gradeck.student.plots.catalogue import PICTURES, Picture, Settings
from grader.course.folder import Course
from grader.submission.files import Submission, read_work

FORMATS = (".png", ".svg", ".pdf")
_CREATOR = "gradeck plot"
CPU_SECONDS = 60
MOST_UNITS, MOST_LAYERS, MOST_POINTS = 256, 16, 20_000
_DURATIONS = {
    "epochs": (100_000, "passes over the points"),
    "work": (1_000_000, "examples that each run may send through backprop"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    pictures = parser.add_subparsers(dest="picture", required=True)
    for name, picture in PICTURES.items():
        summary = f"Your `{picture.function}` {picture.shows}"
        options = pictures.add_parser(name, help=summary, description=f"{summary}.")
        _add_files(options, name)
        _add_settings(options, picture)


def _add_files(parser: argparse.ArgumentParser, name: str) -> None:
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
    add_course_option(parser)


def _add_settings(parser: argparse.ArgumentParser, picture: Picture) -> None:
    usual = picture.defaults
    parser.add_argument(
        "--hidden",
        type=_between(1, MOST_UNITS, int),
        nargs=picture.hidden_layers,
        default=usual.hidden,
        metavar="N",
        help=f"units per hidden layer (default: {' '.join(map(str, usual.hidden))})",
    )
    longest, duration = _DURATIONS[picture.unit]
    for option, kind, default, meaning in (
        ("lr", _between(1e-9, 10**9, float), usual.lr, "step size"),
        ("points", _between(2, MOST_POINTS, int), usual.points, "training points"),
        (picture.unit, _between(1, longest, int), usual.duration, duration),
        ("seed", _between(0, 2**32, int), usual.seed, "picks the points and the start"),
    ):
        described = f"{meaning} (default: {default})"
        parser.add_argument(f"--{option}", type=kind, default=default, metavar="N", help=described)


def _between(low: float, high: float, kind: type[float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low:,} and {high:,}")
        return kind(text)

    return number


def run(args: argparse.Namespace) -> int:
    _check(args)
    from grader.engine import Grader

    picture, course = PICTURES[args.picture], find_course(args.course)
    duration = getattr(args, picture.unit)
    settings = Settings(tuple(args.hidden), args.lr, args.points, duration, args.seed)
    work = _reference(course, picture) if args.reference else read_work(args.path or Path())
    with (
        Grader(course, isolation="if-available") as grader,
        grader.functions(work, round(CPU_SECONDS * settings.effort(picture.defaults))) as student,
    ):
        import numpy as np

        function = student[picture.function]
        whose = "The reference" if args.reference else "Your"
        terminal.say((f"{whose} `{picture.function}` {picture.shows} ...", "dim"))
        plot = import_module(f"gradeck.student.plots.{args.picture}")
        # A diverging network overflows. The picture and the warnings say so in plainer words.
        with np.errstate(all="ignore"):
            result = plot.run(function, settings)
            _print_table(plot.table(result))
            terminal.say((plot.caption(result), "dim"))
            for warning in plot.warnings(result):
                terminal.warn(warning)
            args.output.parent.mkdir(parents=True, exist_ok=True)
            plot.draw(result).savefig(args.output, metadata={"Creator": _CREATOR})
    terminal.say("Drew ", (str(args.output), "bold"))
    return 0


def _check(args: argparse.Namespace) -> None:
    if find_spec("matplotlib") is None:
        raise UserError(
            "Pictures need Matplotlib, which is gradeck's `plot` extra. To add it, run: "
            f"{shlex.quote(sys.executable)} -m pip install matplotlib"
        )
    if args.output.suffix.lower() not in FORMATS:
        raise UserError(f"{args.output}: a picture's name ends in one of {', '.join(FORMATS)}.")
    if args.output.is_file() and _CREATOR.encode() not in args.output.read_bytes():
        raise UserError(f"{args.output} is not a picture of this command. Move it, or use -o.")
    if len(args.hidden) > MOST_LAYERS:
        raise UserError(f"--hidden takes at most {MOST_LAYERS} layers.")


def _reference(course: Course, picture: Picture) -> Submission:
    return read_work(course.reference(*course.select([picture.exercise])))


def _print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for index, (name, *figures) in enumerate(rows):
        line = "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
        terminal.say(line if index else (line, "bold"))
