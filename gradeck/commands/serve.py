"""`gradeck serve`: the class server."""

import argparse
import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path

from cards.cores import cores
from gradeck.classroom.judges import Setup
from gradeck.classroom.pinning import take_course
from gradeck.classroom.platforms.roster import identity, read_roster
from gradeck.classroom.server.app import create_app
from gradeck.classroom.server.classroom import Classroom
from gradeck.classroom.server.listener import create_server, listen
from gradeck.classroom.server.tokens import hand_out
from gradeck.classroom.storage.assignments import Pinned
from gradeck.classroom.storage.opening import holds_term, only_server, open_database
from gradeck.classroom.storage.people import INSTRUCTOR, People
from gradeck.classroom.term import Term
from gradeck.courses import add_course_option, add_exercise_option, builtin_root, find_course
from gradeck.errors import UserError
from gradeck.student.handin.address import is_loopback, server_address
from gradeck.terminal import count, say, warn
from gradeck.times import shown
from grader.course.folder import Course, is_course

USUAL_PORT = 8463


def configure(parser: argparse.ArgumentParser) -> None:
    def add_path(name: str, metavar: str, default: str, text: str) -> None:
        add(name, type=Path, metavar=metavar, default=default, help=f"{text} (default: {default})")

    add = parser.add_argument
    add("--roster", type=Path, metavar="FILE", help="the students, as CSV; needed the first time")
    add_path("--data", "DIR", "class-data", "where the work and the marks are kept")
    add_path("--tokens", "FILE", "tokens.csv", "where new tokens are written")
    add_course_option(parser)
    add_exercise_option(parser)
    add("--host", default="127.0.0.1", help="default: 127.0.0.1, which is this machine alone")
    add("--port", type=int, default=USUAL_PORT, metavar="N", help=f"default: {USUAL_PORT}")
    add("--url", help="the server's address behind a TLS proxy")
    add(
        "-j",
        "--jobs",
        type=int,
        metavar="N",
        help="how many to grade at once (default: one per core)",
    )
    add("--no-sandbox", action="store_true", help="run students' code with all of your rights")
    group = parser.add_argument_group("to issue tokens and exit, even while the server runs")
    group.add_argument("--reissue", action="append", default=[], metavar="ID", help="a student's")
    group.add_argument("--reissue-all", action="store_true", help="every student's")
    group.add_argument("--reissue-instructor", action="store_true", help="the instructor's")
    for option, text in [
        ("--assistant", "add a teaching assistant, who can mark, or replace their token"),
        ("--remove-assistant", "end an assistant's access"),
    ]:
        group.add_argument(option, action="append", default=[], metavar="NAME", help=text)


def run(args: argparse.Namespace) -> int:
    reissuing = args.reissue or args.reissue_all or args.reissue_instructor
    reissuing = reissuing or args.assistant or args.remove_assistant
    if (reissuing or not args.roster) and not holds_term(args.data):
        raise UserError(
            f"{args.data} holds no class. Start one with `gradeck serve --roster students.csv`, "
            "or name its folder with --data."
        )
    if reissuing:
        _reissue(args)
    else:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        _serve(args)
    return 0


def _serve(args: argparse.Namespace) -> None:
    if args.jobs is not None and args.jobs < 1:
        raise UserError("--jobs takes 1 or more.")
    url = args.url and server_address(args.url)
    roster = read_roster(args.roster) if args.roster else []
    private = tuple(path.resolve() for path in (args.data, args.tokens, args.roster) if path)
    args.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        term = Term(stack.enter_context(open_database(args.data)), args.data)
        stack.enter_context(only_server(args.data))
        listener = stack.enter_context(listen(args.host, args.port))
        if not (roster or term.people.students()):
            raise UserError("This class has no students yet. Give --roster.")
        term.courses.clear()
        stack.callback(term.courses.clear)
        setup = Setup(_course(term, args), "none" if args.no_sandbox else "required", private)
        for note in take_course(term, setup, args.exercises, roster):
            warn(note)
        classroom = stack.enter_context(closing(Classroom(term, setup, args.jobs or cores())))
        _describe(classroom, args)
        classroom.start()
        waiting = [one for one in term.people.without_token() if classroom.hand_ins or one.is_staff]
        hand_out(term.database, waiting, args.tokens)
        host, port = listener.getsockname()[:2]
        server = create_server(create_app(classroom, port), listener, url)
        own = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        say("Serving at ", (own, "cyan"), f" for {url}/" if url else "", " (Ctrl+C stops)")
        server.run()


