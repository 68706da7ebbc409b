"""Makes calls with some of the student's definitions edited, and counts the steps that they take.

A step is one line of the student's code. An edited function keeps its identity and only gets other
code, so its aliases, decorators and subclasses all see the edit.
"""

import __future__

import gc
import signal
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Integral, Real
from types import CodeType, FrameType, FunctionType
from typing import Any, Literal, NamedTuple

from grader.sandbox.worker.limits import limit_further_memory

Kind = Literal["matrix", "vector", "integer", "number", "collection", "text", "function", "other"]
"""What a variable holds. A matrix has two axes or more."""
GAP = "__eval__(__filling__)"
_FURTHER_BYTES = 64 * 2**20
_Undo = list[tuple[Any, ...]]
"""Each function to call, with its arguments."""
_SECONDS, _SECONDS_A_STEP = 0.02, 1e-5


class Patch(NamedTuple):
    """New source for one function, method or top-level assignment."""

    path: str
    line: int
    """Where Python says that the function starts, or 0 for an assignment."""
    names: tuple[str, ...]
    """What the source defines: a method's class, and then the function."""
    source: str
    imports: str = ""
    """The file's import of NumPy or PyTorch, if it was left out because only an edit needs it."""
    sets_defaults: bool = False
    """Only for an edit to the parameters: a fresh `[]` as a default would make any edit a cure."""
    filling: str = ""
    """The expression for the source's `GAP`. It compiles far sooner than a whole function."""


class EditedCall(NamedTuple):
    patches: tuple[Patch, ...]
    packed: bytes
    max_steps: int
    """0 if the steps need no counting."""
    is_watched: bool = False
    """Whether to record lines and variables too."""
    asked: tuple[str, ...] = ()
    """Expressions to record beside the variables, as each function first returns."""
    is_timed: bool = False
    """Whether to stop it after a moment. A power of whole numbers can take hours in one step."""


@dataclass
class Trace:
    steps: int = 0
    lines: set[tuple[str, int]] = field(default_factory=set)
    kinds: dict[str, Kind] = field(default_factory=dict)
    """Of local variables, and of attributes as `self.name`."""
    shapes: dict[str, str] = field(default_factory=dict)
    """Of those that are arrays."""


class OutOfSteps(BaseException):
    pass


class OutOfTime(BaseException):
    pass


class Editor:
    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        self._functions: dict[tuple[str, int], list[FunctionType]] = {}
        self._namespaces: dict[str, dict[str, Any]] = {}

    def _start_editing(self) -> None:
        """An edited loop may double a list at each step, and should run out of memory soon."""
        limit_further_memory(_FURTHER_BYTES)
        if sys.platform != "win32":
            signal.signal(signal.SIGVTALRM, _out_of_time)
        for found in gc.get_objects():
            if type(found) is FunctionType and (path := found.__code__.co_filename) in self._paths:
                self._functions.setdefault((path, found.__code__.co_firstlineno), []).append(found)
                self._namespaces[path] = found.__globals__

    @contextmanager
    def editing(self, call: EditedCall, trace: Trace) -> Iterator[None]:
        if (call.patches or call.asked) and not self._functions:
            self._start_editing()
        undo: _Undo = []
        try:
            if call.is_timed:
                _set_timer(_SECONDS + _SECONDS_A_STEP * call.max_steps)
            for patch in call.patches:
                self._apply(patch, undo)
            if call.max_steps:
                sys.settrace(self._tracer(call, trace))
            yield
        finally:
            sys.settrace(None)
            if call.is_timed:
                _set_timer(0)
            for restore, *arguments in reversed(undo):
                restore(*arguments)
        if trace.steps > call.max_steps:  # the code may have caught it
            raise OutOfSteps

    def _apply(self, patch: Patch, undo: _Undo) -> None:
        namespace = self._namespaces[patch.path]
        if patch.imports:
            exec(_compiled(patch.imports, patch.path), namespace)
        if patch.filling:
            namespace.update(__eval__=eval, __filling__=_expression(patch.filling))
        defined: Any = {}
        exec(_compiled(patch.source, patch.path), namespace, defined)
        if not patch.line:
            undo.append((namespace.update, {name: namespace[name] for name in defined}))
            namespace.update(defined)
            return
        for owner in patch.names[:-1]:
            defined = vars(defined[owner])
        new = next(value for value in defined.values() if isinstance(value, FunctionType))
        swapped = ["__code__", *["__defaults__", "__kwdefaults__"] * patch.sets_defaults]
        for function in self._functions[patch.path, patch.line]:
            for name in swapped if function.__code__.co_name == patch.names[-1] else ():
                undo.append((setattr, function, name, getattr(function, name)))
                setattr(function, name, getattr(new, name))

    def _tracer(self, call: EditedCall, trace: Trace) -> Callable[..., Any]:
        paths, max_steps, returned = self._paths, call.max_steps, set()

        def count(frame: FrameType, event: str, _: Any) -> Any:
            trace.steps += 1
            if trace.steps > max_steps:
                raise OutOfSteps
            return local

        def watch(frame: FrameType, event: str, _: Any) -> Any:
            trace.lines.add((frame.f_code.co_filename, frame.f_lineno))
            if event == "return":
                values = _variables(frame)
                if call.asked and frame.f_code not in returned:
                    returned.add(frame.f_code)
                    values.update(_evaluated(call.asked, frame))
                for name, value in values.items():
                    trace.kinds[name] = kind = _kind(value)
                    if kind in ("matrix", "vector"):
                        trace.shapes[name] = str(value.shape)
            return count(frame, event, _)

        local = watch if call.is_watched else count
        return lambda frame, *_: local if frame.f_code.co_filename in paths else None


def _set_timer(cpu_seconds: float) -> None:
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)


def _out_of_time(*_: object) -> None:
    raise OutOfTime


@lru_cache(maxsize=512)
def _compiled(source: str, path: str) -> CodeType:
    code: CodeType = compile(source, path, "exec", __future__.annotations.compiler_flag, True)
    return code


def _variables(frame: FrameType) -> dict[str, Any]:
    values = dict(frame.f_locals)
    attributes = vars(values["self"]) if hasattr(type(values.get("self")), "__weakref__") else {}
    values.update({f"self.{name}": value for name, value in attributes.items()})
    return {name: value for name, value in values.items() if value is not None}


def _evaluated(texts: Iterable[str], frame: FrameType) -> Iterator[tuple[str, Any]]:
    names = {**frame.f_globals, **frame.f_locals}
    for text in texts:
        with suppress(Exception):
            if (value := eval(_expression(text), names)) is not None:
                yield text, value


@lru_cache(maxsize=1024)
def _expression(text: str) -> CodeType:
    return compile(text, "<edit>", "eval")


def _kind(value: Any) -> Kind:
    if isinstance(value, Real):
        return "integer" if isinstance(value, Integral) else "number"
    if isinstance(value, str):
        return "text"
    if isinstance(value, list | tuple | dict | set | range):
        return "collection"
    if hasattr(type(value), "ndim"):
        return "matrix" if value.ndim > 1 else "vector" if value.ndim else "number"
    return "function" if callable(value) else "other"
