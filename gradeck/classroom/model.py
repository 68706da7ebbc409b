"""One student's outcome, which is what every report is made from."""

from collections import defaultdict
from dataclasses import dataclass

from grader.results import Result, Verdict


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

    @property
    def score(self) -> float:
        return round(self.result.score * (1 - self.penalty), 2) if self.result else 0

    @property
    def share(self) -> float:
        return self.score / self.result.max_score if self.result and self.result.max_score else 0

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
        return {
            name: round(sum(task.score for task in tasks), 2)
            for name, tasks in self.exercises.items()
        }


def points(value: float) -> str:
    """A mark with at most two decimals, and none that it does not need."""
    return f"{value:.2f}".rstrip("0").rstrip(".")
