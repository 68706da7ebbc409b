"""The judge's end of one worker process. Nothing that comes back from it is trusted."""

import pickle
import re
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

from grader.errors import GraderError
from grader.limits import Limits
from grader.sandbox.launcher import Spawner
from grader.sandbox.scratch import Scratch
from grader.sandbox.watchdog import Watchdog, out_of_cpu
from grader.sandbox.worker.editing import EditedCall, Kind, Trace
from grader.sandbox.worker.messages import (
    ANSWER,
    AT,
    RELAY,
    Begin,
    Call,
    Fault,
    FaultKind,
    Load,
    Loaded,
    Outcome,
    Place,
    Setup,
    receive,
    send,
)
from grader.sandbox.worker.plain import decode, encode

_JSON_WEIGHT = 40
"""A byte of JSON takes about as long to read as this many of an array."""
KEPT_BYTES = 4096
"""Up to this size, a reply is kept for the next student who gives it."""
_KEPT_FOR_A_CALL = 24
_Call = TypeVar("_Call")
_Reply = TypeVar("_Reply")
_FRAME = re.compile(r'File "(.*)", line (\d+) in ')


class RemoteWorker:
    def __init__(self, launcher: Spawner, limits: Limits) -> None:
        self._reference: Callable[[bytes], bytes] | None = None
        self._paths: list[str] = []
        memory_bytes, scratch_bytes = int(limits.memory_mb * 2**20), int(limits.scratch_mb * 2**20)
        self._result_bytes = int(limits.result_mb * 2**20)
        self._process = launcher.start()
        self._scratch = Scratch(launcher.scratch_root, scratch_bytes)
        self._seconds = limits.cpu_seconds
        self._status: int | None = None
        self.fatal: Fault | None = None
        """What ended the process."""
        self.at: Place | None = None
        """The top-level statement that it began last."""
        sizes = memory_bytes, scratch_bytes, self._result_bytes
        try:
            send(self._process.requests, pickle.dumps(Setup(self._scratch.path, *sizes)))
            problem = receive(self._process.replies).decode()
        except (EOFError, OSError):
            problem = "it ended at once"
        self._watchdog = Watchdog(self._process, self._scratch, limits)
        if problem:
            self.close()
            raise GraderError(f"A worker could not be set up: {problem}.")

    def load(self, request: Load, reference: Callable[[bytes], bytes] | None) -> Loaded | None:
        """`reference` answers the stubs' messages. Gives None if the code ends the worker."""
        self._reference, self.at = reference, None
        self._paths = list(request.code.statements)
        self._scratch.make_room_for(request.code.files)
        loaded = None
        with self._talking():
            self._allow(request.seconds, request)
            loaded = _loaded(self._answer(self._result_bytes))
        return None if self._overflowed() else loaded

    def provide(self, files: Mapping[str, Path]) -> None:
        """Puts files where the code can open them by these paths."""
        self._scratch.copy_in(files)

    def begin(self, cpu_seconds: float) -> None:
        with self._talking():
            self._allow(cpu_seconds, Begin(cpu_seconds))

    def run(self, calls: Sequence[Call]) -> list[Outcome]:
        outcomes = self._replies(calls, [call.packed for call in calls], _read_once)
        return outcomes + [Outcome(fault=self.fatal)] * (len(calls) - len(outcomes))

    def run_edited(self, calls: Sequence[EditedCall]) -> list[bytes]:
        """A reply for `read_traced` to each call, until the worker ends."""
        return self._replies(calls, calls, lambda _, reply: reply)

    def _replies(
        self, calls: Sequence[_Call], message: object, read: Callable[[_Call, bytes], _Reply]
    ) -> list[_Reply]:
        replies: list[_Reply] = []
        if not self.fatal:
            with self._talking():
                self._send(message)
                room = 2 * self._result_bytes
                for call in calls:
                    reply = self._answer(min(self._result_bytes, room))
                    room -= len(reply)
                    replies.append(read(call, reply))
            replies = [] if self._overflowed() else replies
        return replies

    def answer_stub(self, message: bytes) -> bytes:
        """Passes a stub's message to this worker, which holds the references."""
        with self._talking():
            self._send(message)
            with self._watchdog.waiting():
                return receive(self._process.replies, self._result_bytes).removeprefix(RELAY)
        return encode(("error", "RuntimeError", "the helper could not answer this call"))

    def close(self) -> None:
        self._stop()
        for stream in (self._process.requests, self._process.replies, self._process.last_words):
            with suppress(OSError):
                stream.close()
        self._scratch.remove()

    def _allow(self, seconds: float, request: Load | Begin) -> None:
        self._seconds = seconds
        self._watchdog.renew(seconds)
        self._send(request)

    def _answer(self, limit: int) -> bytes:
        while True:
            with self._watchdog.waiting():
                message = receive(self._process.replies, limit)
            kind, body = message[:1], message[1:]
            if kind == ANSWER:
                return body
            if kind == AT:
                self.at = _place(decode(body))
            elif kind == RELAY and self._reference:
                self._send(self._reference(body))
            else:
                raise ValueError("not a message")

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            self.fatal = self.fatal or self._cause_of_death()
        except ValueError:
            self.fatal = Fault("crash", "sent a result that is too large or cannot be read")

    def _overflowed(self) -> bool:
        """Whether the watchdog was in time to see it must not decide the mark."""
        overfull = self._watchdog.scratch_fault()
        self.fatal = overfull or self.fatal
        return bool(overfull)

    def _send(self, message: object) -> None:
        with self._watchdog.waiting():  # a worker that does not read could keep us here
            send(self._process.requests, pickle.dumps(message))

    def _stop(self) -> int:
        if self._status is None:
            self._watchdog.stop()
            self._process.kill()
            self._status = self._process.wait()
        return self._status

    def _cause_of_death(self) -> Fault:
        status = self._stop()
        last_words = (self._process.last_words.read(50_000) or b"").decode(errors="replace")
        if self._watchdog.reason:
            fault = self._watchdog.reason
        elif -status == getattr(signal, "SIGPROF", None) or last_words.startswith("Timeout"):
            fault = out_of_cpu(self._seconds)
        elif status < 0:
            fault = Fault("crash", f"crashed Python ({signal.strsignal(-status)})")
        else:
            fault = Fault("crash", f"ended the process with exit status {status}")
        paths = {p.encode("ascii", "backslashreplace").decode(): p for p in self._paths}
        for file, line in _FRAME.findall(last_words):
            if file in paths:
                return Fault(fault.kind, fault.text, paths[file], int(line[:9]))
        return fault


