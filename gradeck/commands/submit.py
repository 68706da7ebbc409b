"""`gradeck submit`: pack the work for upload, or send it to a class server."""

import argparse
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from cards.files import replacing
from gradeck.assignments import add_assignment_option, find_assignment, is_named, read_assignments
from gradeck.courses import add_course_option, add_exercise_option, find_course
from gradeck.errors import UserError
from gradeck.student.checking import check_work, default_path
from gradeck.student.handin.packing import Packed, is_packed_by_gradeck, pack
from gradeck.student.handin.protocol import MAX_UPLOAD_BYTES, TOO_LARGE, Account, Receipt
from gradeck.student.judges import open_judge
from gradeck.student.report import report_lines
from gradeck.terminal import count, say, warn
from grader.course.folder import Course
from grader.errors import GraderError
from grader.results import Result
from grader.submission.archives import Item, Unpacker, is_clutter, is_zip, read_zip
from grader.submission.files import Entry, Submission, folder_entries, is_code, read_work

USUAL_OUTPUT = Path("submission.zip")


def configure(parser: argparse.ArgumentParser) -> None:
    add, either = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("path", nargs="?", type=Path, metavar="PATH", help="default: the workspace, or this folder")
    either("-o", "--output", type=Path, metavar="FILE", help=f"default: {USUAL_OUTPUT}")
    either("--to", metavar="URL", help="a class server; the token is $GRADECK_TOKEN, or asked for")
    add_assignment_option(parser)
    add_exercise_option(parser)
    add_course_option(parser)
    add("--no-check", action="store_true", help="do not check the work here first")
    add("-y", "--yes", action="store_true", help="do not ask before a late or limited attempt")
    add(
        "--wait",
        type=float,
        default=120,
        metavar="SECONDS",
        help="how long to wait for the result (default: 120)",
    )


def run(args: argparse.Namespace) -> int:
    path = args.path or default_path()
    course = find_course(args.course, path)
    if args.to is not None and args.exercises:
        raise UserError("The class server chooses the exercises. Leave out -e.")
    work = read_zip(path) if is_zip(path.name) and path.is_file() else read_work(path)
    if args.to is not None:
        _send(path, work, course, args)
        return 0
    assignment = find_assignment(course, args.assignment, args.exercises)
    exercises = assignment.exercises
    every = [assignment] if args.assignment or args.exercises else read_assignments(course)
    every = [one for one in every if set(one.exercises) <= set(course.exercises)]
    answers = _answers(path, [name for one in every for name in one.answer_files])
    packed = pack(work, answers, partial(_task_names, course))
    output = args.output or USUAL_OUTPUT
    if not is_zip(output.name):
        raise UserError(f"Give -o a name that ends in .zip, such as {USUAL_OUTPUT}.")
    if output.exists() and output.samefile(path):
        raise UserError(f"{output} is the work itself. Give -o another name.")
    if output.exists() and not is_packed_by_gradeck(output):
        raise UserError(
            f"{output} holds files that gradeck did not pack. Move it, or give -o another name."
        )
    if result := not args.no_check and _check(packed, course, exercises):
        _report(result, course)
    _list_files(packed)
    with replacing(output, durable=True) as file:
        file.write(packed.archive)
    say("Wrote ", (str(output), "cyan"), ". It is not handed in until you upload it.")
    return 0


