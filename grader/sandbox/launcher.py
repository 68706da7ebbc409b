"""Starts worker processes: forked from a warm interpreter on Linux, spawned elsewhere."""

import os
import shutil
import signal
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, Literal

from grader.errors import CourseError, GraderError

Isolation = Literal["required", "if-available", "other-user", "none"]
"""With "other-user", root's workers run as `nobody` where the sandbox is not whole."""

_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    # One core each: submissions are graded side by side, and idle pools spend CPU time.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",  # `n_jobs` then needs no processes
    "MALLOC_ARENA_MAX": "1",  # glibc would reserve 64 MB for each thread
    "MPLBACKEND": "Agg",
    "MPL_IGNORE_SYSTEM_FONTS": "1",  # workers cannot read them, and listing them is slow
    "USER": "student",  # for getpass.getuser(), as the list of users cannot be read
}
_OUR_ROOT = str(Path(__file__).parents[2])
_NEEDED_TO_START = ("SYSTEMROOT", "WINDIR", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")


@dataclass(frozen=True)
class Process:
    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    last_words: IO[bytes]
    """Where it writes its stack as it dies."""
    send_signal: Callable[[int], None]
    wait: Callable[[], int]
    """Gives the exit status. Until it is called, `pid` cannot pass to another process."""

    def ask_for_stack(self) -> None:
        """Ends the process as its own CPU timer would."""
        if sys.platform != "win32":
            self.send_signal(signal.SIGPROF)

    def kill(self) -> None:
        self.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)


class Spawner:
    """Starts a new interpreter for each worker."""

    def __init__(
        self, isolation: Isolation, hidden: Iterable[Path], libraries: Iterable[str] = ()
    ) -> None:
        preloaded = [name for name in libraries if _needs_loading(name)]
        self.scratch_root = tempfile.mkdtemp(prefix="gradeck-")
        closed = [str(path.resolve()) for path in hidden]
        self._settings = isolation, closed, preloaded, self.scratch_root

    def missing(self) -> str:
        """Why workers would not be isolated, or nothing if they would."""
        return "the sandbox needs Linux"

    def start(self) -> Process:
        last_words = tempfile.TemporaryFile()  # noqa: SIM115
        child = self._python("worker", subprocess.PIPE, subprocess.PIPE, last_words)
        assert child.stdin and child.stdout

        def send_signal(number: int) -> None:
            with suppress(OSError):
                (os.kill if sys.platform == "win32" else os.killpg)(child.pid, number)

        def wait() -> int:
            status = child.wait()
            last_words.seek(0)
            return status

        return Process(child.pid, child.stdin, child.stdout, last_words, send_signal, wait)

    def close(self) -> None:
        shutil.rmtree(self.scratch_root, ignore_errors=True)

    def _python(self, role: str, stdin: Any, stdout: Any, stderr: Any) -> "subprocess.Popen[bytes]":
        arguments = role, *self._settings
        return start_python("grader.sandbox.worker.start", arguments, stdin, stdout, stderr)


class Forker(Spawner):
    """Forks each worker from one process, the launcher, which has the libraries loaded."""

    def __init__(
        self, isolation: Isolation, hidden: Iterable[Path], libraries: Iterable[str] = ()
    ) -> None:
        super().__init__(isolation, hidden, libraries)
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            self._launcher = self._python("launcher", theirs, subprocess.DEVNULL, self._errors)
        self._greeting: bytes | None = None

    def missing(self) -> str:
        self._greeting = self._greeting or self._answer()
        return self._greeting[1:].decode()

    def start(self) -> Process:
        self.missing()
        (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()
        # Neither end may wait: the pipe is read only after the worker's death.
        last_words, their_errors = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        theirs = [their_input, their_output, their_errors]
        socket.send_fds(self._socket, [b"fork"], theirs)
        for descriptor in theirs:
            os.close(descriptor)
        pid = int(self._answer())

        def send_signal(number: int) -> None:
            with suppress(OSError):
                self._socket.send(b"signal %d %d" % (pid, number))

        def wait() -> int:
            self._socket.send(b"wait %d" % pid)
            return int(self._answer())

        ours = os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), os.fdopen(last_words, "rb", 0)
        return Process(pid, *ours, send_signal, wait)

    def close(self) -> None:
        self._socket.close()
        with suppress(PermissionError):  # a confined judge can only hang up
            self._launcher.kill()
            self._launcher.wait()
        self._errors.close()
        super().close()

    def _answer(self) -> bytes:
        if answer := self._socket.recv(4096):
            return answer
        self._errors.seek(0)
        reason = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise GraderError(f"The process that starts workers has stopped. {reason}")


def open_launcher(
    isolation: Isolation, hidden: Iterable[Path], libraries: Iterable[str] = ()
) -> Spawner:
    """Workers find `libraries` loaded, at no cost to their limits. Raises if one is missing."""
    # Forking a process that has loaded Apple's BLAS is not safe.
    return (Forker if sys.platform == "linux" else Spawner)(isolation, hidden, libraries)


def start_python(
    module: str, arguments: tuple[object, ...], stdin: Any, stdout: Any, stderr: Any
) -> "subprocess.Popen[bytes]":
    """Calls `module.main(*arguments, search_path)` in an interpreter that inherits nothing."""
    search_path = _search_path()
    # `main` turns the collector on again. Without it, PyTorch loads a quarter faster.
    program = (
        f"import gc, sys; gc.disable(); sys.path[:] = {[*search_path, _OUR_ROOT]!r}; "
        f"from {module} import main; main{(*arguments, search_path)!r}"
    )
    # On Windows, DLLs are found along PATH.
    needed = (*_NEEDED_TO_START, "PATH") if sys.platform == "win32" else _NEEDED_TO_START
    return subprocess.Popen(
        [sys.executable, "-S", "-P", "-X", "utf8", "-c", program],
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        env={name: os.environ[name] for name in needed if name in os.environ} | _ENVIRONMENT,
        cwd=Path(sys.executable).anchor,
        start_new_session=True,
    )


def _needs_loading(library: str) -> bool:
    """Whether it is an installed package's module, and not Python's own."""
    parts = library.split(".")
    if not all(part.isidentifier() and part[0] != "_" for part in parts):
        raise CourseError(f'libraries: write {library!r} as it is imported, such as "sklearn".')
    if parts[0] in sys.stdlib_module_names:
        return False
    if not PathFinder.find_spec(parts[0], _search_path()):
        raise GraderError(
            f"The course needs {parts[0]}, which is not installed beside gradeck. "
            f"Install its package, as in: {sys.executable} -m pip install {parts[0]}"
        )
    return True


def _search_path() -> list[str]:
    """The Python installation alone: no current folder, checkout or PYTHONPATH."""
    stdlib = Path(os.__file__).parent
    numpy = find_spec("numpy")
    assert numpy and numpy.origin
    installed = {*site.getsitepackages(), site.getusersitepackages()} - {sys.prefix}
    installed |= {str(stdlib), str(Path(numpy.origin).parents[1])}
    return [
        folder
        for folder in sys.path
        if folder in installed
        or Path(folder).name in ("lib-dynload", "DLLs", "site-packages", "dist-packages")
    ]
