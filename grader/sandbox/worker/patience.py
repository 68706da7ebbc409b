"""Cuts short a top-level statement that no task needs, such as a training loop."""

import _thread
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import CodeType, FrameType

_FIRST_SECONDS = 0.1
_TICK_SECONDS = 0.01
_MAX_INTERRUPTS = 20


class CutShort(BaseException):
    pass


@dataclass
class _Watched:
    code: CodeType
    deadline: float
    matters: Callable[[], bool]
    interrupts: int = 0


class Patience:
    def __init__(self) -> None:
        self._seconds = _FIRST_SECONDS
        self._watched: _Watched | None = None

    @contextmanager
    def watching(self, code: CodeType, matters: Callable[[], bool]) -> Iterator[None]:
        """Raises CutShort in `code` once it is slow, unless by then it turns out to matter."""
        outer, done = self._watched, threading.Event()
        self._watched = _Watched(code, time.process_time() + self._seconds, matters)
        signal.signal(signal.SIGINT, self._look)
        threading.Thread(target=_tick, args=[done], daemon=True).start()
        try:
            yield
        finally:
            self._watched = outer
            done.set()

    def _look(self, _: int, frame: FrameType | None) -> None:
        watched = self._watched
        if not (watched and time.process_time() > watched.deadline and _can_stop(frame, watched)):
            return
        if not watched.interrupts and watched.matters():
            watched.deadline = float("inf")
            return
        watched.interrupts += 1
        if watched.interrupts > _MAX_INTERRUPTS:  # a bare `except:` swallows them
            os._exit(1)
        self._seconds = max(self._seconds / 2, 2 * _TICK_SECONDS)  # many loops would add up
        raise CutShort("this top-level code ran long and seemed unneeded, so it was stopped")


def _tick(done: threading.Event) -> None:
    """A thread, as Windows has no interval timer."""
    while not done.wait(_TICK_SECONDS):
        _thread.interrupt_main()


def _can_stop(frame: FrameType | None, watched: _Watched) -> bool:
    """Not in the middle of an import, which would leave the library broken for the tasks."""
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if frame.f_code is watched.code:
            return True
        frame = frame.f_back
    return False
