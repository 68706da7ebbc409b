"""What grading says about one submission. Plain data, and the same as its JSON."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Status = Literal["passed", "failed", "error", "timeout", "todo"]


@dataclass(frozen=True)
class CheckResult:
    name: str
    passed: bool


@dataclass(frozen=True)
class Location:
    """A line of the student's own code. In a notebook, `line` counts within `cell`."""

    file: str
    line: int
    text: str
    cell: int | None = None

    def __str__(self) -> str:
        cell = "" if self.cell is None else f", cell {self.cell}"
        return f"{self.file}{cell}, line {self.line}"


@dataclass(frozen=True)
class Example:
    """The smallest public case that fails, as preformatted text."""

    inputs: str
    expected: str
    actual: str
    printed: str = ""


@dataclass(frozen=True)
class Verdict:
    """One task's result."""

    exercise: str
    name: str
    status: Status
    score: float
    max_score: float
    mistake: str | None = None
    message: str = ""
    hint: str = ""
    card: str | None = None
    """The block id, without `^`, of the lesson card that teaches the mistake."""
    helper: str | None = None
    """Another of the student's functions that is to blame."""
    file: str | None = None
    location: Location | None = None
    example: Example | None = None
    checks: tuple[CheckResult, ...] = ()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Verdict":
        nested = {
            "location": data["location"] and Location(**data["location"]),
            "example": data["example"] and Example(**data["example"]),
            "checks": tuple(CheckResult(**check) for check in data["checks"]),
        }
        return cls(**{**data, **nested})


@dataclass(frozen=True)
class Result:
    tasks: tuple[Verdict, ...]
    skipped: tuple[str, ...] = ()
    """Files that could not be read, each with its reason."""

    @property
    def score(self) -> float:
        return round(sum(task.score for task in self.tasks), 2)

    @property
    def max_score(self) -> float:
        return round(sum(task.max_score for task in self.tasks), 2)

    @property
    def passed(self) -> bool:
        return all(task.status == "passed" for task in self.tasks)

    def to_json(self) -> dict[str, Any]:
        return {"score": self.score, "max_score": self.max_score, **asdict(self)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Result":
        return cls(tuple(map(Verdict.from_json, data["tasks"])), tuple(data["skipped"]))
