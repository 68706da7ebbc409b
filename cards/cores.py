"""Shares work with forked processes. A pool would take longer to start than an edit to draft."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from typing import BinaryIO, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCHES = 256
"""The queue is a pipe that holds each batch's number as one byte."""


def spare_cores() -> int:
    """Spawning would run the caller's script again, and forking is safe only here."""
    if sys.platform == "linux" and threading.active_count() == 1:
        return len(os.sched_getaffinity(0)) - 1
    return 0


def shared(
    work: Callable[[Iterable[Item]], list[Result]],
    items: Sequence[Item],
    forks: int,
    meanwhile: Callable[[], object],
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
