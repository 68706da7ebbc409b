"""Runs a check's `test` here in the judge, with the student's code behind proxies."""

import io
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

from grader.authoring import Check, Task
from grader.course.code import PREFIX
from grader.course.syllabus import NAMES, Signature, Syllabus
from grader.marking.proxies import Link, Names
from grader.marking.runners import CallFailed, Runner, WorkerRunner, generators_kept
from grader.sandbox.worker import steps
from grader.sandbox.worker.messages import Call, Fault
from grader.sandbox.worker.plain import to_plain
from grader.values import show


@dataclass(frozen=True)
class TestResult:
    share: float
    """Of the check's points."""
    methods: frozenset[str]
    """Those of the student's objects that it gave arguments to."""
    fault: Fault | None = None
    line: str = ""
    """Of the test, where it failed."""
    reason: str = ""
    last_call: str = ""


@generators_kept()
def run_test(syllabus: Syllabus, task: Task, check: Check, runner: Runner) -> TestResult:
    if isinstance(runner, WorkerRunner):
        runner.begin()  # a test that never ends must not cost the next one

    def play(scenario: Callable[..., Any], **arguments: Any) -> Any:
        given = (steps.NOTEBOOK,) if scenario is steps.begin else ()
        (outcome,) = runner.run([Call(task.name, arguments, 0, None, None, scenario, given)])
        if outcome.fault:
            raise CallFailed(outcome.fault)
        return outcome.value

    assert check.test
    link = Link(play, check.methods)
    try:
        with (
            limited(syllabus.course.limits.cpu_seconds),
            syllabus.code.near_data(),
            redirect_stdout(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
        ):
            link.begin(check.at)
            names = Names(link)
            wanted = Signature.of(check.test).required
            share = check.test(**{name: names if name == NAMES else names[name] for name in wanted})
        if share is not None and not (isinstance(share, Real) and 0 <= float(share) <= 1):
            raise ValueError(f"it gives {share!r} as the share of its points")
        return TestResult(1 if share is None else float(share), frozenset(link.methods))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # pytest's failures are no `Exception`s
        if isinstance(error, _TooLong) and isinstance(runner, WorkerRunner):
            runner.close()  # it may have stopped in the middle of a message
            runner.begin()
        return _failure(syllabus, error, link, play)
    finally:
        with suppress(CallFailed):
            play(steps.end)


class _TooLong(CallFailed):
    pass


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    """A student's result may decide how long one of the test's own loops runs."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        raise _TooLong(Fault("timeout", f"kept its test busy for over {seconds:g} s"))

    handler = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


def _failure(
    syllabus: Syllabus, error: BaseException, link: Link, play: Callable[..., Any]
) -> TestResult:
    fault = error.fault if isinstance(error, CallFailed) else None
    if error is link.error:
        try:
            play(steps.raise_again)
        except CallFailed as failed:
            fault = failed.fault
    line = reason = last_call = ""
    for frame in traceback.extract_tb(error.__traceback__):
        if not line and frame.filename.startswith(PREFIX) and frame.lineno:
            source = syllabus.code.path(frame.filename.removeprefix(PREFIX)).read_text("utf-8-sig")
            lines = source.split("\n")[frame.lineno - 1 : frame.end_lineno]
            line = " ".join(" ".join(lines).split())[:200]
    with suppress(Exception):  # both hold whatever the student's code sent
        kind = "" if isinstance(error, AssertionError) else f"{type(error).__name__}: "
        reason = "" if fault else f"{kind}{error}".strip()[:500]
        if link.last_call:
            name, arguments, result = link.last_call
            last_call = f"{name}({', '.join(map(_shown, arguments))}) gave {_shown(result)}"
    return TestResult(0, frozenset(link.methods), fault, line, reason, last_call)


def _shown(value: Any) -> str:
    return show(to_plain(value))