def _send(path: Path, work: Submission, course: Course, args: argparse.Namespace) -> None:
    from gradeck.student.handin.address import server_address
    from gradeck.student.handin.client import agrees, on_terminal, sign_in

    client, account = sign_in(server_address(args.to), args.assignment)
    packed = pack(work, _answers(path, account.answer_files), lambda: account.tasks)
    say("Signed in as ", (account.student, "bold"), f" for {account.title}.")
    if account.refusal:
        warn(account.refusal)
    elif account.deadline:
        late = f" Work handed in now {account.late}." if account.late else ""
        say(f"Due {account.deadline}.", (late, "red"))
    known = account.course == course.id and set(account.exercises) <= set(course.exercises)
    if not known:
        warn("the work is not checked here first: it is not in that course's handout.")
    elif result := not args.no_check and _check(packed, course, account.exercises):
        say("Checked here: ", (f"{result.score:g} / {result.max_score:g}", "bold"))
    _list_files(packed)
    cost = f"It is late and {account.late}. " if account.late else ""
    if account.attempts_left:
        cost += f"You have {count(account.attempts_left, 'attempt')} left. "
    if cost and on_terminal() and not args.yes and not agrees(f"{cost}Send it?", default=True):
        raise UserError("Nothing was sent.")
    receipt = client.upload(packed.archive)
    page = f"{client.address}/attempts/{receipt.receipt}"
    _print_receipt(receipt, page)
    try:
        outcome = client.feedback(receipt.receipt, args.wait)
    except UserError as error:  # the work is in, whatever happens now
        outcome = str(error)
    say()
    if not account.exercises:
        say(f"A person marks this work. The marks will be at {page}")
    elif isinstance(outcome, Result):
        _report(*((outcome, course) if known else _without_lessons(outcome, course, account)))
        say(("This is from the public cases. Your mark comes from others like them.", "dim"))
    else:
        say(outcome or "It is not graded yet.", f" The result will be at {page}")


def _answers(path: Path, patterns: Sequence[str]) -> dict[str, bytes]:
    """The files in which written questions are answered. Those of code are packed anyway."""
    if not patterns:
        return {}
    entries: Sequence[Entry]
    if is_zip(path.name) and path.is_file():
        entries = Unpacker().contents(Item(path.name, path.stat().st_size, path.read_bytes))
    else:
        entries = list(
            folder_entries(path) if path.is_dir() else folder_entries(path.parent, "", 0)
        )
    found = [e for e in entries if is_named(e.path, patterns) and not is_clutter(e.path)]
    for pattern in patterns:
        if not any(is_named(entry.path, [pattern]) for entry in found):
            warn(f"there is no {pattern}, in which a written question is to be answered.")
    if sum(entry.size for entry in found) > MAX_UPLOAD_BYTES:
        raise UserError(TOO_LARGE)
    return {entry.path: entry.read() for entry in found if not is_code(entry.path)}


def _task_names(course: Course) -> list[str]:
    try:
        with open_judge(course) as judge:
            return [name for exercise in course.exercises for name in judge.task_names(exercise)]
    except GraderError:  # the work is still handed in
        return []


def _check(packed: Packed, course: Course, exercises: Sequence[str]) -> Result | None:
    """Checks the archive itself. If that cannot be done here, the work is still handed in."""
    if not exercises:
        return None
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, USUAL_OUTPUT)
        archive.write_bytes(packed.archive)
        try:
            return check_work(archive, course.root, list(exercises)).result
        except GraderError as error:
            warn(f"the work could not be checked here. {error}")
            return None


def _without_lessons(result: Result, course: Course, account: Account) -> tuple[Result, Course]:
    """For a report on a course that this machine does not have."""
    tasks = tuple(replace(task, card=None) for task in result.tasks)
    theirs = replace(course, title=account.title, exercises=tuple(account.exercises))
    return replace(result, tasks=tasks), theirs


def _report(result: Result, course: Course) -> None:
    *lines, _next_step = report_lines(result, course)
    for line in lines:
        say(*line)


def _list_files(packed: Packed) -> None:
    files = packed.files
    say((f"{count(len(files), 'file')} to hand in:", "bold"))
    for path, content in sorted(files.items()):
        say((f"{len(content) / 1000:10,.1f} kB  ", "dim"), path)
    for note in packed.notes:
        say((note, "yellow"))


def _print_receipt(receipt: Receipt, page: str) -> None:
    left = "" if receipt.attempts_left is None else f", {receipt.attempts_left} left"
    say()
    if receipt.repeated:
        say(("The server has this work.", "green"), " It counts once, however often it is sent.")
    else:
        say(("Handed in.", "green"))
    say("  Receipt   ", (str(receipt.receipt), "bold"))
    say(
        f"  Received  {receipt.received}",
        (f"  Late: {receipt.late}" if receipt.late else "", "red"),
    )
    say(f"  Attempt   {receipt.attempt}{left}")
    say(f"  Digest    {receipt.digest}")
    say("  Page      ", (page, "cyan"))
