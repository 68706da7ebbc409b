"""`gradeck grade` from start to end: a download is read, judged, stored and reported on."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from cards.cores import cores
from gradeck import __version__
from gradeck.assignments import Assignment
from gradeck.classroom.judges import Job, JudgePool, Setup
from gradeck.classroom.model import GradedStudent
from gradeck.classroom.platforms.download import open_download
from gradeck.classroom.platforms.gradebook import Filled, Gradebook
from gradeck.classroom.platforms.matching import with_roster
from gradeck.classroom.platforms.roster import Enrolment, identity
from gradeck.classroom.platforms.students import Student, Work
from gradeck.classroom.regrade import outcome_of
from gradeck.classroom.reports.folder import refuse_foreign_folder, write_reports, write_term
from gradeck.classroom.storage.assignments import Pinned, new_seed, pin, tasks_of
from gradeck.classroom.storage.attempts import Attempt, Attempts, Origin, new_receipt
from gradeck.classroom.storage.database import Written
from gradeck.classroom.storage.opening import holds_term, open_database
from gradeck.classroom.storage.people import People, Person
from gradeck.classroom.term import Term, shown_mark
from gradeck.errors import UserError
from gradeck.remembered import installation
from gradeck.student.handin.packing import zipped
from gradeck.terminal import progress
from grader.course.folder import Course
from grader.results import Result
from grader.submission.files import Submission

if TYPE_CHECKING:
    from gradeck.classroom.cluster import Cluster
    from gradeck.classroom.reports.pages import Pages


@dataclass(frozen=True)
class Run:
    """What the instructor asked for."""

    setup: Setup
    assignment: Assignment
    is_default: bool = False
    """Whether they named neither the course nor the exercises."""
    seed: int | None = None
    jobs: int | None = None
    cluster: str | None = None
    gradebook: Gradebook | None = None
    roster: Sequence[Enrolment] = ()


@dataclass
class GradedClass:
    students: list[GradedStudent] = field(default_factory=list)
    published: bool = False
    """If so, nothing was graded."""
    strays: list[str] = field(default_factory=list)
    """Entries of the download that are nobody's work."""
    unknown: list[str] = field(default_factory=list)
    """Students of the download who were not found on the roster."""
    reused: int = 0
    """How many results came from an earlier run."""
    changes: list[str] = field(default_factory=list)
    """What is not as the last run left it."""
    gradebook: Filled | None = None
    set_aside: list[str] = field(default_factory=list)
    """What became of reports that had been edited."""


def grade_class(submissions: Path, output: Path, run: Run) -> GradedClass:
    course, name = run.setup.course, run.assignment.name
    if submissions.resolve() in (output.resolve(), (output / name).resolve()):
        raise UserError("Give -o a folder of its own, not that of the submissions.")
    if output.is_file() or not holds_term(output):
        refuse_foreign_folder(output)
        refuse_foreign_folder(output / name)
    known_ids = set(run.gradebook.ids.values()) if run.gradebook else set()
    with open_download(submissions, course.exercises, [output, course.root], known_ids) as download:
        if not download.students:
            reasons = "".join(f"\n  {stray}" for stray in download.strays[:10])
            raise UserError(
                f"{submissions} holds no submissions. It needs one folder, zip, script or "
                f"notebook for each student.{reasons}"
            )
        size = min(run.jobs or cores(), len(download.students))
        pages = cache(partial(_prepared_pages, course))
        judging = ExitStack()
        pool = judging.enter_context(_pool(run, size, pages))
        with judging, open_database(output, alone=True) as database:
            term, graded = Term(database, output), GradedClass(strays=download.strays)
            _refuse_other_use(term, run, output)
            graded.published = name in term.assignments and term.assignments[name].published
            if not graded.published:
                _grade(term, download.students, run, pool, graded)
            judging.close()  # which frees the cores for the reports
            _report(term, output, run, pages(), graded)
    return graded


def _refuse_other_use(term: Term, run: Run, output: Path) -> None:
    name, in_use = run.assignment.name, term.stored.in_use()
    if in_use - {name}:
        term.refuse_other_course(run.setup.course, "another folder with -o")
    if name in in_use and not term.assignments[name].downloaded:
        raise UserError(
            f"{output} holds work that was handed in to the class server, which this download "
            "would replace. Give -o another folder."
        )


