"""A term: its assignments, its people, their work and their marks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from gradeck.classroom.model import GradedStudent, points
from gradeck.classroom.reports.tables import by_name, term_csv
from gradeck.classroom.standing import Standing
from gradeck.classroom.storage.assignments import Assignments, CourseCopies, Pinned
from gradeck.classroom.storage.attempts import Attempt, Attempts, Cases, Origin, new_receipt
from gradeck.classroom.storage.database import Database
from gradeck.classroom.storage.entries import EXCUSE, Entries, Entry, Extension
from gradeck.classroom.storage.people import People, Person
from gradeck.courses import builtin_root
from gradeck.errors import UserError
from gradeck.student.handin.packing import Packed
from grader.course.folder import Course
from grader.results import Result

MAX_STORED_BYTES = 500 * 2**20


class ConflictError(UserError):
    """What a marker had in front of them is no longer so."""


class Term:
    def __init__(self, database: Database, folder: Path) -> None:
        self.database, self.people, self.attempts = database, People(database), Attempts(database)
        self.stored, self.entries = Assignments(database), Entries(database)
        self.courses = CourseCopies(database, folder.resolve() / ".courses")
        self.assignments = self.stored.all()
        # A page of the whole term cannot read thousands of results each time.
        self._standings: dict[str, dict[int, Standing]] = {}

    def standing(self, assignment: Pinned, student: Person) -> Standing:
        """`assignment` may be one that is not saved yet, to see what a regrade would do."""
        with self.database.turn:
            name, number = assignment.name, student.number
            is_saved = self.assignments.get(name) is assignment
            known = self._standings.setdefault(name, {}) if is_saved else {}
            if number not in known:
                known[number] = Standing(assignment, student, self.attempts, self.entries)
            return known[number]

    def standings(self, assignment: Pinned, students: list[Person] | None = None) -> list[Standing]:
        """Those of the roster, and of whoever else has work or an entry."""
        everyone = (self.standing(assignment, one) for one in students or self.students())
        return [one for one in everyone if one.student.enrolled or one.attempts or one.entries]

    def students(self) -> list[Person]:
        students = self.people.students()
        return sorted(students, key=lambda one: by_name(GradedStudent(one.name, one.id)))

    def rows(self, assignment: Pinned) -> list[GradedStudent]:
        return [standing.row for standing in self.standings(assignment)]

    @property
    def counted(self) -> list[Pinned]:
        """What the term adds up. A run of `grade` without `-a` is no part of that."""
        every = list(self.assignments.values())
        return [one for one in every if one.name or not one.downloaded] or every

    def gradebook(self) -> dict[Person, dict[str, GradedStudent]]:
        """Each student's rows, by the assignment's column."""
        students = self.students()
        rows: dict[Person, dict[str, GradedStudent]] = {student: {} for student in students}
        for assignment in self.counted:
            for standing in self.standings(assignment, students):
                rows[standing.student][assignment.column] = standing.row
        return {student: own for student, own in rows.items() if own}

    @property
    def maxima(self) -> dict[str, float]:
        return {assignment.column: assignment.max_score for assignment in self.counted}

    def csv(self) -> bytes:
        rows = [
            {column: replace(row, name=one.name, id=one.id) for column, row in own.items()}
            for one, own in self.gradebook().items()
        ]
        return term_csv(self.maxima, rows)

    def refuse_other_course(self, course: Course, advice: str) -> None:
        if (known := self.database.setting("course")) not in (None, course.id):
            raise UserError(
                f"The work in this folder is for the course {known!r}, not {course.id!r}. "
                f"Give that course with --course, or {advice}."
            )

    def remember(self, course: Course) -> None:
        """So that the next start needs no --course."""
        self.database.set("course", course.id)
        self.database.set(
            "course_folder", None if course.root == builtin_root() else str(course.root)
        )
        self.database.set("order", list(course.settings.get("assignments", ())))

    @contextmanager
    def rearranging(self) -> Iterator[None]:
        """One transaction, in which the people and the assignments may change in any way."""
        with self.database.turn:
            try:
                with self.database.transaction():
                    yield
            finally:
                self.assignments, self._standings = self.stored.all(), {}

    def save(self, assignment: Pinned) -> None:
        with self.database.turn:
            self.stored.save(assignment)
            self.assignments = {**self.assignments, assignment.name: assignment}
            self._standings.pop(assignment.name, None)

    def publish(self, name: str, published: bool) -> None:
        with self.database.turn:
            if self.assignments[name].published != published:
                self.database.run("UPDATE extensions SET reopened = 0 WHERE assignment = ?", name)
                self.save(replace(self.assignments[name], published=published))

    def receive(
        self, name: str, student: Person, work: Packed, origin: Origin, time: int
    ) -> tuple[Attempt, bool]:
        """The attempt, now on disk, and whether it is new: the last one sent again is not."""
        with self._changing(name, student) as standing:
            earlier = standing.attempts
            if earlier and self.attempts.archive(earlier[-1]) == work.archive:
                return earlier[-1], False
            if refusal := standing.refusal(time):
                raise UserError(refusal)
            if sum(attempt.size for attempt in earlier) + len(work.archive) > MAX_STORED_BYTES:
                raise UserError(f"Your attempts may take {MAX_STORED_BYTES >> 20} MB together.")
            receipt, digest = new_receipt(), work.submission.fingerprint()
            attempt = Attempt(
                *(receipt, name, student.number, len(earlier) + 1, time, digest),
                *(len(work.archive), receipt, sorted(work.files), list(work.notes), origin),
            )
            self.attempts.keep(attempt.work, work.archive)
            self.attempts.add(attempt)
        return attempt, True

    def record(self, edition: str, attempt: Attempt, cases: Cases, outcome: Result | str) -> None:
        with self.database.turn:
            self.attempts.record(edition, attempt.work, cases, outcome)
            known = self._standings.get(attempt.assignment, {})
            if attempt.origin.entry:  # in a download, equal files share their verdict
                known.clear()
            known.pop(attempt.person, None)

    def extend(self, name: str, student: Person, deadline: int | None, extra: int) -> None:
        """An attempt that is granted after publishing can be used."""
        with self._changing(name, student) as standing:
            before, reopened = standing.extension, 0
            if standing.assignment.published:
                used = len(standing.attempts)
                reopened = max(before.reopened, used) + extra - before.extra_attempts
            self.entries.extend(name, student.number, Extension(deadline, extra, reopened))

    def enter(self, name: str, student: Person, entry: Entry, seen: int) -> None:
        """`seen` is the entry that the marker was shown, and `entry.work` the work."""
        with self._changing(name, student) as standing:
            latest = standing.latest.get(entry.item)
            if latest and latest.number != seen:
                if _content(latest) == _content(entry):  # the same form, sent twice
                    return
                raise ConflictError(f"{latest.author_name} changed this while you had it open.")
            if entry.item != EXCUSE:
                entry = _checked(entry, standing)
            if latest or not entry.is_blank:
                self.entries.add(name, student.number, entry)

    def prune(self) -> None:
        """Drops the files, verdicts and copies of the course that no assignment uses any more."""
        used = "SELECT edition, work FROM attempts JOIN assignments ON name = assignment"
        with self.database.transaction():
            self.database.run(f"DELETE FROM verdicts WHERE (edition, work) NOT IN ({used})")
            self.database.run("DELETE FROM work WHERE key NOT IN (SELECT work FROM attempts)")
            self.database.run(
                "DELETE FROM courses WHERE digest NOT IN (SELECT course FROM assignments)"
            )

    @contextmanager
    def _changing(self, name: str, student: Person) -> Iterator[Standing]:
        with self.database.transaction():
            try:
                yield self.standing(self.assignments[name], student)
            finally:
                self._standings[name].pop(student.number, None)


def changes(before: list[Standing], after: list[Standing]) -> list[tuple[Standing, str, str]]:
    """Whose marks differ, each with the old one and the new."""
    old = {standing.student.number: shown_mark(standing.row) for standing in before}
    new = ((one, old.get(one.student.number), shown_mark(one.row)) for one in after)
    return [(one, was, now) for one, was, now in new if was and was != now]


def shown_mark(row: GradedStudent) -> str:
    return f"{points(row.score)} / {points(row.max_score)}" if row.has_score else "no mark"


def _checked(entry: Entry, standing: Standing) -> Entry:
    mark = next((m for m in standing.row.marks if (m.exercise, m.name) == entry.item), None)
    if mark is None:
        raise UserError(f"The assignment has no task or question {entry.name!r}.")
    if entry.work != standing.work:
        raise ConflictError("Other work of this student counts now. Look at it again.")
    if entry.points is not None and not 0 <= entry.points <= mark.max_points:
        raise UserError(f"The points must be from 0 to {points(mark.max_points)}.")
    return replace(entry, basis=standing.basis(mark), maximum=mark.max_points)


def _content(entry: Entry) -> tuple[object, ...]:
    return entry.author, entry.points, entry.comment, entry.rubric
