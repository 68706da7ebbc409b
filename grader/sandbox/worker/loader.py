"""Loads a student's function by running only the top-level statements that it needs.

So training loops, plots, prompts and imports that the function does not use never run at all.
"""

import __future__

import builtins
import os
import posixpath
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import resolve_name
from types import ModuleType
from typing import Any

from grader.sandbox.worker.messages import Code, Statement
from grader.sandbox.worker.standins import stand_in

STATEMENT_CPU_SECONDS = 1.0
_REFLECTION = {"eval", "exec", "globals"}


class StatementTooSlow(BaseException):
    pass


class Loader:
    def __init__(self, code: Code, wrap: Callable[[str, Any], Any]) -> None:
        """`wrap(name, value)` may replace each function as it is defined."""
        self._code = code
        self._wrap = wrap
        self._modules: dict[str, ModuleType] = {}
        self._asked: set[tuple[str, str]] = set()
        self._ran: set[tuple[str, int]] = set()
        self._allowance = STATEMENT_CPU_SECONDS
        self._stems = {posixpath.splitext(path)[0]: path for path in sorted(code.statements)}
        self.failures: dict[str, BaseException] = {}
        """Why a name is missing."""

    def function(self, name: str) -> Any:
        if name not in self._code.homes:
            raise NameError(f"no function named {name} was found")
        stem = posixpath.splitext(home := self._code.homes[name])[0]
        self._stems[stem] = home
        try:
            return getattr(self._module(stem), name)
        except AttributeError:
            raise self.failures.get(name) or NotImplementedError() from None

    def _module(self, stem: str) -> ModuleType:
        """A file or a folder of the student's, whose names load when they are first used."""
        if stem not in self._modules:
            module = self._modules[stem] = ModuleType(f"submission.{stem.replace('/', '.')}")
            path = self._stems.get(stem) or self._stems.get(posixpath.join(stem, "__init__"))
            importer = partial(self._import, posixpath.dirname(path or stem))
            vars(module).update(
                __file__=os.path.abspath(path or stem),
                __builtins__={**vars(builtins), "__import__": importer},
                __getattr__=partial(self._attribute, module, stem, path),
            )
            sys.modules[module.__name__] = module
        return self._modules[stem]

    def _attribute(self, module: ModuleType, stem: str, path: str | None, name: str) -> Any:
        if path and not name.startswith("__"):
            self._provide(name, path, vars(module))
        if name in vars(module):
            return vars(module)[name]
        if self._exists(child := posixpath.join(stem, name)):
            return self._module(child)
        raise AttributeError(f"{path or stem} has no {name!r}")

    def _provide(self, wanted: str, path: str, namespace: dict[str, Any]) -> None:
        statements = self._code.statements[path]
        names, needed = [wanted], set[int]()
        for name in names:
            if (path, name) in self._asked:
                continue
            self._asked.add((path, name))
            setters = {
                i
                for i, s in enumerate(statements)
                if name in s.sets or name in s.changes or (name in _REFLECTION and s.defines)
            }
            if not any(name in statements[i].sets for i in setters):
                self._from_star_imports(name, statements, namespace)
            names += [read for i in setters - needed for read in sorted(statements[i].reads)]
            needed |= setters
        for index in sorted(needed):
            if (path, index) not in self._ran:
                self._ran.add((path, index))
                self._run(statements[index], path, namespace)

    def _from_star_imports(
        self, name: str, statements: Sequence[Statement], namespace: dict[str, Any]
    ) -> None:
        for star in [s.star for s in statements if s.star]:
            level = len(star) - len(star.lstrip("."))
            try:
                module = namespace["__builtins__"]["__import__"](star[level:], {}, {}, ["*"], level)
                if isinstance(module, ModuleType) and name in getattr(module, "__all__", [name]):
                    namespace[name] = getattr(module, name)
            except Exception:
                continue

    def _run(self, statement: Statement, path: str, namespace: dict[str, Any]) -> None:
        try:
            if statement.error:
                line, message = statement.error
                raise SyntaxError(message, (path, line, None, None))
            text = "\n" * (statement.line - 1) + statement.text
            code = compile(text, path, "exec", __future__.annotations.compiler_flag, True)
            with self._time_limit(unless=bool(statement.imports)):
                exec(code, namespace)
        except BaseException as error:
            self.failures.update(dict.fromkeys(statement.sets, self.cause(error)))
            if isinstance(error, SyntaxError):  # the last definition wins, even a broken one
                for name in statement.defines:
                    namespace.pop(name, None)
        else:
            for name in statement.defines & namespace.keys():
                namespace[name] = self._wrap(name, namespace[name])

    def cause(self, error: BaseException) -> BaseException:
        """For a name that is missing, the failure of the statement that should have set it."""
        name = None
        if isinstance(error, NameError):
            name = error.name
        elif isinstance(error, ImportError | AttributeError) and "submission." in str(error):
            name = str(error).split("'")[1]
        return self.failures.get(name or "", error)

    @contextmanager
    def _time_limit(self, unless: bool) -> Iterator[None]:
        def give_up(*_: object) -> None:
            self._allowance /= 2  # so that many slow statements cannot use up the function's time
            raise StatementTooSlow("this top-level code ran too long, so it was stopped")

        if unless or sys.platform == "win32":
            yield
            return
        signal.signal(signal.SIGVTALRM, give_up)
        outer, _ = signal.setitimer(signal.ITIMER_VIRTUAL, max(self._allowance, 0.02))
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, outer)

    def _import(
        self,
        folder: str,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        top = name.partition(".")[0]
        if level:
            dotted = resolve_name("." * level + name, f"root/{folder}".strip("/").replace("/", "."))
            return self._module("/".join(dotted.split(".")[1:]))
        if top != "numpy" and top not in sys.stdlib_module_names:
            for parent in self._search_path(folder):
                if self._exists(posixpath.join(parent, name.replace(".", "/"))):
                    named = name if fromlist else top
                    return self._module(posixpath.join(parent, named.replace(".", "/")))
        return stand_in(top) or __import__(name, None, None, fromlist or ())

    def _search_path(self, folder: str) -> list[str]:
        """Any folder may have been put on `sys.path`, but the importing file's own comes first."""
        return [folder, "", *sorted({posixpath.dirname(stem) for stem in self._stems})]

    def _exists(self, stem: str) -> bool:
        return stem in self._stems or any(other.startswith(f"{stem}/") for other in self._stems)
