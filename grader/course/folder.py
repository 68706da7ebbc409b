"""A course folder and its `exercises/course.toml`. Reading it runs none of the course's code."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.errors import CourseError, GraderError
from grader.limits import Limits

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

    @cached_property
    def settings_file(self) -> Path:
        return self.root / "exercises" / "course.toml"

    @property
    def is_handout(self) -> bool:
        return (self.root / RECORDED).is_dir()

    @property
    def libraries(self) -> list[str]:
        return list(self.settings.get("libraries", ()))

    def starter(self, exercise: str) -> Path:
        """A script or a notebook, which may lie in a package."""
        return self.settings_file.parent / self.starters.get(exercise, f"{exercise}.py")

    def lesson(self, exercise: str) -> Path:
        return self.root / "exercises" / f"{exercise}.md"

    def module_name(self, exercise: str) -> str:
        return self.starters[exercise].rpartition(".")[0].replace("/", ".")

    def reference(self, exercise: str) -> Path:
        """In `solutions/`, at the top or in the package that its starter is in."""
        nested = (self.root / "solutions" / self.starters.get(exercise, exercise)).with_suffix(
            ".py"
        )
        return nested if nested.is_file() else self.root / "solutions" / f"{exercise}.py"

    @cached_property
    def starters(self) -> dict[str, str]:
        """Each exercise's, by its path in `exercises/`."""
        listed = {exercise_name(n): n.replace(".", "/") for n in self.settings["exercises"]}
        found = {}
        for name in self.exercises:
            endings = tuple(f"/{listed.get(name, name)}{suffix}" for suffix in (".py", ".ipynb"))
            paths = [path for path in self._files if f"/{path}".endswith(endings)]
            found[name] = min(paths, key=len, default=f"{name}.py")
        return found

    @cached_property
    def support(self) -> dict[str, Path]:
        """The modules and data in `exercises/` that are no starter or lesson, by their paths."""
        checked = {path.stem for path in (self.root / "solutions" / "checks").glob("*.py")}
        names = {*map(exercise_name, self.settings["exercises"]), *(checked - {"__init__"})}
        own = {f"{name}{suffix}" for name in names for suffix in (".py", ".ipynb", ".md")}
        own |= {*self.starters.values(), self.settings_file.name}
        return {path: file for path, file in self._files.items() if path not in own}

    def public_files(self, exercises: Iterable[str] | None = None) -> dict[str, Path]:
        """What a student's workspace gets for these exercises, by path."""
        chosen = self.exercises if exercises is None else tuple(exercises)
        own = [*(self.starters[name] for name in chosen), *(f"{name}.md" for name in chosen)]
        return {**self.support, **{path: self._files[path] for path in own if path in self._files}}

    @cached_property
    def _files(self) -> dict[str, Path]:
        return files_in(self.settings_file.parent)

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
        digest = hashlib.sha256(repr((self.exercises, self.limits, self.libraries)).encode())
        for folder in ("exercises", "solutions"):
            for path, file in files_in(self.root / folder).items():
                if not path.endswith((".md", self.settings_file.name)):
                    digest.update(f"{folder}/{path}".encode() + file.read_bytes())
        return digest.hexdigest()


def files_in(folder: Path) -> dict[str, Path]:
    """By relative path, without hidden files, caches and editors' backups."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        path.as_posix(): folder / path
        for path in paths
        if not any(part.startswith((".", "__pycache__")) or part[-1] == "~" for part in path.parts)
    }


def exercise_name(listed: str) -> str:
    """An exercise may be listed with its package, as "mytorch.nn.linear"."""
    return re.split(r"[./]", listed)[-1]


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
    if not (_is_list_of_names(names) and names):
        raise CourseError(f'{path}: list the module names, as in exercises = ["layer_norm"].')
    names = list(map(exercise_name, names))
    if len(set(names)) < len(names):
        raise CourseError(f"{path}: an exercise is listed twice.")
    if not _is_list_of_names(settings.get("libraries", [])):
        raise CourseError(
            f'{path}: list the libraries as they are imported: libraries = ["torch"].'
        )
    seeding = settings.get("before_each_cell", {})
    if not (isinstance(seeding, dict) and all(isinstance(code, str) for code in seeding.values())):
        raise CourseError(f'{path}: [before_each_cell] takes lines such as hw1 = "seed = 42".')
    if (root / RECORDED).is_dir():  # a handout may hold only some assignments
        names = [name for name in names if (root / "solutions" / "checks" / f"{name}.py").is_file()]
    limits = _limits(settings.get("limits", {}), path)
    return Course(root.resolve(), settings["id"], settings["title"], tuple(names), limits, settings)


def _is_list_of_names(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(name, str) and all(map(str.isidentifier, re.split(r"[./]", name)))
        for name in value
    )


def _limits(table: Any, path: Path) -> Limits:
    known = [field.name for field in fields(Limits)]
    if not isinstance(table, dict) or set(table) - set(known):
        raise CourseError(f"{path}: [limits] takes {', '.join(known)}.")
    for name, value in table.items():
        if type(value) not in (int, float) or not 0 < value < 1e9:
            raise CourseError(f"{path}: limits.{name} must be a number above 0.")
    return Limits(**table)