def _read_once(call: Call, reply: bytes) -> Outcome:
    if len(reply) > KEPT_BYTES:
        return read_outcome(reply)
    if reply not in call.outcomes and len(call.outcomes) < _KEPT_FOR_A_CALL:
        call.outcomes[reply] = read_outcome(reply)._replace(reply=reply)
    return call.outcomes.get(reply) or read_outcome(reply)


# Each reader raises ValueError unless every field has its type.


def read_outcome(reply: bytes) -> Outcome:
    match decode(reply):
        case (value, fault, tuple(changed), str(printed), tuple(lines)):
            names = changed and tuple(_text(str(name), 100) for name in changed[:100])
            lines = lines and tuple(line for line in lines if type(line) is int)
            fault = None if fault is None else _fault(fault)
            return Outcome(value, fault, names, _text(printed), lines)
    raise ValueError("not an outcome")


def read_traced(reply: bytes) -> tuple[Outcome, Trace, int]:
    """An edited call's outcome, its trace, and the work of reading them."""
    trace, _, outcome = reply.partition(b"\n")
    size = len(reply) + _JSON_WEIGHT * outcome.find(b"\n")
    if trace.isdigit():
        return read_outcome(outcome), Trace(int(trace)), size
    match decode(trace):
        case (int(steps), list(lines), dict(kinds), dict(shapes)) if steps >= 0:
            known = {str(name): kind for name, kind in kinds.items() if kind in get_args(Kind)}
            seen = Trace(
                steps, set(map(_place, lines)), known, {n: str(s) for n, s in shapes.items()}
            )
            return read_outcome(outcome), seen, size
    raise ValueError("not a trace")


def _loaded(reply: bytes) -> Loaded:
    match decode(reply):
        case (bool(cut_short), bool(holds_data), list(obstacles)):
            pairs = (pair for pair in obstacles if isinstance(pair, tuple) and len(pair) == 2)
            return Loaded(cut_short, holds_data, {_place(p): _fault(f) for p, f in pairs})
    raise ValueError("not a report on loading")


def _place(fields: Any) -> Place:
    match fields:
        case (str(path), int(index)):
            return path, index
    raise ValueError("not a place")


def _fault(fields: Any) -> Fault:
    match fields:
        case (str(kind), str(text), str(file), int(line)):
            if kind in {*get_args(FaultKind)} - {"timeout", "crash"}:  # those are ours to say
                return Fault(cast(FaultKind, kind), _text(text, 400), file, line)
    raise ValueError("not a fault")


def _text(text: str, limit: int = 2000) -> str:
    """Bounded, and free of lone surrogates, which no file or page could hold."""
    return text[:limit].encode(errors="replace").decode()
