"""What the judge and a worker say to each other.

Messages to a worker are pickled. A worker's replies are plain data (see `plain`), never pickles.
"""

import pickle
import struct
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from types import FunctionType
from typing import IO, Any, Literal, NamedTuple

import cloudpickle

OWN = "task"
"""The parameter of a scenario that gets the task's own definition, whatever its name."""
RUN = "__import_and_run__"
"""The function that takes the place of IPython's `%run`."""
Place = tuple[str, int]
"""A file, and the index of a top-level statement in it."""


@dataclass(frozen=True)
class Statement:
    """One top-level statement of a student's file, and the global names that it touches."""

    line: int
    text: str
    cell: int
    reads: frozenset[str] = frozenset()
    sets: frozenset[str] = frozenset()
    changes: frozenset[str] = frozenset()
    """The `a` of `a.b = ...` and `a[b] = ...`, and what a function in it sets through `global`."""
    attributes: frozenset[str] = frozenset()
    imports: tuple[tuple[str, str], ...] = ()
    """Each module, with the name that is taken from it, or "" for the module itself."""
    is_definition: bool = False
    is_import: bool = False
    is_plain: bool = False
    """An import, a bare function or a constant: it calls nothing, and makes nothing mutable."""
    is_placeholder: bool = False
    """A function or class whose bodies do nothing yet, or a name that is set to None or `...`."""
    in_main: bool = False
    error: tuple[int, str] | None = None
    """The line and the text of a syntax error."""

    @property
    def is_star(self) -> bool:
        return any(member == "*" for _, member in self.imports)


@dataclass(frozen=True)
class Code:
    statements: Mapping[str, Mapping[int, Statement]]
    """Those to run, by file and index."""
    homes: Mapping[str, str]
    """The file of each task."""
    files: Mapping[str, bytes]
    """What the code may open."""
    needed_names: Set[tuple[str, str]]
    needed: Set[Place]
    """The statements that set those names. Any other may be cut short."""
    fatal: Mapping[Place, str]
    """The statements that ended an earlier worker, and how."""
    modules: Mapping[str, str] = field(default_factory=dict)
    """The dotted name of each file whose starter lies in a package."""
    places: Mapping[str, Mapping[str, tuple[int, tuple[str, ...]]]] = field(default_factory=dict)
    """By file, each place where a test belongs: its line, and the names that are tested."""
    before_each_cell: Mapping[str, str] = field(default_factory=dict)
    """By notebook, the course's code that seeds its cells."""


@dataclass(frozen=True)
class Setup:
    scratch: str
    memory_bytes: int
    scratch_bytes: int
    result_bytes: int


@dataclass(frozen=True)
class Load:
    """Run the files from top to bottom."""

    code: Code
    seconds: float
    stubs: tuple[str, ...] = ()
    """The helpers whose calls go to the reference."""
    real_libraries: bool = False
    """Whether a library that is installed is preferred to its stand-in."""
    patient: bool = False
    """Whether every statement runs to its end."""


@dataclass(frozen=True)
class Loaded:
    cut_short: bool
    """Whether a statement was stopped or passed over to save time."""
    holds_data: bool
    """Whether the tasks read a global that other code could change."""
    obstacles: Mapping[Place, "Fault"]
    """The needed statements that failed through the machine, and not through their code."""


@dataclass(frozen=True)
class Begin:
    """Start one task's allowance of time."""

    cpu_seconds: float


@dataclass(frozen=True)
class Call:
    function: str
    arguments: Mapping[str, Any]
    positional: int | None
    """How many arguments are passed by position, so that students may rename them.

    None for a variable, which is read and not called.
    """
    cache_at: int | None = None
    """Which part of the result stays in the worker."""
    cache_from: "Call | None" = None
    """The call whose cache is this one's `cache` argument."""
    scenario: Callable[..., Any] | None = None
    """If there is one, it gets the arguments, and does the calling."""
    definitions: tuple[str, ...] = ()
    """The names of the student's that the scenario takes."""

    @cached_property
    def packed(self) -> bytes:
        arguments = {
            name: _packed_once(value) if isinstance(value, FunctionType) else value
            for name, value in self.arguments.items()
        }
        fields = self.function, arguments, self.positional, self.cache_at
        cache_from = self.cache_from and self.cache_from.packed
        scenario = self.scenario and _packed_once(self.scenario)
        dumps = cloudpickle.dumps if _may_hold_code(arguments.values()) else pickle.dumps
        packed: bytes = dumps((*fields, cache_from, scenario, self.definitions), 5)
        return packed

    @cached_property
    def outcomes(self) -> dict[bytes, "Outcome"]:
        """What the judge has read of some replies. Many students' agree to the last bit."""
        return {}


@dataclass(frozen=True)
class _Packed:
    pickled: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked_once, (self.pickled,)


def _may_hold_code(values: Iterable[Any]) -> bool:
    """Only code needs cloudpickle, which takes twice as long over arrays and generators."""
    import numpy as np  # loaded by now, but not when this module is

    for value in values:
        if type(value) is np.ndarray:
            if value.dtype.hasobject:
                return True
        elif type(value) is list:
            if not {*map(type, value)} <= {int, float}:
                return True
        elif type(value) not in (int, float, str, _Packed, np.random.Generator):
            return True
    return False


@lru_cache(maxsize=256)
def _unpacked_once(pickled: bytes) -> Any:
    return pickle.loads(pickled)


@lru_cache(maxsize=256)
def _packed_once(function: Callable[..., Any]) -> _Packed:
    """Packing a function takes ten times as long as the rest of a call."""
    return _Packed(cloudpickle.dumps(function))


FaultKind = Literal["exception", "syntax", "unfinished", "timeout", "crash", "missing", "refused"]
"""With "missing" the text is a library's name, and with "refused" what the sandbox forbade."""


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    text: str
    file: str = ""
    line: int = 0


class Outcome(NamedTuple):
    value: Any = None
    fault: Fault | None = None
    changed: tuple[str, ...] = ()
    """The arguments that the call altered."""
    printed: str = ""
    lines: tuple[int, ...] = ()
    """The scenario's line for each value that it yielded, or the one line that raised."""
    reply: bytes = b""
    """What it was read from, if its call keeps it."""


# The first byte of a worker's message says what follows.
AT = b"@"  # the place of the top-level statement that it is about to run
ANSWER = b"="  # `Loaded` or an `Outcome`
RELAY = b">"  # a message between a stub and the reference

_LENGTH = struct.Struct("<I")


def send(stream: IO[bytes], message: bytes, flush: bool = True) -> None:
    stream.write(_LENGTH.pack(len(message)) + message)
    if flush:
        stream.flush()


def receive(stream: IO[bytes], limit: int = 2**32) -> bytes:
    header = stream.read(_LENGTH.size)
    if len(header) < _LENGTH.size:
        raise EOFError
    (length,) = _LENGTH.unpack(header)
    if length > limit:
        raise ValueError("the message is too long")
    message = stream.read(length)
    if len(message) < length:
        raise EOFError
    return message
