"""A worker's life: confine itself, then answer calls until the judge hangs up."""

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
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np
import numpy.random

from grader.sandbox.worker.calling import make_call
from grader.sandbox.worker.loader import Loader
from grader.sandbox.worker.messages import (
    Begin,
    Call,
    Code,
    Fault,
    FaultKind,
    Outcome,
    Setup,
    Statement,
    receive,
    send,
)
from grader.sandbox.worker.plain import encode
from grader.sandbox.worker.recorder import Recorder

MAX_PRINTED = 2000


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
    while True:
        try:
            request = pickle.loads(receive(requests))
        except EOFError:
            return
        if isinstance(request, Begin):
            _start_clock(request.cpu_seconds, last_words)
            _lay_out(request.code.files)
            run = _Run(request)
        else:
            for packed in request:
                send(replies, _encoded(run.call(packed), setup.result_bytes))


def warm_up() -> None:
    """Makes a few calls before the fork, so that no worker pays for what happens the first time."""
    text = "import numpy as np\ndef f(x, phi): return np.mean(phi(x @ x.T)), x.sum(axis=0)"
    code = Code({"a.py": [Statement(1, text, sets=frozenset("f"))]}, {"f": "a.py"}, {})
    call = Call("f", {"x": np.ones((2, 3)), "phi": lambda z: np.tanh(z)}, 2)
    streams = sys.stdout, sys.stderr
    for _ in range(30):
        _encoded(_Run(Begin(code, 1)).call(call.packed), 2**20)
    sys.stdout, sys.stderr = streams
    del sys.modules["submission.a"]


def _settle(setup: Setup, confine: Callable[[Setup], None], last_words: int) -> None:
    os.chdir(setup.scratch)
    os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "TEMP"), setup.scratch))
    faulthandler.enable(last_words, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGPROF, last_words, all_threads=False, chain=True)
    confine(setup)
    gc.enable()  # it was off for a quick start
    warnings.simplefilter("ignore")
    vars(np.random.bit_generator)["randbits"] = random.getrandbits  # for default_rng()
    site.setquit()
    vars(builtins).update(input=lambda *_: "", breakpoint=lambda *_: None, display=print)


def _lay_out(files: Mapping[str, bytes]) -> None:
    for path, content in files.items():
        # Code opens its data relative to its own folder as often as to the submission's.
        for target in (Path(path), Path(Path(path).name)):
            with suppress(OSError, ValueError):
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("xb") as file:
                    file.write(content)


def _start_clock(seconds: float, last_words: int) -> None:
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(seconds, file=last_words, exit=True)
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(MAX_PRINTED - self.tell(), 0)])
        return len(text)

    def close(self) -> None:
        pass


class _Run:
    """One fresh load of the student's code."""

    def __init__(self, begin: Begin) -> None:
        self._paths = begin.code.statements.keys()
        self._recorder = Recorder(begin.recorded)
        self._mendings = begin.mendings or {}
        self._loader = Loader(begin.code, self._wrap)

    def _wrap(self, name: str, function: Any) -> Any:
        mending = self._mendings.get(name)
        return mending.wrap(function) if mending else self._recorder.wrap(name, function)

    def call(self, packed: bytes) -> Outcome:
        sys.stdout = sys.stderr = printed = _Printed()
        self._recorder.calls.clear()
        # Code that ignores `rng` must still get the same mark every time.
        random.seed(0)
        np.random.seed(0)
        try:
            outcome = make_call(packed, self._loader.function)
        except BaseException as error:
            outcome = Outcome(fault=self._fault(self._loader.cause(error)))
        return replace(
            outcome,
            printed=printed.getvalue(),
            helper_calls=self._recorder.summary(),
            too_many_helper_calls=self._recorder.is_full(),
        )

    def _fault(self, error: BaseException) -> Fault:
        frames = traceback.walk_tb(error.__traceback__)
        own = [(f.f_code, line) for f, line in frames if f.f_code.co_filename in self._paths]
        file, line = (own[-1][0].co_filename, own[-1][1]) if own else ("", 0)
        kind: FaultKind = "unfinished" if isinstance(error, NotImplementedError) else "exception"
        try:
            text = f"{type(error).__name__}: {error}".removesuffix(": ")
        except Exception:
            text = type(error).__name__
        if isinstance(error, SyntaxError) and error.filename in self._paths:
            kind, text, file, line = "syntax", error.msg, error.filename, error.lineno or 0
        stack = tuple(dict.fromkeys(code.co_name for code, _ in own))
        return Fault(kind, text, file, line, stack)


def _encoded(outcome: Outcome, limit: int) -> bytes:
    fields = vars(outcome) | {"fault": outcome.fault and astuple(outcome.fault)}
    message = encode(tuple(fields.values()))
    if len(message) <= limit:
        return message
    if outcome.helper_calls:
        return _encoded(replace(outcome, helper_calls=()), limit)
    text = f"OverflowError: the result is larger than {limit >> 20} MB"
    return _encoded(Outcome(fault=Fault("exception", text)), limit)
