"""Counts cores, and shares work with forks: a pool takes longer to start than an edit to draft."""

import math
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCHES = 256
"""The queue is a pipe that holds each batch's number as one byte."""
_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))
"""For cgroups of version 2 and of version 1. No quota is written `max` or -1."""


def cores() -> int:
    """Those that this process may use: a container sees all of its host's, but has a quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    visible = len(os.sched_getaffinity(0))
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((_CGROUP / n).read_text() for n in names).split())
            if quota > 0:
                return min(visible, math.ceil(quota / period))
    return visible


def spare_cores() -> int:
    """Spawning would run the caller's script again, and forking is safe only here."""
    return cores() - 1 if sys.platform == "linux" and threading.active_count() == 1 else 0


def shared(
    work: Callable[[Iterable[Item]], list[Result]],
    items: Sequence[Item],
    forks: int,
    meanwhile: Callable[[], object] = lambda: None,
) -> list[Result]:
    """What `work` gives for the items, in any order. This process joins in after `meanwhile`."""
    if not forks:
        meanwhile()
        return work(items) if items else []
    queue, end = os.pipe()
    os.write(end, bytes(range(min(len(items), _BATCHES))))
    os.close(end)

    def share() -> list[Result]:
        numbers = iter(lambda: os.read(queue, 1), b"")
        batches = (items[number[0] :: _BATCHES] for number in numbers)
        first = next(batches, None)
        return work(chain(first, chain.from_iterable(batches))) if first else []

    with ExitStack() as stack:
        stack.callback(os.close, queue)
        answers = []
        with suppress(OSError):  # the system allows no more processes
            for _ in range(forks):
                answers.append(_fork(share, stack))
        meanwhile()
        results = share()
        with suppress(EOFError, pickle.UnpicklingError):
            return results + [result for answer in answers for result in pickle.load(answer)]
    return work(items)  # a fork failed, and if the work is to blame, its error is raised here


def _fork(work: Callable[[], object], stack: ExitStack) -> BinaryIO:
    """The pipe on which the result will come. The process ends when the stack closes."""
    reading, writing = os.pipe()
    answer = stack.enter_context(os.fdopen(reading, "rb"))
    with os.fdopen(writing, "wb") as pipe:
        if not (process := os.fork()):
            try:
                answer.close()
                pickle.dump(work(), pipe)
                pipe.flush()
            finally:
                os._exit(0)
    stack.callback(_end, process)
    return answer


def _end(process: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):  # the caller may ignore SIGCHLD
        os.kill(process, signal.SIGKILL)
        os.waitpid(process, 0)
