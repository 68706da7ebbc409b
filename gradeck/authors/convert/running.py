"""Runs a master from top to bottom, and learns which statements each name depends on."""

import ast
import builtins
import io
import linecache
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager, nullcontext, redirect_stdout
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest import mock

import cloudpickle
import numpy as np

from gradeck import terminal
from gradeck.authors.convert.master import Master, Step, Test
from gradeck.errors import UserError
from grader.sandbox.worker import standins
from grader.sandbox.worker.calling import seed_globals
from grader.sandbox.worker.steps import Notebook, random_state, set_random_state

RANDOM, FILES = "<random>", "<files>"
"""The global generators and the files on disk, as if they were variables."""
_ADVICE = {
    "ModuleNotFoundError": "Install it beside gradeck.",
    "FileNotFoundError": "Put that file beside the master.",
    "NotImplementedError": "Is this the students' version?",
}
_listeners: list[Callable[[str, int], None]] = []


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _listeners and isinstance(arguments[0], str | os.PathLike):
        _listeners[-1](os.path.abspath(arguments[0]), arguments[2])


sys.addaudithook(_audit)


class Run:
    def __init__(self, master: Master, folder: Path) -> None:
        self.master, self.folder = master, folder
        self.names: dict[str, Any] = {"__name__": "__main__", "__builtins__": _builtins()}
        self.stand_ins: set[Step] = set()
        """The imports of libraries that are not there."""
        self.modules: dict[str, Path] = {}
        """The files of the instructor's own modules, which are no installed library's."""
        self._imported: dict[str, set[str]] = {}
        self._written: dict[Path, bool] = {}
        """Whether each file that the master wrote is new."""

    def sources(self, name: str, before: int) -> list[Step]:
        """The statement that last set a name before the step of that number, and its changes."""
        found: list[Step] = []
        for step in reversed(self.master.steps[:before]):
            if name in step.sets or name in step.changes:
                found.insert(0, step)
                if name in step.sets:
                    break
        return found

    def needs(self, names: Iterable[str], before: int) -> list[Step]:
        """All that these names depend on at that step, in order."""
        steps, found = self.master.steps, set[Step]()
        wanted = [(name, before) for name in names]
        seen = set(wanted)
        for name, at in wanted:
            for step in self.sources(name, at):
                found.add(step)
                reads = step.reads | (step.changes & {RANDOM, FILES})
                reads |= {FILES} if step.opened else set()
                times = {steps.index(step), at} if _runs_later(step) else {steps.index(step)}
                new = {(read, time) for read in reads for time in times} - seen
                seen |= new
                wanted += new
        return [step for step in steps if step in found]

    def run(self, before_test: Callable[[Test], None]) -> None:
        """A cell stops at a statement that fails, and the next cell goes on."""
        steps, failed, tests = self.master.steps, set[object](), set[Test | None]({None})
        seed_globals(1)  # not a worker's seed, so that a test which rests on luck is found out
        with terminal.progress("Running its statements", len(steps)) as done, self._setting():
            for number, step in enumerate(steps):
                done(number)
                if step.test and step.test not in tests:
                    tests.add(step.test)
                    before_test(step.test)
                if (step.test or step.where) in failed:
                    step.error, step.sets = "it is not reached", set(step.statement.sets)
                    step.sets -= self.names.keys()
                    continue
                self._run(step, number)
                if step.error:
                    failed.add(step.test or step.where)

    @contextmanager
    def undone(self, changed: Iterable[str]) -> Iterator[None]:
        """Afterwards the names, the values of these and the generators are as they were."""
        notebook, names, state = Notebook(self.names), dict(self.names), random_state()
        torch = sys.modules.get("torch")
        notebook.remember("", changed)
        notebook.go_to("")
        try:
            with (
                redirect_stdout(io.StringIO()),
                torch.random.fork_rng(()) if torch else nullcontext(),
            ):
                yield
        finally:
            notebook.become(names)
            set_random_state(state)

    def rehearse(self, steps: list[Step]) -> Step | None:
        """Runs copies of the steps. Gives the last, or None if one fails."""
        for step in steps:
            self._execute(copy := Step(step.statement, step.code, step.where))
            if copy.error:
                return None
        return copy

    def failures(self) -> list[str]:
        """A sentence for each cell that fails. Raises if a test fails through one, if it lacks a
        library, or if no test passes.
        """
        failures = [step for step in self.master.steps if step.test and step.error]
        is_hopeless = {step.test for step in failures} == {*self.master.tests}
        for failed in failures:
            is_own = is_hopeless or failed.error.startswith("ModuleNotFoundError")
            if cause := self._cause(failed) or (is_own and failed):
                advice = _ADVICE.get(cause.error.partition(":")[0], "Mend it.")
                raise UserError(f"{cause.where} fails with {cause.error}. {advice}")
        firsts = {s.where: s for s in reversed(self.master.steps) if s.error and not s.test}
        return [f"{s.where} fails with {s.error}. No test needs it." for s in firsts.values()][::-1]

    def _cause(self, failed: Step) -> Step | None:
        """The first statement outside the tests through whose failure this one fails."""
        steps = self.master.steps
        for step in self.needs(failed.reads, steps.index(failed)):
            if step.error and not step.test:
                first = next(s for s in steps if s.error and s.where == step.where)
                return self._cause(first) or first
        return None

    def _run(self, step: Step, number: int) -> None:
        statement, names, before = step.statement, self.names, dict(self.names)
        reads = {r for s in self.needs(step.reads, number) if _runs_later(s) for r in s.reads}
        watched = () if statement.is_plain else (reads | step.reads) & names.keys()
        prints = {name: _fingerprint(names[name]) for name in watched}
        state = _random_fingerprint()
        self._execute(step)
        step.sets = {name for name in names if names[name] is not before.get(name, names)}
        if step.error or not hasattr(step.node, "body") or statement.is_definition:
            step.sets |= statement.sets
        for name, old in prints.items():
            if (
                name in names
                and name not in step.sets
                and (old is None or old != _fingerprint(names[name]))
            ):
                is_table = type(names[name]).__module__.startswith("pandas")  # they tidy themselves
                step.changes |= set() if is_table and step.has_assert else {name}
        if _random_fingerprint() != state or ("seed(" in step.code and not statement.is_definition):
            step.changes.add(RANDOM)
        if statement.is_import and any(
            isinstance(names.get(n), standins.StandIn) for n in step.sets
        ):
            self.stand_ins.add(step)

    def _execute(self, step: Step) -> None:
        statement, names, started = step.statement, self.names, time.process_time()
        file = f"<{step.where}, statement {len(linecache.cache)}>"  # for `inspect.getsource`
        linecache.cache[file] = (0, None, f"{step.code}\n".splitlines(True), file)
        _listeners.append(lambda path, flags: self._opened(step, Path(path), flags))
        try:
            with redirect_stdout(io.StringIO()) as printed:
                if statement.error:
                    raise SyntaxError(statement.error[1])
                mode = "eval" if isinstance(step.node, ast.Expr) else "exec"
                step.value = eval(compile(step.code, file, mode, dont_inherit=True), names)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            step.error = f"{type(error).__name__}: {error}".split("\n")[0].strip(": .")[:200]
        finally:
            _listeners.pop()
        step.seconds, step.printed = time.process_time() - started, printed.getvalue()
        for module, _ in statement.imports:  # only the first import of a module opens its files
            self._imported[module] = step.opened = step.opened | self._imported.get(module, set())

    def _opened(self, step: Step, path: Path, flags: int) -> None:
        if not path.is_relative_to(self.folder) or path.is_relative_to(sys.prefix):
            return
        if "site-packages" in path.parts:
            return
        if "__pycache__" in path.parts:
            path = path.parent.with_name(f"{path.name.partition('.')[0]}.py")
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.setdefault(path, not path.exists())
            step.changes.add(FILES)
        elif path in self._written:
            step.opened.add(FILES)
        elif path.is_file():
            step.opened.add(path.relative_to(self.folder).as_posix())

    @contextmanager
    def _setting(self) -> Iterator[None]:
        """The master runs in its own folder, as in Jupyter, and leaves no new file there."""
        modules, paths = set(sys.modules), [str(self.folder), *sys.path]
        try:
            with (
                chdir(self.folder),
                mock.patch.object(sys, "path", paths),
                mock.patch.object(sys, "dont_write_bytecode", True),
                mock.patch.object(sys, "stdin", io.StringIO()),
                mock.patch.dict(os.environ, MPLBACKEND="Agg"),
                warnings.catch_warnings(action="ignore"),
                np.errstate(all="ignore"),
            ):
                yield
        finally:
            for path in (path for path, is_new in self._written.items() if is_new):
                path.unlink(missing_ok=True)
            added = [self.folder, *((self.folder / p).resolve() for p in {*paths} - {*sys.path})]
            for name in sys.modules.keys() - modules:
                file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "/")
                file = (self.folder / file).resolve()
                if any(map(file.is_relative_to, added)) and "site-packages" not in file.parts:
                    self.modules[name] = file
                    del sys.modules[name]


