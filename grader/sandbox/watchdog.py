"""Ends a worker that outruns its limits, also one that has switched off its own timer."""

import mmap
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from grader.limits import Limits
from grader.sandbox.launcher import Process
from grader.sandbox.scratch import MAX_ENTRIES, Scratch
from grader.sandbox.worker.limits import MAX_THREADS
from grader.sandbox.worker.messages import Fault

_INTERVAL = 0.05
# The worker's own limits give a better message, so they get to act first.
_CPU_GRACE = 0.5
_MEMORY_GRACE_MB = 64


def out_of_cpu(seconds: float) -> Fault:
    return Fault("timeout", f"did not finish within {seconds:g} s of CPU time")


class Watchdog:
    def __init__(self, process: Process, scratch: Scratch, limits: Limits) -> None:
        self._process, self._scratch, self._limits = process, scratch, limits
        self.reason: Fault | None = None
        """Why the worker was ended."""
        self._deadline: float | None = None
        self._usage = _Usage(process.pid)
        self._memory_at_start: float | None = None
        self.renew()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def renew(self, seconds: float | None = None) -> None:
        """Starts a new allowance of CPU time, by default that of one task."""
        self._cpu_seconds = self._limits.cpu_seconds if seconds is None else seconds
        # Most allowances end before the first look, so that is when the CPU time is first read.
        self._cpu_at_start: float | None = None
        self._queued_at_start = self._usage.queued
        self._wall_seconds_left = 2 * self._cpu_seconds + 1

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """The wall clock runs only while the judge waits for an answer."""
        if self._memory_at_start is None:  # the libraries are loaded, and no student's code is
            self._memory_at_start = self._usage.memory_mb()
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
            if reason := self.scratch_fault() or self._size_fault() or self._time_fault():
                self.reason = reason
                self._process.ask_for_stack()
                self._done.wait(0.25)
                self._process.kill()
                return

    def _size_fault(self) -> Fault | None:
        """The kernel's own limits miss root's threads, and memory that was made read-only."""
        if len(self._usage.threads()) > MAX_THREADS:
            return Fault("crash", f"ran more than {MAX_THREADS} threads at once")
        start, allowed = self._memory_at_start, self._limits.memory_mb + _MEMORY_GRACE_MB
        if start is not None and self._usage.memory_mb() - start > allowed:
            return Fault("crash", f"used more than {self._limits.memory_mb:g} MB of memory")
        return None

    def _time_fault(self) -> Fault | None:
        if self._memory_at_start is None:
            return None  # a spawned worker is still loading the libraries
        deadline, cpu_at_start, allowed = self._deadline, self._cpu_at_start, self._cpu_seconds
        used = self._usage.cpu_seconds()
        if cpu_at_start is None:
            self._cpu_at_start = used
        elif used - cpu_at_start > allowed + _CPU_GRACE:
            return out_of_cpu(allowed)
        # Time that a busy machine withheld is not the student's.
        self._usage.update_queued()
        if deadline and time.monotonic() - (self._usage.queued - self._queued_at_start) > deadline:
            return Fault("timeout", "was still waiting when its time ran out")
        return None


class _Usage:
    """What a process uses, over all of its threads. Without Linux's /proc, everything is 0."""

    def __init__(self, pid: int) -> None:
        self._folder = f"/proc/{pid}"
        self._queued_by_thread: dict[str, int] = {}
        self.queued = 0.0
        """Seconds spent waiting for a free core."""

    def threads(self) -> list[str]:
        with suppress(OSError):
            return os.listdir(f"{self._folder}/task")
        return []

    def cpu_seconds(self) -> float:
        ticks = sum(map(int, self._fields("stat")[11:13]))  # in user mode, and in the kernel
        return ticks / os.sysconf("SC_CLK_TCK") if ticks else 0

    def memory_mb(self) -> float:
        """Resident memory, without files. Any thread can tell, but the first may have ended."""
        for thread in self.threads():
            if (pages := self._fields(f"task/{thread}/statm")) and int(pages[1]):
                return (int(pages[1]) - int(pages[2])) * mmap.PAGESIZE / 2**20
        return 0

    def update_queued(self) -> None:
        """Threads wait side by side, so only the longest wait since the last look is added."""
        before, now = self._queued_by_thread, {}
        for thread in self.threads():
            if nanoseconds := self._fields(f"task/{thread}/schedstat"):
                now[thread] = int(nanoseconds[1])
        self.queued += max((now[t] - before.get(t, 0) for t in now), default=0) / 1e9
        self._queued_by_thread = now

    def _fields(self, name: str) -> list[bytes]:
        with suppress(OSError), open(f"{self._folder}/{name}", "rb", buffering=0) as file:
            return file.read(4096).rpartition(b")")[2].split()  # after the name, if there is one
        return []
