"""Imports a course's own modules, with `solutions/` as their root and `sys.path` left alone."""

import builtins
import itertools
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from grader.errors import CourseError

_serial = itertools.count()


class CourseCode:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._prefix = f"_gradeck_course_{next(_serial)}"

    def path(self, name: str) -> Path:
        return self.root.joinpath(*name.split(".")).with_suffix(".py")

    def module(self, name: str) -> ModuleType:
        full_name = f"{self._prefix}_{name.replace('.', '_')}"
        if full_name in sys.modules:
            return sys.modules[full_name]
        path = self.path(name)
        if not (path.is_file() or path.with_suffix("").is_dir()):
            raise CourseError(f"{path} is missing. Write it, or take its name out of course.toml.")
        module = sys.modules[full_name] = ModuleType(full_name)
        module.__file__ = str(path)
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": partial(self._import, name)}
        # Helpers travel to workers as code, since no worker can read the course.
        cloudpickle.register_pickle_by_value(module)
        if path.is_file():
            try:
                with self.blamed(path):
                    code = compile(path.read_bytes(), f"course:{name}", "exec", dont_inherit=True)
                    exec(code, vars(module))
            except CourseError:
                del sys.modules[full_name]
                raise
        return module

    @contextmanager
    def blamed(self, path: Path, doing: str = "") -> Iterator[None]:
        """Reports an exception as the author's error, with the line in the course."""
        try:
            yield
        except CourseError:
            raise
        except Exception as error:
            frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
            if isinstance(error, SyntaxError):
                frames.append((error.filename or "", error.lineno))
            places = [
                f"{self.path(file.removeprefix('course:'))}, line {line}"
                for file, line in frames
                if file.startswith("course:")
            ]
            place = places[-1] if places else path
            raise CourseError(f"{place}: {doing}{type(error).__name__}: {error}") from None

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
        parts = name.split(".")
        if parts[0] == "solutions":
            raise ImportError("imports start inside solutions/, so leave out `solutions.`")
        if not (self.path(parts[0]).is_file() or parts[0] in ("checks", "mistakes")):
            return __import__(name, None, None, fromlist or ())
        if importer.startswith("checks.") and parts[0] != "checks":
            raise ImportError(
                f"checks go to students, so they cannot import {name}. "
                "Put what they need in checks/helpers.py."
            )
        module = self.module(name)
        for child in fromlist or ():
            if self.path(f"{name}.{child}").is_file():
                setattr(module, child, self.module(f"{name}.{child}"))
        if fromlist or len(parts) == 1:
            return module
        setattr(self.module(parts[0]), parts[1], module)
        return self.module(parts[0])
