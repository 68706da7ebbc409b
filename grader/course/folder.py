"""A course folder and its `exercises/course.toml`. Reading it runs none of the course's code."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from grader.errors import CourseError, GraderError
from grader.limits import Limits as Limits

RECORDED = Path("solutions", "recorded")
"""Where a handout keeps the results of the private code that it lacks."""


@dataclass(frozen=True)
class Course:
    root: Path
    id: str
    title: str
    exercises: tuple[str, ...]
    limits: Limits
    settings: Mapping[str, Any]
    """The whole of course.toml, for the tables that others read."""

    @property
    def settings_file(self) -> Path:
        return self.root / "exercises" / "course.toml"

    @property
    def is_handout(self) -> bool:
        return (self.root / RECORDED).is_dir()

    def starter(self, exercise: str) -> Path:
        return self.root / "exercises" / f"{exercise}.py"

    def lesson(self, exercise: str) -> Path:
        return self.root / "exercises" / f"{exercise}.md"

    def reference(self, exercise: str) -> Path:
        return self.root / "solutions" / f"{exercise}.py"

    def select(self, names: Iterable[str] | None) -> tuple[str, ...]:
        """The named exercises in the course's order, or all of them."""
        wanted = set(names or self.exercises)
        if unknown := sorted(wanted - set(self.exercises)):
            header = f"def {unknown[0]}(".encode()
            homes = [name for name in self.exercises if header in self.starter(name).read_bytes()]
            advice = "That function is in" if homes else "Choose from"
            choices = ", ".join(homes or self.exercises)
            raise GraderError(f"There is no exercise {unknown[0]!r}. {advice}: {choices}.")
        return tuple(name for name in self.exercises if name in wanted)

    def fingerprint(self) -> str:
        """Changes whenever a mark could."""
        digest = hashlib.sha256(repr((self.exercises, self.limits)).encode())
        for folder in ("exercises", "solutions"):
            for path in sorted((self.root / folder).rglob("*.py")):
                digest.update(path.relative_to(self.root).as_posix().encode() + path.read_bytes())
        return digest.hexdigest()


def is_course(root: Path) -> bool:
    return (root / "exercises" / "course.toml").is_file()


def load_course(root: Path) -> Course:
    path = root / "exercises" / "course.toml"
    if not is_course(root):
        raise CourseError(
            f"{root} is not a course: it has no exercises/course.toml. "
            "`gradeck course new DIR` makes one."
        )
    import tomllib  # not at the top, as decks of one's own notes need no course

    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise CourseError(f"{path}: {error}") from None
    for key in ("id", "title"):
        if not isinstance(settings.get(key), str):
            raise CourseError(f'{path}: add a line such as {key} = "deep-learning".')
    names = settings.get("exercises")
    if not (isinstance(names, list) and names and all(str(n).isidentifier() for n in names)):
        raise CourseError(f'{path}: list the module names, as in exercises = ["layer_norm"].')
    if len(set(names)) < len(names):
        raise CourseError(f"{path}: an exercise is listed twice.")
    limits = _limits(settings.get("limits", {}), path)
    return Course(root.resolve(), settings["id"], settings["title"], tuple(names), limits, settings)


def _limits(table: Any, path: Path) -> Limits:
    known = [field.name for field in fields(Limits)]
    if not isinstance(table, dict) or set(table) - set(known):
        raise CourseError(f"{path}: [limits] takes {', '.join(known)}.")
    for name, value in table.items():
        if type(value) not in (int, float) or not 0 < value < 1e9:
            raise CourseError(f"{path}: limits.{name} must be a number above 0.")
    return Limits(**table)
