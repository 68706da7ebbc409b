"""What grading says about one submission. Plain data, and the same as its JSON."""

from dataclasses import asdict, dataclass, replace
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
    span: tuple[int, int] | None = None
    """The part of `text` to underline, as the bounds of a slice."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Location":
        return cls(**{**data, "span": tuple(data["span"]) if data.get("span") else None})

    @property
    def carets(self) -> str:
        """What underlines the span, when printed below `text`."""
        start, end = self.span or (0, 0)
        return " " * start + "^" * (end - start)

    def __str__(self) -> str:
        cell = "" if self.cell is None else f", cell {self.cell}"
        return f"{self.file}{cell}, line {self.line}"


@dataclass(frozen=True)
class Slip:
    """A place where a small edit makes the student's code pass."""

    kind: str
    sentence: str
    """What kind of slip it is. It is the same for every slip of the kind, and gives no answer."""
    location: Location
    edit: str | None = None
    """The line as it should read. For instructors: see `Result.without_edits`."""
    is_alternative: bool = False
    """Whether its edit works in place of the slip before it, and not together with that."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Slip":
        return cls(**{**data, "location": Location.from_json(data["location"])})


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
    slips: tuple[Slip, ...] = ()
    """One or two, if the wrong line was found. `location` is then that of the first."""
    behaviour: str | None = None
    """A hash that is equal for answers to one task that give the same wrong results."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Verdict":
        nested = {
            "location": data["location"] and Location.from_json(data["location"]),
            "example": data["example"] and Example(**data["example"]),
            "checks": tuple(CheckResult(**check) for check in data["checks"]),
            "slips": tuple(map(Slip.from_json, data.get("slips", ()))),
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

    def without_edits(self) -> "Result":
        """What a student may see: where each slip is, but not how to put it right."""
        tasks = (
            replace(task, slips=tuple(replace(slip, edit=None) for slip in task.slips))
            for task in self.tasks
        )
        return replace(self, tasks=tuple(tasks))

    def to_json(self) -> dict[str, Any]:
        return {"score": self.score, "max_score": self.max_score, **asdict(self)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Result":
        return cls(tuple(map(Verdict.from_json, data["tasks"])), tuple(data["skipped"]))
