"""Where one student stands in one assignment: what is taken, what is late, and what counts."""

from dataclasses import replace
from datetime import datetime

from gradeck.classroom.answers import answer_digest
from gradeck.classroom.model import GradedStudent, HandMark, Mark, points
from gradeck.classroom.storage.assignments import Pinned
from gradeck.classroom.storage.attempts import Attempt, Attempts, Cases, Origin, Score
from gradeck.classroom.storage.entries import EXCUSE, Entries, Entry
from gradeck.classroom.storage.people import Person
from gradeck.terminal import count
from gradeck.times import local, shown
from grader.results import Result
from grader.submission.files import Submission

WAITING = "It is waiting to be graded."
FAILED = "The grader failed on it. The work is safe, and your instructor can grade it again."
_UNGRADED = "could not be graded:"
UNKNOWN_DELAY = "The download does not say how late this is, so it bears the least penalty."


class Standing:
    """Worked out afresh after each change, so an extension applies to earlier work too."""

    def __init__(
        self, assignment: Pinned, student: Person, store: Attempts, entries: Entries
    ) -> None:
        self.assignment, self.policy, self.student = assignment, assignment.policy, student
        self.store, self.attempts = store, store.of(assignment.name, student.number)
        self.extension = entries.extension(assignment.name, student.number)
        self.entries = entries.of(assignment.name, student.number)
        self.latest = {entry.item: entry for entry in self.entries}
        self.candidates = self._candidates()
        self.counting = self._counting()
        self._row: GradedStudent | None = None

    @property
    def deadline(self) -> int | None:
        return self.policy.deadline and max(self.policy.deadline, self.extension.deadline or 0)

    def attempts_left(self, now: int) -> int | None:
        """None for no limit."""
        if self._is_closed(now):
            return max(self.extension.reopened - len(self.attempts), 0)
        limit = self.policy.attempts
        return limit and max(limit + self.extension.extra_attempts - len(self.attempts), 0)

    def refusal(self, now: int) -> str:
        """Why no work is taken, or nothing if it is."""
        if self.assignment.downloaded:
            return "This assignment is handed in on your learning platform."
        if self.policy.opens and now < self.policy.opens:
            return f"This assignment opens on {shown(self.policy.opens, self.policy.timezone)}."
        if self.attempts_left(now) != 0:
            return ""
        if self._is_closed(now):
            return "The marks are published, so no more work is taken."
        return f"You have used your {count(len(self.attempts), 'attempt')}."

    def sees_marks(self, now: int) -> bool:
        """Even a score says something of the secret cases, so nobody sees one and tries again."""
        return self.assignment.published and bool(self.refusal(now))

    def seconds_late(self, time: int | None) -> int:
        return max(time - self.deadline, 0) if self.deadline and time else 0

    def lateness(self, time: int | None) -> str:
        """What it costs to hand in at this time, or nothing if that is on time."""
        if not self.seconds_late(time):
            return ""
        penalty = self.policy.penalty(self.seconds_late(time))
        if penalty == 1:
            return "earns nothing"
        return f"loses {points(100 * penalty)}%" if penalty else "loses nothing"

    def penalty(self, attempt: Attempt) -> float:
        # A deadline alone closes the server. What a platform has accepted needs a stated penalty.
        if attempt.origin.entry and not self.policy.late_penalty.is_stated:
            return 0
        return self.policy.penalty(self._delay(attempt)) if self.deadline else 0

    def score(self, attempt: Attempt, cases: Cases = "secret") -> Score | None:
        return self.store.score(self.assignment.edition, attempt, cases)

    def _candidates(self) -> list[Attempt]:
        """The attempts that may count. One that is too late to earn anything displaces none."""
        earning = [attempt for attempt in self.attempts if self.penalty(attempt) < 1]
        if earning and self.policy.counts == "best":
            return earning
        return (earning or self.attempts)[-1:]

    def _counting(self) -> Attempt | None:
        """The attempt that gives the mark. While that is unknown, the one that it waits for.

        Written answers are marked only afterwards, so here each is taken to earn full marks, and
        of two equal attempts the later counts.
        """
        written = sum(question.points for question in self.assignment.questions)

        def worth(attempt: Attempt, score: float) -> tuple[float, int]:
            order = attempt.number if self.assignment.questions else -attempt.number
            return round((score + written) * (1 - self.penalty(attempt)), 6), order

        scored, failed, full = {}, [], 0.0
        for attempt in self.candidates[::-1]:
            if (score := self.score(attempt)) is None:
                return attempt
            if score.points is None:
                failed.append(attempt)
            else:
                scored[worth(attempt, score.points)], full = attempt, score.max_points or 0
        best = max(scored, default=(-1, 0))
        # An attempt that could not be graded holds the mark back if it might be the best.
        return next((one for one in failed if worth(one, full)[0] > best[0]), scored.get(best))

    @property
    def row(self) -> GradedStudent:
        """The student's row of the gradebook."""
        # Not a cached_property: in Python 3.11 its lock would deadlock with the database's.
        self._row = self._row or self._final()
        return self._row

    def _final(self) -> GradedStudent:
        row = self.graded(self.counting, "secret")
        has_left = not (self.student.enrolled or self.student.alias)
        notes = [*row.notes, *(["No longer on the roster."] if has_left else [])]
        for other in self.candidates if row.result and len(self.candidates) > 1 else ():
            if (score := self.score(other)) and score.problem:
                notes.append(f"Attempt {other.number} {_UNGRADED} {score.problem}")
        excuse = self.latest.get(EXCUSE)
        row = replace(
            row,
            notes=tuple(notes),
            excused=bool(excuse and excuse.points is not None),
            tasks={(exercise, name): full for exercise, name, full in self.assignment.tasks},
            questions=self.assignment.questions,
        )
        if not self.entries:
            return row
        by_hand = {
            entry.item: HandMark(
                *(entry.points, entry.comment, entry.author_name, entry.rubric),
                stale=self._is_stale(entry, mark),
            )
            for mark in row.marks
            if (entry := self.latest.get((mark.exercise, mark.name))) and not entry.is_blank
        }
        return replace(row, by_hand=by_hand)

    def graded(self, attempt: Attempt | None, cases: Cases) -> GradedStudent:
        """One attempt as the grader saw it, with nothing that a person entered."""
        origin = attempt.origin if attempt else Origin()
        name, own_id = origin.name or self.student.name, origin.id or self.student.id
        row = GradedStudent(name, own_id, deadline=self._local(self.deadline))
        if attempt is None:
            return replace(row, problem="Nothing was handed in.", missing=True)
        outcome = origin.problem or self.store.outcome(self.assignment.edition, attempt.work, cases)
        penalty = self.penalty(attempt)
        is_least = not (
            attempt.received or origin.seconds_late
        ) and 0 < penalty < self.policy.penalty(2**40)
        return replace(
            row,
            result=outcome if isinstance(outcome, Result) else None,
            problem="" if isinstance(outcome, Result) else outcome or WAITING,
            late=bool(self._delay(attempt)),
            seconds_late=origin.seconds_late if self._delay(attempt) else 0,
            penalty=penalty,
            notes=(*attempt.notes, *([UNKNOWN_DELAY] if is_least else [])),
            platform=origin.platform,
            upload_name=origin.upload_name,
            originals=origin.originals,
            submission=lambda: Submission(self.store.files(attempt)),
            received=self._local(attempt.received),
        )

    def basis(self, mark: Mark) -> str:
        """Changes when what a person would look at to give this mark does."""
        if not self.counting:
            return ""
        if mark.question:
            return answer_digest(mark.question, self.store.files(self.counting))
        return f"{self.counting.digest} {mark.verdict and float(mark.verdict.score)}"

    @property
    def work(self) -> str:
        """Names the files that count."""
        return self.counting.work if self.counting else ""

    def _is_stale(self, entry: Entry, mark: Mark) -> bool:
        is_same_answer = mark.question and entry.work == self.work  # spares reading the files
        is_same = is_same_answer or entry.basis == self.basis(mark)
        return not is_same or entry.maximum != mark.max_points

    def _is_closed(self, now: int) -> bool:
        return self.assignment.published and now > (self.extension.deadline or 0)

    def _delay(self, attempt: Attempt) -> int:
        """In seconds. A platform that says only "late" is taken to mean by one."""
        if attempt.received and self.deadline:
            return self.seconds_late(attempt.received)
        is_late = attempt.origin.late and not self.extension.deadline
        return (attempt.origin.seconds_late or 1) if is_late else 0

    def _local(self, time: int | None) -> datetime | None:
        """The times in a download are in no stated zone."""
        moment = local(time, self.policy.timezone) if time else None
        return moment.replace(tzinfo=None) if moment and self.assignment.downloaded else moment


def for_student(row: GradedStudent) -> GradedStudent:
    """Without repaired lines, and without the grader's failures, which may quote the course."""
    return replace(
        row,
        result=row.result and row.result.without_edits(),
        problem=row.problem and FAILED,
        notes=tuple(note for note in row.notes if _UNGRADED not in note),
    )
