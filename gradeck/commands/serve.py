"""`gradeck serve`: the class server."""

import argparse
import signal
import sys
from contextlib import closing
from pathlib import Path

from gradeck.classroom.judges import Setup, cores
from gradeck.classroom.server.app import create_app
from gradeck.classroom.server.classroom import Classroom
from gradeck.classroom.server.listener import create_server, listen
from gradeck.classroom.server.roster import Enrolment, identity, read_roster
from gradeck.classroom.server.tokens import hand_out
from gradeck.classroom.storage.database import DATABASE_NAME, only_server, open_database
from gradeck.classroom.storage.people import INSTRUCTOR, People
from gradeck.courses import add_course_option, add_exercise_option, builtin_root, find_course
from gradeck.errors import UserError
from gradeck.student.handin.address import is_loopback, server_address
from gradeck.terminal import count, say, warn
from gradeck.times import shown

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
    add("-j", "--jobs", type=int, metavar="N", help="how many at once (default: one per core)")
    add("--no-sandbox", action="store_true", help="run students' code with all of your rights")
    group = parser.add_argument_group("to replace tokens and exit, even while the server runs")
    group.add_argument("--reissue", action="append", default=[], metavar="ID", help="a student's")
    group.add_argument("--reissue-all", action="store_true", help="every student's")
    group.add_argument("--reissue-instructor", action="store_true", help="the instructor's")


def run(args: argparse.Namespace) -> int:
    reissuing = args.reissue or args.reissue_all or args.reissue_instructor
    if (reissuing or not args.roster) and not (args.data / DATABASE_NAME).is_file():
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
    roster = args.roster and read_roster(args.roster)
    private = tuple(path.resolve() for path in (args.data, args.tokens, args.roster) if path)
    setup = Setup(find_course(args.course), "none" if args.no_sandbox else "required", private)
    with (
        open_database(args.data) as database,
        only_server(args.data),
        listen(args.host, args.port) as listener,
    ):
        _enrol(People(database), roster)
        with closing(Classroom(database, setup, args.exercises, args.jobs or cores())) as classroom:
            _describe(classroom, args)
            hand_out(database, classroom.people.without_token(), args.tokens)
            host, port = listener.getsockname()[:2]
            server = create_server(create_app(classroom, port), listener, url)
            own = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
            say("Serving at ", (own, "cyan"), f" for {url}/" if url else "", " (Ctrl+C stops)")
            server.run()


def _enrol(people: People, roster: list[Enrolment] | None) -> None:
    for student in people.enrol(roster) if roster else ():
        warn(f"{student.name} has left the roster and cannot sign in. Their work is kept.")
    if not people.students():
        raise UserError("This class has no students yet. Give --roster.")


def _describe(classroom: Classroom, args: argparse.Namespace) -> None:
    if args.no_sandbox:
        warn("students' code runs without isolation: it can read and change every mark and file.")
    if not is_loopback(args.host) and not args.url:
        warn("this is plain HTTP, and `gradeck submit` sends no token over it. Use a TLS proxy.")
    policy, enrolled = (
        classroom.policy,
        sum(student.enrolled for student in classroom.people.students()),
    )
    exercises = count(len(classroom.exercises), "exercise")
    say((classroom.course.title, "bold"), f": {exercises} for {count(enrolled, 'student')}.")
    if classroom.course.root == builtin_root():
        say(("Its solutions are public. Marks that count need your own --course.", "dim"))
    deadline = policy.deadline and f"Due {shown(policy.deadline, policy.timezone)}."
    say(f"{deadline} {policy.late_rule}" if deadline else "No deadline.")
    limit = f"{count(policy.attempts, 'attempt')} each" if policy.attempts else "No attempt limit"
    say(f"{limit}; the {policy.counts} counts. The work is kept in {args.data.resolve()}.")
    marked, total = classroom.attempts.progress()
    if marked < total:
        say(f"Grading {total - marked:,} of {count(total, 'attempt')}.")
    say()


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
        hand_out(database, recipients, args.tokens)
