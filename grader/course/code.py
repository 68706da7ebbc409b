"""Imports a course's own modules, and leaves `sys.path` alone.

Imports start inside `solutions/`. The support files of `exercises/` are there too, and a reference
takes the place of its starter among them, as a student's file would.
"""

import builtins
import io
import itertools
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext, redirect_stdout
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from grader.course.folder import Course
from grader.errors import CourseError

PREFIX = "course:"
"""What the file names of a course's code start with, in place of their paths."""
_CHECKS = ("checks", "hidden")
_serial = itertools.count()


class CourseCode:
    def __init__(self, course: Course) -> None:
        self.root = course.root / "solutions"
        self._course = course
        self._imports: dict[str, set[str]] = {}
        """Each module that has been loaded, with the course's modules that it imports."""
        self._prefix = f"_gradeck_course_{next(_serial)}"

    def path(self, name: str) -> Path:
        """A module's file, which need not exist."""
        if exercise := self._exercises.get(name):
            return self._course.reference(exercise)
        stem = name.replace(".", "/")
        own, support = self.root / f"{stem}.py", self._course.support
        found = support.get(f"{stem}.py") or support.get(f"{stem}/__init__.py")
        return found if found and not own.is_file() else own

    def reference(self, exercise: str) -> ModuleType:
        return self.module(self._course.module_name(exercise))

    def module(self, name: str) -> ModuleType:
        if self._full_name(name) in sys.modules:
            return self._load(name)
        if not self._exists(name):
            path = self.path(name)
            raise CourseError(f"{path} is missing. Write it, or take its name out of course.toml.")
        with self.blamed(self.path(name)):
            return self._load(name)

    def files_of(self, exercise: str) -> set[Path]:
        """The files on which all that was done with the exercise depends. Some may not exist."""
        # Every exercise's checks are loaded just to learn the names of the tasks.
        names = [name for name in self._imports if name.partition(".")[0] not in _CHECKS]
        names += [f"{folder}.{exercise}" for folder in (*_CHECKS, "mistakes")]
        for name in names:
            names += self._imports.get(name, set()).difference(names)
        own = self._course.starter(exercise), self._course.reference(exercise)
        others = (path for path in self.root.iterdir() if path.suffix not in (".py", ""))
        return {*map(self.path, names), *own, *others}

    def near_data(self) -> AbstractContextManager[None]:
        """The course's code opens its data files by the paths that a student's does."""
        return chdir(self._course.settings_file.parent) if self._course.support else nullcontext()

    @contextmanager
    def blamed(self, path: Path) -> Iterator[None]:
        """Reports an exception as the author's error, with the line in the course."""
        try:
            with self.near_data():
                yield
        except CourseError:
            raise
        except Exception as error:
            frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
            if isinstance(error, SyntaxError):
                frames.append((error.filename or "", error.lineno))
            places = [
                f"{self.path(file.removeprefix(PREFIX))}, line {line}"
                for file, line in frames
                if file.startswith(PREFIX)
            ]
            place = places[-1] if places else path
            raise CourseError(f"{place}: {type(error).__name__}: {error}") from None

    def _full_name(self, name: str) -> str:
        return f"{self._prefix}_{name.replace('.', '_')}"

    def _load(self, name: str) -> ModuleType:
        if (full_name := self._full_name(name)) in sys.modules:
            return sys.modules[full_name]
        if not self._exists(name):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        path, module = self.path(name), ModuleType(full_name)
        sys.modules[full_name] = module
        self._imports.setdefault(name, set())
        exercise = self._exercises.get(name)
        module.__file__ = str(self._course.starter(exercise) if exercise else path)  # near the data
        importer = partial(self._import, f"{name}.__init__" if path.stem == "__init__" else name)
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": importer}
        if self._may_travel(name):  # as code, since no worker can read the course
            cloudpickle.register_pickle_by_value(module)
        if path.is_file():
            try:
                code = compile(path.read_bytes(), PREFIX + name, "exec", dont_inherit=True)
                with nullcontext() if name.startswith(_CHECKS) else redirect_stdout(io.StringIO()):
                    exec(code, vars(module))
            except BaseException:
                del sys.modules[full_name]
                raise
        return module

    @cached_property
    def _exercises(self) -> dict[str, str]:
        return {self._course.module_name(name): name for name in self._course.exercises}

    def _exists(self, name: str) -> bool:
        folder = name.replace(".", "/") + "/"
        modules = (*self._course.support, *(f"{m.replace('.', '/')}.py" for m in self._exercises))
        return (
            self.path(name).is_file()
            or ((name in (*_CHECKS, "mistakes") or "." in name) and (self.root / folder).is_dir())
            or any(path.startswith(folder) and path.endswith(".py") for path in modules)
        )

    def _may_travel(self, name: str) -> bool:
        path = self.path(name)
        is_private = path.is_file() and path.is_relative_to(self.root)
        return name.partition(".")[0] in _CHECKS or not is_private

    def _import(
        self,
        importer: str,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        if level:
            name = ".".join(filter(None, [*importer.split(".")[:-level], name]))
        elif name in self._course.exercises and fromlist:
            name = self._course.module_name(name)
        parts = name.split(".")
        if parts[0] == "solutions":
            raise ImportError("imports start inside solutions/, so leave out `solutions.`")
        if name and not self._exists(parts[0]):
            return __import__(name, None, None, fromlist or ())
        folder = importer.partition(".")[0]
        if folder in _CHECKS and (not self._may_travel(name) or (folder, parts[0]) == _CHECKS):
            raise ImportError(
                f"checks go to students, so they cannot import {name}. "
                "Put what they need in checks/helpers.py."
            )
        chain = [self._load(".".join(parts[: n + 1])) for n in range(len(parts))]
        for parent, part, child in zip(chain, parts[1:], chain[1:], strict=False):
            vars(parent).setdefault(part, child)
        used = {name, *(f"{name}.{member}" for member in fromlist or ())}
        self._imports[importer.removesuffix(".__init__")].update(filter(self._exists, used))
        for member in fromlist or ():
            if member not in vars(chain[-1]) and self._exists(f"{name}.{member}"):
                setattr(chain[-1], member, self._load(f"{name}.{member}"))
        return chain[-1] if fromlist else chain[0]