def _course(term: Term, args: argparse.Namespace) -> Course:
    """The one that is named, or else that of the last run."""
    folder = term.database.setting("course_folder")
    if folder and not args.course and not is_course(Path(folder)):
        raise UserError(f"The course is no longer in {folder}. Name its folder with --course.")
    return find_course(args.course or (Path(folder) if folder else None))


def _describe(classroom: Classroom, args: argparse.Namespace) -> None:
    term = classroom.term
    if args.no_sandbox:
        warn("students' code runs without isolation: it can read and change every mark and file.")
    if not is_loopback(args.host) and not args.url:
        warn("this is plain HTTP, and `gradeck submit` sends no token over it. Use a TLS proxy.")
    enrolled = count(sum(student.enrolled for student in term.people.students()), "student")
    purpose = f"for {enrolled}" if classroom.hand_ins else "open for marking"
    say((classroom.course.title, "bold"), f", {purpose}. The work is in {args.data.resolve()}.")
    if classroom.course.root == builtin_root():
        say(("Its solutions are public. Marks that count need your own --course.", "dim"))
    for one in term.assignments.values():
        say((f"{one.name}: " if one.name else "", "bold"), _terms(one))
        if waiting := len(term.attempts.waiting(one, "secret")):
            say(f"Grading {waiting:,} of {count(term.attempts.count(one.name), 'attempt')}.")
    say()


def _terms(assignment: Pinned) -> str:
    policy, parts = assignment.policy, [f"{count(len(assignment.exercises), 'exercise')}."]
    if assignment.questions:
        parts.append(f"{count(len(assignment.questions), 'written question')}.")
    if assignment.published or assignment.downloaded:
        return " ".join([*parts, "Published." if assignment.published else "From a download."])
    if policy.opens:
        parts.append(f"Opens {shown(policy.opens, policy.timezone)}.")
    deadline = policy.deadline and f"Due {shown(policy.deadline, policy.timezone)}."
    parts.append(f"{deadline} {policy.late_rule}" if deadline else "No deadline.")
    limit = f"{count(policy.attempts, 'attempt')} each" if policy.attempts else "No attempt limit"
    return " ".join([*parts, f"{limit}; the {policy.counts} counts."])


def _reissue(args: argparse.Namespace) -> None:
    with open_database(args.data) as database:
        people = People(database)
        students = {identity(one.id): one for one in people.students() if one.enrolled}
        if unknown := [wanted for wanted in args.reissue if identity(wanted) not in students]:
            raise UserError(f"No student on the roster has the id {unknown[0]!r}.")
        wanted = set(map(identity, args.reissue))
        recipients = [one for key, one in students.items() if args.reissue_all or key in wanted]
        if args.reissue_instructor and (instructor := people.numbered(INSTRUCTOR)):
            recipients.append(instructor)
        assistants = {identity(one.name): one for one in people.assistants()}
        if unknown := [name for name in args.remove_assistant if identity(name) not in assistants]:
            raise UserError(f"No assistant is named {unknown[0]!r}.")
        if not all(name.strip() for name in args.assistant):
            raise UserError("Give --assistant a name, which is shown beside their marks.")
        for name in args.remove_assistant:
            people.dismiss(assistants[identity(name)])
            say(f"{name} can no longer sign in. Their marks stay.")
        recipients += [people.assistant(name.strip()) for name in args.assistant]
        hand_out(database, recipients, args.tokens)
