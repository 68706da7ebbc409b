"""Ends a worker that outruns its limits, also one that has switched off its own timer."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from grader.course.folder import Limits
from grader.sandbox.launcher import Process
from grader.sandbox.scratch import MAX_ENTRIES, Scratch
from grader.sandbox.worker.messages import Fault

_INTERVAL = 0.05
_CPU_GRACE = 0.5


def out_of_cpu(seconds: float) -> Fault:
    return Fault("timeout", f"did not finish within {seconds:g} s of CPU time")


class Watchdog:
    def __init__(self, process: Process, scratch: Scratch, limits: Limits) -> None:
        self._process, self._scratch, self._limits = process, scratch, limits
        self.verdict: Fault | None = None
        """Why the worker was ended."""
        self._deadline: float | None = None
        self.renew()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def renew(self) -> None:
        """Starts one function's allowance."""
        self._clocks_at_start = self._process.clocks()
        self._wall_seconds_left = 2 * self._limits.cpu_seconds + 1

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """The wall clock runs only while the judge waits for an answer."""
        self._deadline = deadline = time.monotonic() + self._wall_seconds_left
        try:
            yield
        finally:
            self._wall_seconds_left, self._deadline = deadline - time.monotonic(), None

    def scratch_fault(self) -> Fault | None:
        text = f"wrote more than {self._limits.scratch_mb:g} MB or {MAX_ENTRIES} files"
        return Fault("crash", text) if self._scratch.is_overfull() else None

    def stop(self) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._done.wait(_INTERVAL):
            if verdict := self.scratch_fault() or self._time_fault():
                self.verdict = verdict
                self._process.ask_for_stack()
                self._done.wait(0.25)
                self._process.kill()
                return

    def _time_fault(self) -> Fault | None:
        deadline, start, now = self._deadline, self._clocks_at_start, self._process.clocks()
        if now[0] - start[0] > self._limits.cpu_seconds + _CPU_GRACE:
            return out_of_cpu(self._limits.cpu_seconds)
        # Time that a busy machine withheld is not the student's.
        if deadline and time.monotonic() - (now[1] - start[1]) > deadline:
            return Fault("timeout", "was still waiting when its time ran out")
        return None
