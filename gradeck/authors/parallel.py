"""Spreads work on a course over the cores. Each known mistake is run, which adds up."""

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import TypeVar

from gradeck.classroom.judges import cores
from gradeck.errors import UserError

T = TypeVar("T")


def for_each(job: Callable[[str], T], exercises: Sequence[str]) -> Iterator[T]:
    """The results in order, each as soon as it is known."""
    pool = ProcessPoolExecutor(min(cores(), len(exercises) or 1), initializer=_end_on_ctrl_c)
    try:
        yield from pool.map(job, exercises)
    except BrokenExecutor:
        raise UserError(
            "The course's code crashed Python. Find it with `course verify -e`."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _end_on_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
