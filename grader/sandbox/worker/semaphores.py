"""Locks for `multiprocessing`, whose own are files in /dev/shm, where a worker may not write.

A worker is a single process, so a lock between threads does the same job. With it, ThreadPool,
Queue and Lock work.
"""

import threading
from importlib import import_module

_RECURSIVE = 0


def keep_semaphores_in_process() -> None:
    vars(import_module("_multiprocessing"))["SemLock"] = _Semaphore


class _Semaphore:
    """Has the methods that `multiprocessing` calls on its `SemLock`."""

    SEM_VALUE_MAX = 2**31 - 1
    handle = name = None

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        self.kind, self.maxvalue = kind, maxvalue
        self._value, self._held, self._owner = value, 0, 0
        self._changed = threading.Condition()

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        with self._changed:
            if not (self.kind == _RECURSIVE and self._is_mine()):
                if not self._changed.wait_for(lambda: self._value, timeout if block else 0):
                    return False
                self._value -= 1
            self._held, self._owner = self._held + 1, threading.get_ident()
            return True

    def release(self) -> None:
        with self._changed:
            if self._value >= self.maxvalue:
                raise ValueError("semaphore or lock released too many times")
            self._held -= 1
            if self.kind != _RECURSIVE or not self._held:
                self._value += 1
                self._changed.notify()

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()

    def _is_mine(self) -> bool:
        return self._held > 0 and self._owner == threading.get_ident()

    def _count(self) -> int:
        return self._held

    def _get_value(self) -> int:
        return self._value

    def _is_zero(self) -> bool:
        return not self._value
