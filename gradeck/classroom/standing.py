"""Where one student stands under the course's policy."""

from dataclasses import dataclass

from gradeck.classroom.model import points
from gradeck.classroom.storage.attempts import Attempt
from gradeck.classroom.storage.people import Person
from gradeck.policy import Policy
from gradeck.terminal import count


@dataclass(frozen=True)
class Standing:
    """Worked out afresh each time, so a new deadline or extension applies to earlier work too."""

    student: Person
    attempts: list[Attempt]
    policy: Policy
    published: bool

    @property
    def deadline(self) -> int | None:
        return self.policy.deadline and max(self.policy.deadline, self.student.extension or 0)

    @property
    def attempts_left(self) -> int | None:
        limit = self.policy.attempts
        return limit and max(limit + self.student.extra_attempts - len(self.attempts), 0)

    def refusal(self, now: int) -> str:
        """Why no more work is taken, or nothing if it is."""
        if self.published and now > (self.student.extension or 0):
            return "The marks are published, so no more work is taken."
        if self.attempts_left == 0:
            return f"You have used your {count(len(self.attempts), 'attempt')}."
        return ""

    def sees_marks(self, now: int) -> bool:
        """Even a score says something of the secret cases, so nobody sees one and tries again."""
        return self.published and bool(self.refusal(now))

    def seconds_late(self, time: int) -> int:
        return max(time - self.deadline, 0) if self.deadline else 0

    def penalty(self, time: int) -> float:
        return self.policy.penalty(self.seconds_late(time))

    def lateness(self, time: int) -> str:
        """What it costs to hand in at this time, or nothing if that is on time."""
        if not self.seconds_late(time):
            return ""
        penalty = self.penalty(time)
        if penalty == 1:
            return "earns nothing"
        return f"loses {points(100 * penalty)}%" if penalty else "loses nothing"

    @property
    def candidates(self) -> list[Attempt]:
        """The attempts that may count. One that is too late to earn anything displaces none."""
        earning = [a for a in self.attempts if self.penalty(a.received) < 1]
        if earning and self.policy.counts == "best":
            return earning
        return (earning or self.attempts)[-1:]
