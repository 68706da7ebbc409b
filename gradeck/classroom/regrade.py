"""A regrade works out new marks beside the old ones, which stand until it is applied."""

import secrets
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

from gradeck.assignments import Assignment, find_assignment
from gradeck.classroom.judges import Job, JudgePool, Setup
from gradeck.classroom.pinning import refuse_handout
from gradeck.classroom.standing import Standing
from gradeck.classroom.storage.assignments import Pinned, pin, tasks_of
from gradeck.classroom.storage.attempts import Attempt
from gradeck.classroom.term import Term, changes
from gradeck.errors import UserError
from grader.course.folder import Course, load_course
from grader.errors import SubmissionError
from grader.results import Result
from grader.submission.files import Submission

VERIFIED_SEEDS = 3


class Regrade:
    """Runs in a thread of its own. `when_done` is called there, unless it fails."""

    def __init__(
        self, term: Term, name: str, setup: Setup, jobs: int, when_done: Callable[["Regrade"], None]
    ) -> None:
        self._term, self.name, self._setup, self._jobs = term, name, setup, jobs
        self.key, self.problem = secrets.token_hex(8), ""
        self.done = self.total = 0
        self.verified = threading.Event()
        """Also set when it fails."""
        self._draft: Pinned | None = None
        self._cancelled, self._when_done = False, when_done
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    @property
    def draft(self) -> Pinned:
        """The assignment as it would be."""
        assert self._draft
        return replace(self._draft, published=self._term.assignments[self.name].published)

    def changes(self) -> list[tuple[Standing, str, str]]:
        before = self._term.standings(self._term.assignments[self.name])
        return changes(before, self._term.standings(self.draft))

    def cancel(self) -> None:
        self._cancelled = True

    def join(self) -> None:
        self._thread.join()

    def _run(self) -> None:
        try:
            self._grade()
            if not self._cancelled:
                self._when_done(self)
        except Exception as error:  # whatever it is, the old marks stand
            self.problem = str(error) or type(error).__name__
        finally:
            self.verified.set()

    def _grade(self) -> None:
        term, known = self._term, self._term.assignments[self.name]
        live = load_course(self._setup.course.root)
        term.refuse_other_course(live, "put its id back")
        wanted, digest = _wanted(live, known, term), term.courses.keep(live)
        refuse_handout(live, wanted)
        if any(attempt.work and not attempt.files for attempt in term.attempts.all(self.name)):
            raise UserError("Version 0.1.0 did not keep the files. Run `gradeck grade` again.")
        course = term.courses.open(digest)
        _verify(course, wanted, live)
        with JudgePool(replace(self._setup, course=course), self._jobs) as pool:
            tasks = tasks_of(
                pool.submit(Job(Submission({}), known.seed, wanted.exercises)).result()
            )
            draft = pin(wanted, digest, self.key, known.seed, tasks)
            self._draft = replace(draft, downloaded=known.downloaded)
            self.verified.set()
            while not self._cancelled and (waiting := term.attempts.waiting(draft, "secret")):
                self.total = self.done + len(waiting)
                self._judge(pool, draft, waiting)

    def _judge(self, pool: JudgePool, draft: Pinned, waiting: list[Attempt]) -> None:
        store, running = self._term.attempts, dict[Future[Result], tuple[Attempt, Submission]]()
        while (waiting or running) and not self._cancelled:
            while waiting and len(running) < pool.size:
                job = Job(store.submission(waiting[-1]), draft.seed, draft.exercises)
                running[pool.submit(job)] = waiting.pop(), job.submission
            for future in wait(running, 0.2, FIRST_COMPLETED).done:
                attempt, submission = running.pop(future)
                store.record(
                    draft.edition, attempt.work, "secret", outcome_of(future, submission, draft)
                )
                self.done += 1


def outcome_of(future: Future[Result], submission: Submission, assignment: Pinned) -> Result | str:
    """A damaged download is for the instructor to look at, and does not go into the sheet as a 0.

    The server's own students have been told at once, and can hand in again.
    """
    try:
        result = future.result()
    except SubmissionError as error:
        return str(error)
    reasons = " ".join(result.skipped)
    nothing_found = not result.score and not any(task.file for task in result.tasks)
    is_damaged = submission.code and all(path in reasons for path in submission.code)
    return reasons if assignment.downloaded and nothing_found and is_damaged else result


def _wanted(course: Course, known: Pinned, term: Term) -> Assignment:
    if known.name:
        wanted = find_assignment(course, known.name)
    elif known.downloaded or "assignments" in course.settings:
        wanted = find_assignment(course, None, known.exercises)
    else:
        return find_assignment(course, None, term.database.setting("exercises"))
    # What the course does not list keeps its rules, and so does what `grade` was given them for.
    return replace(wanted, rules=known.rules) if known.downloaded or not known.name else wanted


def _verify(copy: Course, assignment: Assignment, live: Course) -> None:
    """In a process of its own, as it runs the course's code."""
    if not assignment.exercises:
        return
    command = [sys.executable, "-P", "-m", "gradeck", "course", "verify", str(copy.root)]
    command += [f"--seeds={VERIFIED_SEEDS}", *(f"--exercise={e}" for e in assignment.exercises)]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode:
        report = done.stdout.decode(errors="replace").replace(str(copy.root), str(live.root))
        raise UserError(f"The course is not sound:\n{report}")