def _runs_later(step: Step) -> bool:
    return step.statement.is_definition or "lambda" in step.code


def _fingerprint(value: Any) -> int | None:
    if (callable(value) and not hasattr(value, "__dict__")) or isinstance(value, _UNCHANGING):
        return 0
    try:
        return hash(cloudpickle.dumps(value))
    except Exception:
        return None


_UNCHANGING = (type, type(os), type(_fingerprint), standins.StandIn)


def _random_fingerprint() -> int:
    torch = sys.modules.get("torch")
    return hash(cloudpickle.dumps((random_state(), torch and torch.get_rng_state().numpy())))


def _builtins() -> dict[str, Any]:
    def importing(name: str, *args: Any, **kwargs: Any) -> Any:
        library = name.partition(".")[0]
        if library == "nose":
            tools = import_module("gradeck.testing")
            return (
                tools if name == "nose.tools" and args[2:3] != (None,) else mock.Mock(tools=tools)
            )
        is_missing = library in standins.LIBRARIES and not find_spec(library)
        if is_missing or library == "tqdm" or standins.needs_a_notebook(name):
            return standins.stand_in(name)
        return __import__(name, *args, **kwargs)

    extra = {
        "__import__": importing,
        "display": lambda *_, **__: None,
        "get_ipython": standins.StandIn,
    }
    return vars(builtins) | extra
