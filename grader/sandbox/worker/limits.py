"""A worker's resource limits, which hold with or without a sandbox, and what a refusal means."""

import errno
import mmap
import sys
import threading
import traceback
from contextlib import suppress

from grader.sandbox.worker.messages import Setup

MAX_OPEN_FILES = 64
MAX_THREADS = 256
_THREAD_STACK_BYTES = 2 * 2**20  # a whole stack counts as memory, and the usual 8 MB add up
_LIBRARY_CODE_BYTES = 16 * 2**30  # address space for the code of libraries, such as CUDA's
_STARTS_PROCESSES = ("multiprocessing", "subprocess", "concurrent.futures.process")


def limit_resources(setup: Setup) -> None:
    if sys.platform == "win32":
        return
    import resource

    limits = {
        resource.RLIMIT_FSIZE: setup.scratch_bytes,
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    if sys.platform == "linux":  # macOS does not enforce limits on memory
        threading.stack_size(_THREAD_STACK_BYTES)
        limits[resource.RLIMIT_DATA] = _held["data"] + setup.memory_bytes
        limits[resource.RLIMIT_AS] = _held["all"] + setup.memory_bytes + _LIBRARY_CODE_BYTES
    for kind, limit in limits.items():
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(kind, (limit, limit))


_held = {"all": 0, "data": 0}


def exempt_memory_in_use() -> None:
    """What Python and the course's libraries hold by now will not count against the limit."""
    with suppress(OSError), open("/proc/self/statm", "rb") as file:
        pages = file.read().split()
        _held.update(all=int(pages[0]) * mmap.PAGESIZE, data=int(pages[5]) * mmap.PAGESIZE)


def limit_further_memory(size: int) -> None:
    """Allows `size` bytes more than are in use now, unless the limit is lower already."""
    if sys.platform == "linux":
        import resource

        def fits(limit: int) -> bool:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
            try:
                mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()
            except OSError:
                return False
            return True

        # A confined worker cannot read its own size, so the limit rises until there is room.
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if not any(map(fits, range(_held["data"] + size, hard, size // 4))):
            fits(hard)


def refused(error: BaseException) -> str | None:
    """What the code tried to do, if `error` is the sandbox's refusal and no mistake in the code."""
    seen: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and not any(cause is earlier for earlier in seen):
        seen.append(cause)
        frames = traceback.walk_tb(cause.__traceback__)
        modules = [str(frame.f_globals.get("__name__")) for frame, _ in frames] or [""]
        if isinstance(cause, RuntimeError) and cause.args == ("can't start new thread",):
            return "start another thread"
        if isinstance(cause, OSError):
            denied = isinstance(cause, PermissionError)
            if denied and modules[-1].startswith(_STARTS_PROCESSES):
                return "start a process"
            if modules[-1] == "socket" and (denied or type(cause).__name__ == "gaierror"):
                return "use the network"
            if cause.errno == errno.EPERM:
                return "make a system call that the sandbox refuses"
        cause = cause.__cause__ or cause.__context__
    return None