def _grade(
    term: Term, students: list[Student], run: Run, pool: "JudgePool | Cluster", graded: GradedClass
) -> None:
    """The marks change in one transaction at the end, so a run that fails changes none."""
    assignment, database, course = run.assignment, term.database, run.setup.course
    seed = database.setting(f"seed:{assignment.name}") if run.seed is None else run.seed
    seed = new_seed() if seed is None else seed
    database.set(f"seed:{assignment.name}", seed)
    # A stored result is used again only while all that it depends on is the same.
    facts = (course.fingerprint(), run.setup.isolation, assignment.exercises, seed, installation())
    edition = hashlib.sha256(repr(facts).encode()).hexdigest()[:24]
    pinned = replace(pin(assignment, "", edition, seed, ()), downloaded=True)
    matched = students
    if roster := run.roster or term.people.roster():
        found = with_roster(students, roster)
        matched, graded.unknown = found.students, found.unknown
    attempts, results, graded.reused = _judge(term.attempts, matched, pinned, course, pool)
    _refuse_other_course(results, run)
    blank = results or [pool.submit(Job(Submission({}), seed, assignment.exercises)).result()]
    before = _marks(term, assignment.name)
    with term.rearranging():
        graded.changes += term.people.enrol(run.roster) if run.roster else []
        term.stored.save(
            replace(pinned, course=term.courses.keep(course), tasks=tasks_of(blank[0]))
        )
        term.remember(course)
        _replace_attempts(term, students, matched, attempts, run.gradebook)
    term.prune()
    after = _marks(term, assignment.name)
    for entry, row in before.items():
        now = shown_mark(after[entry]) if entry in after else "nothing: it is not in the download"
        if row.has_score and now != shown_mark(row):
            graded.changes.append(f"{row.label}: {shown_mark(row)} becomes {now}")


def _marks(term: Term, name: str) -> dict[tuple[str, ...], GradedStudent]:
    """By the download's entry, since a new roster may give that another owner."""
    standings = term.standings(term.assignments[name]) if name in term.assignments else []
    return {tuple(one.counting.origin.entry): one.row for one in standings if one.counting}


def _judge(
    store: Attempts,
    students: Sequence[Student],
    pinned: Pinned,
    course: Course,
    pool: "JudgePool | Cluster",
) -> tuple[list[Attempt], list[Result], int]:
    """Everyone's attempt, the results, and how many were stored already.

    Each result is committed as it comes, so a killed run loses only what was under way. Few
    submissions are in memory at a time.
    """
    running: dict[Future[Result], tuple[str, Submission]] = {}
    attempts, results, judged_now, reused = [], dict[str, Result](), set(), 0

    def wait_until(still_running: int) -> None:
        while len(running) > still_running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                key, submission = running.pop(future)
                outcome = outcome_of(future, submission, pinned)
                store.record(pinned.edition, key, "secret", outcome)
                results.update({key: outcome} if isinstance(outcome, Result) else {})

    with progress("Grading", len(students)) as show:
        for student in students:
            work = student.read(course.exercises, pinned.wants)
            attempts.append(attempt := _attempt(student, work, pinned))
            if work.submission and attempt.work not in judged_now:
                store.keep(attempt.work, zipped({**work.submission.files, **work.answers}))
                stored = store.outcome(pinned.edition, attempt.work, "secret")
                if isinstance(stored, Result):  # a failure is tried again
                    results[attempt.work], reused = stored, reused + 1
                else:
                    judged_now.add(attempt.work)
                    job = Job(work.submission, pinned.seed, pinned.exercises)
                    running[pool.submit(job)] = attempt.work, work.submission
            wait_until(2 * pool.size)
            show(len(attempts) - len(running))
        wait_until(0)
    return attempts, [results[one.work] for one in attempts if one.work in results], reused


def _attempt(student: Student, work: Work, pinned: Pinned) -> Attempt:
    """Its owner is filled in when it is stored."""
    origin = Origin(
        *((), student.name, student.id, student.platform, student.upload_name),
        *(work.late, work.problem, work.originals),
    )
    zone = pinned.policy.timezone or UTC
    time = int(work.time.replace(tzinfo=zone).timestamp()) if work.time else None
    digest, key, files = "", "", dict(work.answers)
    if work.submission:
        digest = work.submission.fingerprint()
        key = hashlib.sha256((digest + Submission(files).fingerprint()).encode()).hexdigest()
        files |= work.submission.files
    row = (new_receipt(), pinned.name, 0, 1, time, digest, 0, key)
    return Attempt(*row, sorted(files), list(work.notes), origin)


def _with_lateness(attempts: list[Attempt], gradebook: Gradebook | None) -> list[Attempt]:
    if not gradebook:
        return attempts
    origins = [attempt.origin for attempt in attempts]
    rows = [GradedStudent(o.name, o.id, late=o.late, platform=o.platform) for o in origins]
    return [
        replace(
            attempt, origin=replace(attempt.origin, late=row.late, seconds_late=row.seconds_late)
        )
        for attempt, row in zip(attempts, gradebook.with_lateness(rows), strict=True)
    ]


