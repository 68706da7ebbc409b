"""What a start of the server takes from the course's folder. It changes no published mark."""

import secrets
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from gradeck.assignments import UNNAMED, Assignment, find_assignment, read_assignments
from gradeck.classroom.judges import Job, JudgeProcess, Setup
from gradeck.classroom.platforms.roster import Enrolment
from gradeck.classroom.storage.assignments import Pinned, new_seed, pin, tasks_of
from gradeck.classroom.term import Term
from gradeck.errors import UserError
from grader.course.folder import Course
from grader.submission.files import Submission


def take_course(
    term: Term, setup: Setup, exercises: Sequence[str] | None, roster: Sequence[Enrolment]
) -> list[str]:
    """Returns what the instructor should know. If it raises, nothing has changed."""
    course, database, in_use = setup.course, term.database, term.stored.in_use()
    hand_ins = bool(roster or database.setting("hand_ins"))
    if in_use:
        term.refuse_other_course(course, "another folder with --data")
    listed = _listed(course, exercises, database.setting("exercises"))
    for one in listed if hand_ins else ():
        refuse_handout(course, one)
    if exercises and UNNAMED in in_use:
        _refuse_other_exercises(term.assignments[UNNAMED], listed[0])
    with closing(JudgeProcess(setup)) as judge, term.rearranging():
        if hand_ins:
            judge.ask(None)  # raises if there is no isolation
        notes = term.people.enrol(roster) if roster else []
        digest = term.courses.keep(course)
        notes += _name_the_unnamed(term, listed) if hand_ins else []
        stored, in_use = term.stored.all(), term.stored.in_use()
        wanted = {one.name: one for one in listed if hand_ins}
        for name in stored.keys() - in_use - wanted.keys():
            term.stored.remove(name)
        for name in wanted.keys() - in_use:
            term.stored.save(_fresh(judge, wanted[name], digest, stored.get(name)))
        for known in (one for one in stored.values() if one.name in in_use):
            notes += _keep(term, judge, known, wanted.get(known.name), course, digest)
        term.remember(course)
        database.set("hand_ins", hand_ins)
        if exercises:
            database.set("exercises", exercises)
    term.prune()
    return notes


def refuse_handout(course: Course, assignment: Assignment) -> None:
    for reference in map(course.reference, assignment.exercises):
        if not reference.is_file():
            raise UserError(f"{reference} is missing. Serve the course itself, not a handout.")


def _listed(
    course: Course, exercises: Sequence[str] | None, remembered: Sequence[str] | None
) -> list[Assignment]:
    listed = read_assignments(course)
    if listed[0].name == UNNAMED:
        return [find_assignment(course, None, exercises or remembered)]
    if exercises:
        raise UserError("The course lists its assignments, each with its exercises. Leave out -e.")
    return listed


def _refuse_other_exercises(known: Pinned, wanted: Assignment) -> None:
    """Work that is already in would be marked for what it was never meant to be."""
    if known.exercises and set(known.exercises) != set(wanted.exercises):
        raise UserError(
            f"The work in this folder is for {', '.join(known.exercises)}. For another "
            "assignment, list both in course.toml as [assignments.NAME], and leave out -e."
        )


def _name_the_unnamed(term: Term, listed: list[Assignment]) -> list[str]:
    """A class that began with one assignment goes on when the course starts to list them."""
    known, in_use = term.assignments.get(UNNAMED), term.stored.in_use()
    if not known or known.downloaded or UNNAMED not in in_use:
        return []
    for one in listed:
        if one.name not in in_use and set(one.exercises) == set(known.exercises):
            term.stored.remove(one.name)
            term.stored.rename(UNNAMED, one.name)
            term.stored.save(replace(known, name=one.name, title=one.title))
            return [f"The work that was already in is now that of {one.name}."]
    return []


def _fresh(judge: JudgeProcess, wanted: Assignment, digest: str, known: Pinned | None) -> Pinned:
    """An assignment that holds no work is just as the course has it."""
    seed = (known and known.seed) or new_seed()
    if known and (known.course, known.exercises) == (digest, wanted.exercises):
        tasks = known.tasks
    else:
        tasks = tasks_of(judge.grade(Job(Submission({}), seed, wanted.exercises)))
    fresh = pin(wanted, digest, secrets.token_hex(8), seed, tasks)
    return replace(fresh, published=bool(known and known.published))


def _keep(
    term: Term,
    judge: JudgeProcess,
    known: Pinned,
    wanted: Assignment | None,
    course: Course,
    digest: str,
) -> list[str]:
    """One that holds work keeps its course. Until it is published, its rules may change."""
    is_open, notes = not (known.published or known.downloaded), []
    if not known.course:  # from version 0.1.0, which stored neither the course nor the rules
        own = (not known.downloaded and wanted) or find_assignment(course, None, known.exercises)
        blank = _fresh(
            judge, replace(own, exercises=known.exercises or own.exercises), digest, known
        )
        rules = {} if known.downloaded else own.rules
        known = replace(blank, rules=rules, edition=known.edition, downloaded=known.downloaded)
    elif wanted and is_open and wanted.exercises == known.exercises:
        if wanted.rules != known.rules:
            notes.append(f"{known.title} has new rules, which apply to the work that is in too.")
        known = replace(known, title=wanted.title, rules=wanted.rules, questions=wanted.questions)
    if is_open:
        term.attempts.forget_failures(known.edition)  # the machine may have been put right
    if wanted and (is_open or wanted.exercises != known.exercises) and known.course != digest:
        before = term.courses.open(known.course)
        if wanted.exercises != known.exercises or before.fingerprint() != course.fingerprint():
            notes.append(
                f"The course has changed. {known.title} is marked as it was, on "
                f"{', '.join(known.exercises)}, until you regrade it."
            )
    term.stored.save(known)
    return notes
