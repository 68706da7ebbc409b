"""The worker's side of a test. The test runs in the judge, and sends here each step that touches
the student's code: a name to read, a call to make, an attribute to set.

Data goes back by value. Any other object stays here, and the judge knows it by a number.
"""

import inspect
import io
import operator
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout, suppress
from copy import deepcopy
from typing import Any

import numpy as np

from grader.sandbox.worker.messages import Statement
from grader.sandbox.worker.packing import fingerprint, is_changeable, overwrite, pack
from grader.sandbox.worker.standins import StandIn

NOTEBOOK = "_notebook"
"""The name under which a scenario is given the `Notebook` of its task's file."""
_MAX_DEPTH = 15
_MAX_PRINTED = 100_000
_BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
OPERATORS = (
    *(f"__{side}{name}__" for name in _BINARY.split() for side in ("", "r", "i")),
    *(f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "contains", "call")),
)
"""The special methods that would show an object the other side of a comparison."""
_OTHERS = """neg pos abs invert round int float index bool len iter next reversed hash str repr
    format getitem setitem delitem enter exit array"""
SPECIAL_METHODS = (*OPERATORS, *(f"__{name}__" for name in _OTHERS.split()))

RandomState = tuple[np.ndarray, np.ndarray, tuple[int, float], float | None]


def random_state() -> RandomState:
    """Of NumPy's global generator and of Python's, which a test and the student's code share."""
    numpy: Any = np.random.get_state()
    _, words, spare = random.getstate()
    return np.append(numpy[1], numpy[2]).astype(int), np.array(words), numpy[3:], spare


def set_random_state(state: RandomState) -> None:
    numpy, python, gaussian, spare = state
    for words in (numpy, python):  # from zeros a generator would never give a normal number
        if words.shape != (625,) or not 0 <= words[-1] <= 624 or np.count_nonzero(words) < 600:
            raise ValueError("not a generator's state")
    np.random.set_state(("MT19937", numpy[:-1].astype(np.uint32), int(numpy[-1]), *gaussian))
    random.setstate((3, tuple(python.tolist()), spare))


class Notebook:
    """A file's global names, now and as they were at each place where a test belongs."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        self.statements: list[Statement] = []
        self._places: dict[str, tuple[dict[str, Any], Iterable[str], RandomState]] = {}

    def remember(self, place: str, tested: Iterable[str]) -> None:
        """The `tested` values are copied, as later cells may change them."""
        self._places[place] = _copied(self.names, tested), tested, random_state()

    def go_to(self, place: str) -> None:
        """A place that the file lacks is its end."""
        if place in self._places:
            names, tested, state = self._places[place]
            # An answer may rely on an import in its own test's cell.
            modules = {n: v for n, v in self.names.items() if type(v) is type(sys)}
            self.become(modules | _copied(names, tested))
            set_random_state(state)

    def become(self, names: dict[str, Any]) -> None:
        self.names.clear()  # the same dict, since the student's functions read from it
        self.names.update(names)


def _copied(names: dict[str, Any], chosen: Iterable[str]) -> dict[str, Any]:
    copy, memo = dict(names), dict[int, Any]()
    for name in chosen:
        with suppress(Exception):  # it is missing, or is such as a generator
            copy[name] = deepcopy(names[name], memo)
    return copy


class _Test:
    """What one test has touched so far."""

    def __init__(self, notebook: Notebook, place: str) -> None:
        self.notebook, self.at_the_end = notebook, dict(notebook.names)
        notebook.go_to(place)
        self.objects: dict[int, Any] = {}
        self.numbers: dict[int, int] = {}
        """By `id`. The judge numbers its own objects below zero."""
        self.shared: dict[int, int | None] = {}
        """The fingerprint of each object of which the judge has a copy."""
        self.error: Exception | None = None
        self._count = 0

    def hold(self, value: Any, number: int | None = None) -> int:
        if number is None:
            if id(value) in self.numbers:
                return self.numbers[id(value)]
            number = self._count = self._count + 1
        self.objects[number], self.numbers[id(value)] = value, number
        return number

    def packed(self, value: Any, depth: int = 0, is_shared: bool = True) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if self.numbers.get(id(value)) in self.shared:
            return "same", self.numbers[id(value)]
        if isinstance(value, StandIn):  # any question about it would get a made-up answer
            raise TypeError("a test cannot look at a StandIn")
        if isinstance(value, type):
            return self._class(value)
        data = depth < _MAX_DEPTH and self.content(value, depth, is_shared and type(value) is tuple)
        if not data:
            return "object", self.hold(value), self._class(type(value))
        if not (is_shared and is_changeable(value)):
            return data
        self.shared[number := self.hold(value)] = fingerprint(value)
        return "shared", number, data

    def content(self, value: Any, depth: int = 0, is_shared: bool = False) -> Any:
        return pack(value, lambda part: self.packed(part, depth + 1, is_shared))

    def _class(self, kind: type) -> tuple[Any, ...]:
        own = {name for base in kind.__mro__[:-1] for name, v in vars(base).items() if v}
        ancestors = [(self.hold(base), base.__module__, base.__name__) for base in kind.__mro__]
        return "class", " ".join(own.intersection(SPECIAL_METHODS)), *ancestors

    def changes(self) -> Iterator[tuple[int, Any]]:
        for number, before in list(self.shared.items()):
            value = self.objects[number]
            if inspect.isroutine(value) or (now := fingerprint(value)) == before:
                continue
            self.shared[number] = now
            yield number, self.content(value) if is_changeable(value) else self._class(type(value))

    def keep_only(self, kept: Iterable[int]) -> None:
        for number in self.shared.keys() - {*kept}:
            if is_changeable(self.objects[number]):  # any other may have become a proxy
                self.numbers.pop(id(self.objects.pop(number)), None)
            del self.shared[number]


_test = _Test(Notebook({}), "")


def held(number: int) -> Any:
    """What an object of the judge's unpickles to, if this worker has it already."""
    return _test.objects[number]


