"""One student's outcome on one assignment, which is what every report is made from."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from gradeck.assignments import Question
from grader.results import Result, Verdict
from grader.submission.files import Submission

Item = tuple[str, str]
"""What a mark is for: the exercise, and the name of a task or a written question."""


@dataclass(frozen=True)
class HandMark:
    """What a person entered for a task or a written question."""

    points: float | None
    """Before any late penalty. None leaves a task's own points, as with a comment alone."""
    comment: str = ""
    author: str = ""
    rubric: tuple[str, ...] = ()
    """The lines of the rubric that were ticked."""
    stale: bool = False
    """Whether the work or the verdict has changed since. It still counts. For staff only."""


@dataclass(frozen=True)
class Mark:
    """The points for one task or written question, before any late penalty."""

    exercise: str
    name: str
    max_points: float
    verdict: Verdict | None = None
    """None for a written question, and for a task of work that could not be graded."""
    question: Question | None = None
    by_hand: HandMark | None = None

    @property
    def points(self) -> float | None:
        """None while it waits for a person."""
        if self.by_hand and self.by_hand.points is not None:
            return self.by_hand.points
        return self.verdict.score if self.verdict else None


@dataclass(frozen=True)
class GradedStudent:
    name: str
    id: str = ""
    result: Result | None = None
    problem: str = ""
    """Why there is no result."""
    late: bool = False
    penalty: float = 0
    """The share of the score, from 0 to 1, that lateness costs."""
    notes: tuple[str, ...] = ()
    """What was handed in but not graded, each with its reason."""
    platform: str = ""
    """Whose id `id` is."""
    upload_name: str = ""
    """The path of their page in feedback.zip, as the platform takes it."""
    originals: Mapping[str, str] = field(default_factory=dict)
    """What a file of the submission was called when it was handed in, where that differs."""
    submission: Callable[[], Submission] | None = field(default=None, compare=False)
    """Reads the graded files, so that a class's are never all in memory."""
    received: datetime | None = None
    deadline: datetime | None = None
    """Their own, if they have an extension."""
    seconds_late: int = 0
    """At least this much, where the platform says how late and not when."""
    missing: bool = False
    """Whether they handed in nothing."""
    excused: bool = False
    tasks: Mapping[Item, float] = field(default_factory=dict)
    """The points of each of the assignment's tasks, for where there is no result."""
    questions: tuple[Question, ...] = ()
    by_hand: Mapping[Item, HandMark] = field(default_factory=dict)

    @cached_property
    def marks(self) -> list[Mark]:
        """One for each task, and then one for each written question."""
        hand = self.by_hand.get
        if self.result:
            marks = [
                Mark(t.exercise, t.name, t.max_score, t, None, hand((t.exercise, t.name)))
                for t in self.result.tasks
            ]
        else:
            marks = [Mark(*item, full, by_hand=hand(item)) for item, full in self.tasks.items()]
        return marks + [Mark(*q.item, q.points, None, q, hand(q.item)) for q in self.questions]

    @cached_property
    def has_score(self) -> bool:
        """Work that has no result has a score once a person has marked each of its tasks."""
        needed = [mark for mark in self.marks if not mark.question] or self.marks
        by_hand = bool(needed) and all(mark.points is not None for mark in needed)
        return not self.excused and (bool(self.result) or by_hand)

    @property
    def unmarked(self) -> list[Mark]:
        """The written questions that the score still lacks."""
        return [mark for mark in self.marks if mark.points is None] if self.has_score else []

    @cached_property
    def before_penalty(self) -> float:
        return round(sum(mark.points or 0 for mark in self.marks), 2) if self.has_score else 0

    @property
    def score(self) -> float:
        return round(self.before_penalty * (1 - self.penalty), 2)

    @cached_property
    def max_score(self) -> float:
        return round(sum(mark.max_points for mark in self.marks), 2)

    @property
    def share(self) -> float:
        return self.score / self.max_score if self.max_score else 0

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.id not in ("", self.name) else self.name

    @property
    def remarks(self) -> tuple[str, ...]:
        return (*self.notes, *(self.result.skipped if self.result else ()))

    @property
    def exercises(self) -> dict[str, list[Verdict]]:
        tasks = defaultdict(list)
        for task in self.result.tasks if self.result else ():
            tasks[task.exercise].append(task)
        return dict(tasks)

    @property
    def exercise_scores(self) -> dict[str, float]:
        """With the marks by hand, and before any late penalty."""
        scores = defaultdict[str, float](float)
        for mark in self.marks if self.has_score else ():
            scores[mark.exercise] += mark.points or 0
        return {name: round(score, 2) for name, score in scores.items()}


def points(value: float) -> str:
    """A mark with at most two decimals, and none that it does not need."""
    return f"{value:.2f}".rstrip("0").rstrip(".")
