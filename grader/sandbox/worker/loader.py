"""Runs a student's files from top to bottom, one statement at a time.

A script goes on after a statement that fails, up to an `exit()`. A notebook goes on with its next
cell, as "Run all" does.
"""

import __future__

import builtins
import os
import pickle
import posixpath
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from numbers import Number
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from grader.sandbox.worker import standins
from grader.sandbox.worker.messages import RUN, Load, Place, Statement
from grader.sandbox.worker.patience import CutShort, Patience
from grader.sandbox.worker.steps import NOTEBOOK, Notebook

Namespace = dict[str, Any]
_ROOT = "submission"
"""The package of all files, for those that import with a leading dot."""
_CODE = (FunctionType, BuiltinFunctionType, ModuleType, type, np.ufunc, standins.StandIn)
_NOT_THE_STUDENTS = (ImportError, OSError, MemoryError, CutShort)
"""What a cell may raise here, although it ran on the student's own machine."""


class Loader:
    """Also a finder and a loader for Python's import system, so the files can import each other."""

    def __init__(
        self, load: Load, announce: Callable[[Place], None], stub: Callable[[str, Any], Any]
    ) -> None:
        """`announce` hears of each statement that could end the process, before it is run."""
        self._load, self._code, self._announce, self._stub = load, load.code, announce, stub
        self._patience = Patience()
        self._namespaces: dict[str, Namespace] = {}
        self._notebooks: dict[str, Notebook] = {}
        self._modules: list[str] = []
        self._folder = ""
        self._is_needed = True  # of the statement that is running; a task's own code always is
        self._failures: dict[str, BaseException] = {}
        self._unreliable = {"input", "get_ipython"}
        """Names whose values differ from those on the student's own machine."""
        self.errors: dict[Place, BaseException] = {}
        self.cut_short = False

    def load(self) -> None:
        sys.meta_path.insert(0, self)
        # Top-level code need not wait, but a task that sleeps does.
        sleep, loading = time.sleep, True
        time.sleep = lambda seconds: None if loading else sleep(seconds)
        for path in dict.fromkeys(self._code.homes.values()):
            with suppress(ImportError):  # its tasks are then missing, and say so
                self._load_home(path)
        time.sleep, loading = sleep, False

    def unload(self) -> None:
        self._forget_modules()
        sys.meta_path.remove(self)

    def definition(self, name: str, task: str = "") -> Any:
        if name == NOTEBOOK:
            return self._notebooks[self._code.homes[task]]
        if name not in self._code.homes:
            raise NameError(f"nothing named {name} was found")
        try:
            return self._namespaces[self._code.homes[name]][name]
        except KeyError:
            raise self._failures.get(name) or NotImplementedError() from None

    def cause(self, error: BaseException) -> BaseException:
        """For a name that is missing, the failure of the statement that should have set it."""
        name = None
        if isinstance(error, NameError) or (
            isinstance(error, AttributeError) and isinstance(error.obj, ModuleType)
        ):
            name = error.name
        elif type(error) is ImportError and str(error).startswith("cannot import name '"):
            name = str(error).split("'")[1]
        return self._failures.get(name or "", error)

    def holds_data(self) -> bool:
        reassigned = {n for s in self._statements() if s.is_definition for n in s.changes}
        return any(
            not isinstance(value, _CODE)
            and (name in reassigned or not isinstance(value, Number | str | None))
            for name, value in self._needed_values()
        )

    # Finding files

    def _load_home(self, path: str) -> None:
        folder, stem = posixpath.split(posixpath.splitext(path)[0])
        if folder != self._folder:
            self._forget_modules()  # another folder may have its own `util.py`
        self._folder, sys.argv = folder, [path]
        if path in self._namespaces:
            return
        if not path.endswith(".py"):
            name = "__main__"
        elif path in self._code.modules:
            import_module(self._code.modules[path])
            return
        elif any(m.startswith(".") for s in self._statements(path) for m, _ in s.imports):
            import_module(f"{_ROOT}/{posixpath.join(folder, stem)}".replace("/", "."))
            return
        elif (spec := self.find_spec(stem)) and spec.loader_state == path:
            name = stem
        else:
            name = f"{_ROOT}_{len(self._namespaces)}"
        spec = ModuleSpec(name, self, loader_state=path)  # type: ignore[arg-type]
        module = sys.modules[name] = module_from_spec(spec)
        self.exec_module(module)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        if name == "numpy" or name in sys.stdlib_module_names:
            return None
        if name == _ROOT:
            root = ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
            root.submodule_search_locations = [""]
            return root
        stems = {posixpath.splitext(file)[0]: file for file in sorted(self._code.statements)}
        # Any folder may have been put on `sys.path`, but the task's own comes first.
        anywhere = [
            self._folder,
            "",
            *sorted({s.rsplit("/", n)[0] for s in stems for n in range(1, s.count("/") + 1)}),
        ]
        for folder in anywhere if path is None else path:
            stem = posixpath.join(folder, name.rpartition(".")[2])
            is_package = any(other.startswith(f"{stem}/") for other in stems)
            file = stems.get(f"{stem}/__init__") or stems.get(stem)
            if file or is_package:
                spec = ModuleSpec(name, self, loader_state=file)  # type: ignore[arg-type]
                spec.submodule_search_locations = [stem] if is_package else None
                return spec
        return None

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def _forget_modules(self) -> None:
        while self._modules:
            sys.modules.pop(self._modules.pop(), None)
        sys.modules.setdefault("__main__", ModuleType("__main__"))

    def _import(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """The student's own `import`. Libraries that import each other get no stand-ins."""
        library = name.partition(".")[0]
        is_wanted = self._load.real_libraries and self._is_needed
        if standins.needs_a_notebook(name) or (
            library in standins.LIBRARIES and not (is_wanted and find_spec(library))
        ):
            return standins.stand_in(name)
        return __import__(name, *args, **kwargs)

    # Running them

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        self._modules.append(module.__spec__.name)
        if not (path := module.__spec__.loader_state):
            return  # a folder without `__init__.py`
        namespace = vars(module)
        self._namespaces.setdefault(path, namespace)
        namespace["__file__"] = os.path.abspath(path)
        own = {"__import__": self._import, RUN: partial(self._run_magic, namespace)}
        namespace["__builtins__"] = {**vars(builtins), **own}
        self._run_file(path, namespace)

    def _run_magic(self, namespace: Namespace, name: str, in_place: bool) -> None:
        """`%run` runs a file afresh and takes all of its names. `%run -i` shares them with it."""
        if not (spec := self.find_spec(name)) or not spec.loader_state:
            raise FileNotFoundError(f"%run finds no file named {name}")
        if in_place:
            self._run_file(spec.loader_state, namespace)
        else:
            sys.modules.pop(name, None)
            defined = vars(import_module(name))
            namespace.update({n: value for n, value in defined.items() if not n.startswith("__")})

    def _run_file(self, path: str, namespace: Namespace) -> None:
        statements, is_notebook = self._code.statements[path], path.lower().endswith(".ipynb")
        failed_cells = {s.cell for s in statements.values() if s.error and is_notebook}
        left_out, notebook = {}, self._notebooks.setdefault(path, Notebook(namespace))
        notebook.statements = list(statements.values())
        ahead, cell = dict(self._code.places.get(path, {})), None
        for index, statement in statements.items():
            if is_notebook and cell != (cell := statement.cell):
                exec(self._code.before_each_cell.get(path, ""), namespace)
            for place in [place for place, (line, _) in ahead.items() if line <= statement.line]:
                notebook.remember(place, ahead.pop(place)[1])
            if statement.cell in failed_cells or (statement.in_main and not is_notebook):
                left_out[index] = statement
            elif not self._run((path, index), statement, namespace) and (
                is_notebook or isinstance(self.errors[path, index], SystemExit)
            ):
                failed_cells.add(statement.cell)  # a script is one cell
        # Code that Python did not reach may supply a name that is missing, but replaces none.
        taken = namespace.keys() | vars(builtins).keys()
        for index, statement in left_out.items():
            touched = statement.sets | statement.changes
            if (path, index) in self._code.needed and taken.isdisjoint(touched):
                self._run((path, index), statement, namespace, keep=taken)

    def _run(
        self, place: Place, statement: Statement, namespace: Namespace, keep: Any = ()
    ) -> bool:
        """False if the statement fails in a way that would stop its cell on any machine."""
        before = {name: namespace[name] for name in keep if name in namespace}
        is_reliable = self._unreliable.isdisjoint(statement.reads)
        outer, self._is_needed = self._is_needed, place in self._code.needed
        stops = False
        try:
            self._execute(place, statement, namespace)
        except BaseException as raised:
            error = self.errors[place] = self.cause(raised)
            self._failures.update(dict.fromkeys(statement.sets, error))
            self.cut_short |= isinstance(error, CutShort)
            is_reliable = stops = is_reliable and not isinstance(error, _NOT_THE_STUDENTS)
            if statement.error and statement.is_definition:  # an older one is not what was meant
                for name in statement.sets:
                    namespace.pop(name, None)
        self._is_needed = outer
        namespace.update(before)
        if not is_reliable or any(
            isinstance(namespace.get(n), standins.StandIn) for n in statement.sets
        ):
            self._unreliable |= statement.sets
        for name in statement.sets.intersection(self._load.stubs):
            namespace[name] = self._stub(name, namespace.get(name))
        return not stops

    def _execute(self, place: Place, statement: Statement, namespace: Namespace) -> None:
        if statement.error:
            line, message = statement.error
            raise SyntaxError(message, (place[0], line, None, None))
        if place in self._code.fatal:
            raise TimeoutError(f"line {statement.line} of {place[0]} {self._code.fatal[place]}")
        may_stop = not (self._is_needed or self._load.patient)
        if may_stop and self._imports_a_new_library(statement):
            raise CutShort("this import seemed unneeded")
        text = "\n" * (statement.line - 1) + statement.text
        code = compile(text, place[0], "exec", __future__.annotations.compiler_flag, True)
        if statement.is_import or not statement.is_plain:
            self._announce(place)
        before = self._state() if (is_watched := may_stop and not statement.is_plain) else None
        watching = self._patience.watching(code, lambda: self._state() != before)
        with watching if is_watched else nullcontext():
            exec(code, namespace)

    def _imports_a_new_library(self, statement: Statement) -> bool:
        if not statement.is_import or not (top := statement.imports[0][0].partition(".")[0]):
            return False
        known = (*standins.LIBRARIES, *standins.NOTEBOOK_LIBRARIES, *sys.stdlib_module_names)
        return not (top in known or top in sys.modules or self.find_spec(top))

    def _state(self) -> list[object]:
        """Differs after code has changed a global that the tasks read."""
        found: list[object] = []
        for _, value in self._needed_values():
            try:
                found.append(id(value) if isinstance(value, _CODE) else pickle.dumps(value))
            except Exception:
                found.append(id(value))
        return found

    def _needed_values(self) -> list[tuple[str, Any]]:
        names = sorted(self._code.needed_names)
        return [(name, self._namespaces.get(path, {}).get(name)) for path, name in names]

    def _statements(self, path: str | None = None) -> list[Statement]:
        files = self._code.statements
        return [s for file in files if path in (None, file) for s in files[file].values()]
