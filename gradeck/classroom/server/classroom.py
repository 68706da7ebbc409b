"""One assignment of one class: its people, its terms, and the work that comes in."""

import secrets
import threading
from collections.abc import Sequence
from dataclasses import replace

from gradeck.assignments import read_assignments
from gradeck.classroom.conditions import conditions
from gradeck.classroom.judges import Setup
from gradeck.classroom.reports.pages import Pages
from gradeck.classroom.server.marks import Marks
from gradeck.classroom.server.queue import Grading, Plan
from gradeck.classroom.standing import Standing
from gradeck.classroom.storage.attempts import Attempt, Attempts
from gradeck.classroom.storage.database import Database
from gradeck.classroom.storage.people import People, Person
from gradeck.classroom.store import SEED_BITS
from gradeck.errors import UserError
from gradeck.student.handin.packing import Packed
from grader.course.folder import Course, load_course

MAX_STORED_BYTES = 500 * 2**20


class Classroom:
    def __init__(
        self, database: Database, setup: Setup, exercises: Sequence[str] | None, jobs: int
    ) -> None:
        """Without `exercises`, those of the last run stay chosen."""
        self.database, self.people, self.attempts = database, People(database), Attempts(database)
        self._setup, self._jobs = setup, jobs
        self._chosen = exercises or database.setting("exercises")
        self.seed: int = database.setting("seed") or secrets.randbits(SEED_BITS) + 1
        self._grading: Grading | None = None
        self._reopening = threading.Lock()
        self._open(setup.course, regrade=False)

    def close(self) -> None:
        with self._reopening:
            if self._grading:
                self._grading.close()

    def regrade(self) -> None:
        """Reads the course again. If it has a fault, nothing changes."""
        with self._reopening:
            self._open(load_course(self.course.root), regrade=True)

    @property
    def published(self) -> bool:
        return bool(self.database.setting("published"))

    def publish(self, published: bool) -> None:
        self.database.set("published", published)

    def standing(self, student: Person) -> Standing:
        return Standing(student, self.attempts.of(student.number), self.policy, self.published)

    def marks(self, student: Person) -> Marks:
        return Marks(self.standing(student), self.attempts)

    def class_marks(self) -> list[Marks]:
        everyone = map(self.marks, self.people.students())
        return [one for one in everyone if one.standing.student.enrolled or one.standing.attempts]

    def receive(self, student: Person, work: Packed, time: int) -> tuple[Attempt, bool]:
        """The attempt, now on disk, and whether it is new: the last one sent again is not."""
        with self.database.transaction():
            standing = self.standing(student)
            earlier = standing.attempts
            if earlier and self.attempts.archive(earlier[-1]) == work.archive:
                return earlier[-1], False
            if refusal := standing.refusal(time):
                raise UserError(refusal)
            if sum(attempt.size for attempt in earlier) + len(work.archive) > MAX_STORED_BYTES:
                raise UserError(f"Your attempts may take {MAX_STORED_BYTES >> 20} MB together.")
            attempt = self.attempts.add(student.number, len(earlier) + 1, time, work)
        assert self._grading
        self._grading.add(attempt)
        return attempt, True

    def _open(self, course: Course, regrade: bool) -> None:
        self._refuse_other_assignment(course)
        policy, exercises = read_assignments(course)[0].policy, course.select(self._chosen)
        for reference in map(course.reference, exercises):
            if not reference.is_file():
                raise UserError(f"{reference} is missing. Serve the course itself, not a handout.")
        plan = Plan(replace(self._setup, course=course), exercises, self.seed, self._jobs)
        replaced, self._grading = self._grading, Grading(plan, self.attempts)
        if replaced:
            replaced.close()
        self.course, self.policy, self.exercises = course, policy, exercises
        self.pages = Pages(course)
        try:
            self._record(conditions(plan.setup, exercises, self.seed), regrade)
        finally:
            self._grading.start()

    def _refuse_other_assignment(self, course: Course) -> None:
        """Work that is already in would be marked for what it was never meant to be."""
        if not self.attempts.progress()[1]:
            return
        if (known := self.database.setting("course")) != course.id:
            raise UserError(
                f"The work in this folder is for the course {known!r}, not {course.id!r}. "
                "Give that course with --course, or another folder with --data."
            )
        if (before := self.database.setting("exercises")) and not {*before} & {*self._chosen}:
            raise UserError(
                f"The work in this folder is for {', '.join(before)}. "
                "Give each assignment its own folder with --data."
            )

    def _record(self, current: str, regrade: bool) -> None:
        """Results last as long as their conditions. Work that was not graded is tried again."""
        with self.database.transaction():
            unchanged = self.database.setting("conditions") == current
            self.attempts.forget_results(only_failed=unchanged and not regrade)
            self.database.set("conditions", current)
            self.database.set("course", self.course.id)
            self.database.set("exercises", self._chosen)
            self.database.set("seed", self.seed)
