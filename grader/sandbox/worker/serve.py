"""A worker's life: confine itself, then answer requests until the judge hangs up."""

import builtins
import faulthandler
import gc
import io
import os
import pickle
import random
import signal
import site
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import astuple
from pathlib import Path
from typing import IO, Any

import numpy as np
import numpy.random

from grader.sandbox.worker.calling import make_call, scenario_line, seed_globals
from grader.sandbox.worker.editing import EditedCall, Editor, Trace
from grader.sandbox.worker.limits import refused
from grader.sandbox.worker.loader import Loader
from grader.sandbox.worker.messages import (
    ANSWER,
    AT,
    RELAY,
    Begin,
    Call,
    Code,
    Fault,
    FaultKind,
    Load,
    Outcome,
    Place,
    Setup,
    Statement,
    receive,
    send,
)
from grader.sandbox.worker.plain import encode, too_large
from grader.sandbox.worker.standins import StandIn
from grader.sandbox.worker.stubs import Link

MAX_PRINTED = 2000


def prepare() -> None:
    """Sets up what is the same in every worker, so that forked ones inherit it."""
    warnings.simplefilter("ignore")
    vars(np.random.bit_generator)["randbits"] = random.getrandbits  # for default_rng()
    site.setquit()
    vars(builtins).update(input=lambda *_: "", breakpoint=lambda *_: None)
    vars(builtins).update(display=print, get_ipython=StandIn)


def serve(confine: Callable[[Setup], None]) -> None:
    """Standard input and output lead to the judge, and standard error takes a dying stack."""
    requests, replies, last_words = open(os.dup(0), "rb"), open(os.dup(1), "wb"), os.dup(2)  # noqa: SIM115
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    setup: Setup = pickle.loads(receive(requests))
    try:
        _settle(setup, confine, last_words)
    except Exception as error:
        send(replies, f"{type(error).__name__}: {error}".encode())
        return
    send(replies, b"")
    worker = _Worker(requests, replies, setup.result_bytes)
    waiting: list[Any] = []
    while True:
        try:
            request = waiting.pop() if waiting else pickle.loads(receive(requests))
        except EOFError:
            return
        if isinstance(request, Load):
            _start_clock(request.seconds, last_words)
            worker.load(request)
        elif isinstance(request, Begin):
            _start_clock(request.cpu_seconds, last_words)
            worker.references.forget()
        elif isinstance(request, bytes):
            try:
                worker.answer_stub(request)
            except _Abandoned as abandoned:
                waiting += abandoned.args
        else:
            for call in request:
                (worker.call if isinstance(call, bytes) else worker.call_edited)(call)
            replies.flush()


def warm_up() -> None:
    """Makes a few calls before the fork, so that no worker pays for what happens the first time."""
    text = "import numpy as np\ndef f(x, phi): return np.mean(phi(x @ x.T)), x.sum(axis=0)"
    code = Code({"a.py": {0: Statement(1, text, 0)}}, {"f": "a.py"}, {}, set(), {("a.py", 0)}, {})
    call = Call("f", {"x": np.ones((2, 3)), "phi": lambda z: np.tanh(z)}, 2)
    streams, worker = (sys.stdout, sys.stderr), _Worker(io.BytesIO(), io.BytesIO(), 2**20)
    for _ in range(30):
        worker.load(Load(code, 1))
        worker.call(call.packed)
    worker.loader.unload()
    sys.stdout, sys.stderr = streams


def _settle(setup: Setup, confine: Callable[[Setup], None], last_words: int) -> None:
    os.chdir(setup.scratch)
    faulthandler.enable(last_words, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGPROF, last_words, all_threads=False, chain=True)
    confine(setup)
    gc.enable()  # it was off for a quick start
    sys.path.append(setup.scratch)  # for modules that the code itself writes
    sys.dont_write_bytecode = True


def _start_clock(seconds: float, last_words: int) -> None:
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(seconds, file=last_words, exit=True)
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)


class _Abandoned(BaseException):
    """The student's worker ended in the middle of a stub's call. Holds the next request."""


class _Printed(io.BytesIO):
    """Keeps the start of what is printed."""

    def write(self, data: Any) -> int:
        super().write(bytes(data[: max(MAX_PRINTED - self.tell(), 0)]))
        return len(data)

    def fileno(self) -> int:
        return 1  # which leads nowhere

    def close(self) -> None:
        pass


