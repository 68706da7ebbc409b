"""`gradeck demo`: the course's deck and a graded class, with nothing to prepare."""

import argparse
from pathlib import Path

from gradeck.assignments import find_assignment
from gradeck.classroom.batch import Run, grade_class
from gradeck.classroom.judges import Setup
from gradeck.classroom.model import GradedStudent, points
from gradeck.classroom.reports import folder as reports
from gradeck.courses import find_course
from gradeck.errors import UserError
from gradeck.notes import load_notes, write_deck
from gradeck.samples import EXERCISES, sample_class
from gradeck.terminal import count, say
from gradeck.workspace import write_new
from grader.submission.archives import is_work

DECK, CLASS, RESULTS = "course.apkg", "sample-class", "sample-results"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("gradeck-demo"),
        metavar="DIR",
        help="where everything goes (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    folder: Path = args.folder
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a folder for the demo.")
    _write_samples(folder / CLASS)
    course = find_course(None)
    build = load_notes(course=course.root, remember=False)
    write_deck(build, folder / DECK)
    say((f"Built a deck of {count(len(build.notes), 'card')}", "bold"), " from the lessons.")

    asked = Run(Setup(course, "if-available"), find_assignment(course, None, EXERCISES))
    students = grade_class(folder / CLASS, folder / RESULTS, asked).students
    say((f"Graded {count(len(students), 'sample student')}", "bold"), ":")
    width = max(len(student.name) for student in students)
    for student in students:
        say(f"  {student.name:{width}}  ", _verdict(student))
    say()
    say("Open in a browser  ", (str(folder / RESULTS / reports.CLASS_PAGE), "cyan"))
    say("Import into Anki   ", (str(folder / DECK), "cyan"))
    say("Try the exercises  ", ("gradeck init my-work", "cyan"))
    say("Use your notes     ", ("gradeck deck NOTES", "cyan"))
    return 0


def _write_samples(folder: Path) -> None:
    """They may run without a sandbox, so nobody else's code may lie among them."""
    samples = {Path(path): text.encode() for path, text in sample_class().items()}
    for path in folder.rglob("*"):
        relative = path.relative_to(folder)
        if is_work(relative.as_posix()) and relative not in samples:
            raise UserError(f"{path} is not one of the samples. `gradeck grade` grades other work.")
    write_new(folder, samples)


def _verdict(student: GradedStudent) -> str:
    if not student.result:
        return student.problem
    tasks = student.result.tasks
    mistakes = [task.mistake for task in tasks if task.mistake and not task.helper]
    if unwritten := sum(task.status == "todo" for task in tasks):
        mistakes.append(f"{unwritten} not written")
    mark = f"{points(student.score):>5} / {points(student.result.max_score)}"
    return f"{mark}  {', '.join(dict.fromkeys(mistakes))}".rstrip()
