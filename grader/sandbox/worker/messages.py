"""What the judge and a worker say to each other.

Messages to a worker are pickled. A worker's replies are plain data (see `plain`), never pickles.
"""

import pickle
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import FunctionType
from typing import IO, Any, Literal

import cloudpickle

from grader.sandbox.worker.mending import Mending


@dataclass(frozen=True)
class Statement:
    """One top-level statement of a student's file, and the global names that it touches."""

    line: int
    text: str
    reads: frozenset[str] = frozenset()
    sets: frozenset[str] = frozenset()
    defines: frozenset[str] = frozenset()
    """The functions and classes among `sets`."""
    imports: frozenset[str] = frozenset()
    star: str | None = None
    """The module of `from module import *`."""
    changes: frozenset[str] = frozenset()
    unfinished: bool = False
    error: tuple[int, str] | None = None


@dataclass(frozen=True)
class Code:
    statements: Mapping[str, list[Statement]]
    homes: Mapping[str, str]
    files: Mapping[str, bytes]


@dataclass(frozen=True)
class Setup:
    scratch: str
    memory_bytes: int
    scratch_bytes: int
    result_bytes: int


@dataclass(frozen=True)
class Begin:
    """Load the code afresh, and start a new allowance of time."""

    code: Code
    cpu_seconds: float
    recorded: tuple[str, ...] = ()
    """The helpers whose calls are sent back with each result."""
    mendings: Mapping[str, Mending] | None = None


@dataclass(frozen=True)
class Call:
    function: str
    arguments: Mapping[str, Any]
    positional: int
    """How many of the arguments are passed by position, so that students may rename them."""
    cache_at: int | None = None
    """Which part of the result stays in the worker."""
    cache_from: "Call | None" = None
    """The call whose cache is this one's `cache` argument."""

    @cached_property
    def packed(self) -> bytes:
        arguments = {
            name: _packed_once(value) if isinstance(value, FunctionType) else value
            for name, value in self.arguments.items()
        }
        fields = self.function, arguments, self.positional, self.cache_at
        packed: bytes = cloudpickle.dumps((*fields, self.cache_from and self.cache_from.packed))
        return packed


@dataclass(frozen=True)
class _Packed:
    pickled: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked_once, (self.pickled,)


@lru_cache(maxsize=256)
def _unpacked_once(pickled: bytes) -> Any:
    return pickle.loads(pickled)


@lru_cache(maxsize=256)
def _packed_once(function: FunctionType) -> _Packed:
    """Packing a function takes ten times as long as the rest of a call."""
    return _Packed(cloudpickle.dumps(function))


FaultKind = Literal["exception", "syntax", "unfinished", "timeout", "crash"]


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    text: str
    file: str = ""
    line: int = 0
    stack: tuple[str, ...] = ()
    """The student's functions that were running, outermost first."""


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    fault: Fault | None = None
    changed: tuple[str, ...] = ()
    """The arguments that the call altered."""
    printed: str = ""
    helper_calls: tuple[tuple[str, tuple[Any, ...], Any], ...] = ()
    """Name, arguments and result."""
    too_many_helper_calls: bool = False


_LENGTH = struct.Struct("<I")


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(_LENGTH.pack(len(message)) + message)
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