class _Worker:
    loader: Loader

    def __init__(self, requests: IO[bytes], replies: IO[bytes], result_bytes: int) -> None:
        self._requests, self._replies, self._result_bytes = requests, replies, result_bytes
        self._printed = _Printed()
        self._output = io.TextIOWrapper(self._printed, "utf-8", "replace", write_through=True)
        self._stubs = Link(self._relay)
        self.references = Link(self._relay, lambda name: self.loader.definition(name))

    def load(self, request: Load) -> None:
        if hasattr(self, "loader"):
            self.loader.unload()
        if request.code.files:
            _lay_out(request.code.files, request.code.homes.values())
        self._request, self._is_loading = request, True
        self._editor = Editor(request.code.statements)
        self.loader = Loader(request, self._announce, self._stubs.stub)
        self._clear_output()
        seed_globals()
        self.loader.load()
        self._is_loading = False
        failed = ((p, e) for p, e in self.loader.errors.items() if p in request.code.needed)
        faults = ((place, self._fault(error, is_loading=True)) for place, error in failed)
        obstacles = [(p, astuple(f)) for p, f in faults if f.kind in ("missing", "refused")]
        answer = self.loader.cut_short, self.loader.holds_data(), obstacles[:100]
        send(self._replies, ANSWER + encode(answer))

    def call(self, packed: bytes) -> None:
        send(self._replies, ANSWER + self._outcome(packed, nullcontext()))

    def call_edited(self, call: EditedCall) -> None:
        """Answers with the trace on one line, and then the outcome."""
        trace = Trace()
        outcome = self._outcome(call.packed, self._editor.editing(call, trace))
        seen = b"%d\n" % trace.steps
        if call.is_watched:
            seen = encode((trace.steps, [*trace.lines], trace.kinds, trace.shapes))
        send(self._replies, ANSWER + seen + outcome, flush=False)

    def _outcome(self, packed: bytes, around: AbstractContextManager[None]) -> bytes:
        self._clear_output()
        try:
            with around:
                outcome = make_call(packed, self.loader.definition, max_bytes=self._result_bytes)
        except BaseException as error:
            outcome = Outcome(
                fault=self._fault(self.loader.cause(error)), lines=scenario_line(error)
            )
        printed = self._printed.getvalue().decode(errors="replace")
        message = _encoded(outcome, printed)
        if len(message) >= self._result_bytes:
            message = _encoded(Outcome(fault=self._fault(too_large(self._result_bytes))))
        return message

    def answer_stub(self, message: bytes) -> None:
        """In the worker that holds the references."""
        with np.errstate(all="ignore"):
            send(self._replies, RELAY + self.references.answer(message))

    def _relay(self, message: bytes) -> bytes:
        send(self._replies, RELAY + message)
        if not isinstance(answer := pickle.loads(receive(self._requests)), bytes):
            raise _Abandoned(answer)
        return answer

    def _announce(self, place: Place) -> None:
        if self._is_loading:
            send(self._replies, AT + encode(place))

    def _clear_output(self) -> None:
        if self._output.buffer is not self._printed:  # the code has detached it
            self._output = io.TextIOWrapper(self._printed, "utf-8", "replace", write_through=True)
        sys.stdout = sys.stderr = self._output
        self._printed.seek(0)
        self._printed.truncate()

    def _fault(self, error: BaseException, is_loading: bool = False) -> Fault:
        paths = self._request.code.statements
        frames = traceback.walk_tb(error.__traceback__)
        own = [(f.f_code.co_filename, line) for f, line in frames if f.f_code.co_filename in paths]
        file, line = own[-1] if own else ("", 0)
        kind: FaultKind = "unfinished" if isinstance(error, NotImplementedError) else "exception"
        try:
            text = f"{type(error).__name__}: {error}".removesuffix(": ")
        except Exception:
            text = type(error).__name__
        if isinstance(error, SyntaxError) and error.filename in paths:
            kind, text, file, line = "syntax", error.msg, str(error.filename), error.lineno or 0
        elif isinstance(error, ModuleNotFoundError) and (error.name or "").isidentifier():
            kind, text = "missing", error.name or ""
        elif is_loading and isinstance(error, MemoryError):
            kind, text = "refused", "use more memory than the course's `memory_mb`"
        elif (attempted := refused(error)) and (is_loading or _shares_work(attempted)):
            kind, text = "refused", attempted
        return Fault(kind, text, file, line)


def _shares_work(attempted: str) -> bool:
    """A pool is a fair way to compute a result. A task has no other business outside its worker."""
    return "thread" in attempted or ("process" in attempted and "multiprocessing" in sys.modules)


def _lay_out(files: Mapping[str, bytes], code: Iterable[str]) -> None:
    folders = {Path(path).parent for path in code}
    for path, content in files.items():
        # Code opens its data relative to its own folder as often as to the submission's.
        own = max(folders.intersection(Path(path).parents), default=Path())
        for target in (Path(path), Path(path).relative_to(own), Path(Path(path).name)):
            with suppress(OSError, ValueError):
                if target.resolve().is_relative_to(Path.cwd()):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("xb") as file:
                        file.write(content)


def _encoded(outcome: Outcome, printed: str = "") -> bytes:
    fault = outcome.fault and astuple(outcome.fault)
    return encode((outcome.value, fault, outcome.changed, printed, outcome.lines))
