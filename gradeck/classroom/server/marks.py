"""From attempts to the rows that the class page, feedback pages and gradebook are made of."""

from dataclasses import dataclass, replace

from gradeck.classroom.model import GradedStudent
from gradeck.classroom.standing import Standing
from gradeck.classroom.storage.attempts import Attempt, Attempts, Cases
from grader.results import Result

WAITING = "It is waiting to be graded."
FAILED = "The grader failed on it. The work is safe, and your instructor can grade it again."


@dataclass(frozen=True)
class Marks:
    standing: Standing
    store: Attempts

    def counting(self) -> Attempt | None:
        """The attempt that gives the mark. While that is unknown, the one that it waits for."""
        scored, failed, full = [], [], 0.0
        for attempt in self.standing.candidates[::-1]:
            score = self.store.score(attempt, "secret")
            if score is None:
                return attempt
            if score.points is None:
                failed.append(attempt)
            else:
                scored.append((self.after_penalty(attempt, score.points), -attempt.number, attempt))
                full = score.max_points or 0
        mark, _, best = max(scored, key=lambda found: found[:2], default=(-1, 0, None))
        # An attempt that could not be graded holds the mark back if it might be the best.
        return next((one for one in failed if self.after_penalty(one, full) > mark), best)

    def after_penalty(self, attempt: Attempt, score: float) -> float:
        return score * (1 - self.standing.penalty(attempt.received))

    def graded(self, attempt: Attempt, cases: Cases, *, for_student: bool) -> GradedStudent:
        outcome = self.store.outcome(attempt, cases)
        row = GradedStudent(
            self.standing.student.name,
            self.standing.student.id,
            late=bool(self.standing.seconds_late(attempt.received)),
            penalty=self.standing.penalty(attempt.received),
            notes=tuple(attempt.notes),
        )
        if isinstance(outcome, Result):
            return replace(row, result=outcome)
        return replace(row, problem=(FAILED if for_student else outcome) if outcome else WAITING)

    def final(self) -> GradedStudent:
        """The student's row of the gradebook."""
        student, attempt = self.standing.student, self.counting()
        if attempt is None:
            return GradedStudent(student.name, student.id, problem="Nothing was handed in.")
        row = self.graded(attempt, "secret", for_student=False)
        notes = [] if student.enrolled else ["No longer on the roster."]
        for other in self.standing.candidates:
            score = self.store.score(other, "secret")
            if row.result and score and score.problem:
                notes.append(f"Attempt {other.number} could not be graded: {score.problem}")
        return replace(row, notes=(*row.notes, *notes))