def _replace_attempts(
    term: Term,
    students: list[Student],
    matched: list[Student],
    attempts: list[Attempt],
    sheet: Gradebook | None,
) -> None:
    """`students` are as the download names them, and `matched` as the roster does."""
    name, attempts = attempts[0].assignment, _with_lateness(attempts, sheet)
    earlier = {tuple(attempt.origin.entry): attempt for attempt in term.attempts.all(name)}
    term.attempts.remove_all(name)
    enrolled = {identity(one.id): one for one in term.people.students() if not one.alias}
    owners = _owners(term.people, students, earlier, name)
    for student, match, attempt, owner in zip(students, matched, attempts, owners, strict=True):
        if match.enrolment:  # what was entered before there was a roster goes with them
            term.people.merge(owner, owner := enrolled[identity(match.enrolment.id)])
        origin = replace(attempt.origin, entry=(student.name, student.id))
        before = earlier.get((student.name, student.id))
        # A rerun may be without the sheet that said who was late.
        if before and before.work == attempt.work and not (student.tells_lateness or sheet):
            origin = replace(
                origin, late=before.origin.late, seconds_late=before.origin.seconds_late
            )
        term.attempts.add(replace(attempt, person=owner.number, origin=origin))


def _owners(
    people: People, students: list[Student], earlier: dict[tuple[str, ...], Attempt], name: str
) -> list[Person]:
    """Without a roster: whoever had this entry in the last run, or this alias in any download."""
    aliases = [_alias(student, name) for student in students]
    entries = [(student.name, student.id) for student in students]
    uses, repeats = Counter(aliases), Counter(entries)
    known = {
        entry: person
        for entry in entries
        if entry in earlier and repeats[entry] == 1
        if (person := people.numbered(earlier[entry].person)) and person.alias
    }
    taken, owners = {person.alias for person in known.values()}, []
    for student, alias, entry in zip(students, aliases, entries, strict=True):
        if uses[alias] > 1 or alias in taken:
            alias += f" {name} {student.entries[0][0].owner}"
        owners.append(known.get(entry) or people.aliased(alias, student.lasting_id, student.name))
    return owners


def _alias(student: Student, assignment: str) -> str:
    """The same in each week's download."""
    if student.lasting_id:
        return f"{student.platform}:{student.id}"
    return f":{student.name.casefold().removeprefix(f'{assignment.casefold()}-')}"


def _refuse_other_course(results: Sequence[Result], run: Run) -> None:
    """Stops before a class gets zeros for tasks that it was never set."""
    tasks = [task for result in results for task in result.tasks]
    names = {(task.exercise, task.name) for task in tasks}
    found = {(task.exercise, task.name) for task in tasks if task.file or task.status != "todo"}
    if run.gradebook and run.is_default:
        # Another course may share a few names, such as sigmoid, with the default one.
        is_other = len(found) < len(names) / 2
    else:
        # One or two students may simply have written nothing.
        is_other = bool(names) and not found and (bool(run.gradebook) or len(results) > 2)
    if is_other:
        course = run.setup.course
        raise UserError(
            f"The submissions define {len(found) or 'none'} of the {len(names)} tasks to be graded "
            f"in the course {course.title!r} ({course.id}), so no marks were written. Name your "
            "course with --course, and the assignment's exercises with -a or -e."
        )


def _report(term: Term, output: Path, run: Run, pages: "Pages", graded: GradedClass) -> None:
    pinned = term.assignments[run.assignment.name]
    graded.students = term.rows(pinned)
    graded.gradebook = run.gradebook.fill(graded.students) if run.gradebook else None
    about = {
        "gradeck": __version__,
        "course": run.setup.course.id,
        "exercises": pinned.exercises,
        "seed": pinned.seed,
        "isolation": run.setup.isolation,
    }
    graded.set_aside = write_reports(
        *(output / pinned.name, graded.students, graded.strays, about),
        *(Written(term.database, pinned.name), pages, graded.gradebook),
        title=pinned.title if pinned.name else "",
        unknown=graded.unknown,
    )
    if pinned.name:
        graded.set_aside += write_term(output, term.csv(), Written(term.database, "."))


def _prepared_pages(course: Course) -> "Pages":
    """Loading the templates and lessons takes a while, so it is done while the judges start."""
    from gradeck.classroom.reports.pages import Pages

    pages = Pages(course)
    pages.prepare()
    return pages


def _pool(
    run: Run, size: int, meanwhile: Callable[[], object]
) -> AbstractContextManager["JudgePool | Cluster"]:
    if run.cluster is None:
        return JudgePool(run.setup, size, meanwhile)
    from gradeck.classroom.cluster import open_cluster

    return open_cluster(run.cluster, run.setup)