def shared(number: int, value: Any) -> Any:
    """What it unpickles to if it is new here, or has changed."""
    value = overwrite(_test.objects.get(number), value)
    _test.shared[_test.hold(value, number)] = fingerprint(value)
    return value


def begin(_notebook: Notebook, place: str) -> Iterator[tuple[str, Any]]:
    global _test
    _test = _Test(_notebook, place)
    yield "random", random_state()


def end() -> Iterator[tuple[str, Any]]:
    global _test
    _test.notebook.become(_test.at_the_end)
    _test = _Test(Notebook({}), "")
    yield from ()


def raise_again() -> Iterator[tuple[str, Any]]:
    """For an exception that the test did not catch, so that it is reported with its line."""
    if _test.error:
        raise _test.error
    yield from ()


def step(
    action: str, operands: tuple[Any, ...], named: dict[str, Any], kept: list[int], states: Any
) -> Iterator[tuple[str, Any]]:
    _test.keep_only(kept)
    # As a literal in the test would be, for code that compares it with `is`.
    operands = tuple(sys.intern(part) if type(part) is str else part for part in operands)
    set_random_state(states[0])
    if states[1] is not None and (torch := sys.modules.get("torch")):
        torch.set_rng_state(torch.tensor(states[1]))
    with redirect_stdout(io.StringIO()) as printed:
        try:
            outcome = "value", _test.packed(_action(action)(*operands, **named))
        except Exception as error:
            _test.error = error
            outcome = "error", _test.packed((type(error), error.args, str(error)))
    yield outcome
    yield "changes", list(_test.changes())
    yield "printed", printed.getvalue()[:_MAX_PRINTED]
    yield "random", random_state()


def _action(name: str) -> Callable[..., Any]:
    if name in SPECIAL_METHODS:
        return lambda owner, *rest, **named: _special(owner, name, *rest, **named)
    names = _test.notebook.names
    actions: dict[str, Callable[..., Any]] = {
        "read": _read,
        "write": names.__setitem__,
        "delete": names.__delitem__,
        "names": lambda: list(names),
        "call": operator.call,
        "getattr": getattr,
        "setattr": setattr,
        "delattr": delattr,
        "dir": dir,
        "deepcopy": deepcopy,
        "backward": lambda tensor, gradient: tensor.backward(gradient, retain_graph=True),
        "source": _source,
        "parameters": _parameters,
    }
    return actions[name]


def _special(owner: Any, name: str, /, *rest: Any, **named: Any) -> Any:
    result = getattr(type(owner), name)(owner, *rest, **named)
    if result is NotImplemented and name not in ("__eq__", "__ne__"):
        raise TypeError(f"{type(owner).__name__}.{name} does not support this operand")
    return name == "__ne__" if result is NotImplemented else result


def _source(definition: Any) -> str:
    own = [s for s in _test.notebook.statements if s.is_definition]
    if isinstance(definition, type):
        return [s.text for s in own if definition.__name__ in s.sets][-1]
    line = inspect.unwrap(definition).__code__.co_firstlineno
    around = [s for s in own if s.line <= line][-1]
    return "".join(inspect.getblock(around.text.splitlines(True)[line - around.line :])) + "\n"


def _parameters(function: Any) -> list[tuple[Any, ...]]:
    found = inspect.signature(function).parameters.values()
    return [(p.name, int(p.kind), *[p.default] * (p.default is not p.empty)) for p in found]


def _read(name: str) -> Any:
    if name not in _test.notebook.names:
        raise NameError(f"name {name!r} is not defined", name=name)
    return _test.notebook.names[name]
