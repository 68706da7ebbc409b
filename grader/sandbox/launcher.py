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
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, Literal

from grader.errors import GraderError

Isolation = Literal["required", "if-available", "other-user", "none"]
"""With "other-user", root's workers run as `nobody` where the sandbox is not whole."""

_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_NEEDED_TO_START = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")


@dataclass(frozen=True)
class Process:
    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    wait: Callable[[], int]
    """Gives the exit status. Until it is called, `pid` cannot pass to another process."""

    def clocks(self) -> tuple[float, float]:
        """Seconds spent running, and waiting for a free core. Both are 0 where Linux cannot say."""
        try:
            running, queued, _ = Path(f"/proc/{self.pid}/schedstat").read_bytes().split()
        except (OSError, ValueError):
            return 0, 0
        return int(running) / 1e9, int(queued) / 1e9

    def ask_for_stack(self) -> None:
        """Ends the process as its own CPU timer would."""
        if sys.platform != "win32":
            with suppress(OSError):
                os.kill(self.pid, signal.SIGPROF)

    def kill(self) -> None:
        with suppress(OSError):
            os.kill(self.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)


class Spawner:
    def __init__(self, isolation: Isolation, hidden: Iterable[Path]) -> None:
        self.scratch_root = tempfile.mkdtemp(prefix="gradeck-")
        closed = [str(path.resolve()) for path in hidden]
        self._settings = isolation, closed, self.scratch_root, _search_path()

    def missing(self) -> str:
        """Why workers would not be isolated, or nothing if they would."""
        return "the sandbox needs Linux"

    def start(self, last_words: IO[bytes]) -> Process:
        child = self._python("worker", subprocess.PIPE, subprocess.PIPE, last_words)
        assert child.stdin and child.stdout
        return Process(child.pid, child.stdin, child.stdout, child.wait)

    def close(self) -> None:
        shutil.rmtree(self.scratch_root, ignore_errors=True)

    def _python(self, role: str, stdin: Any, stdout: Any, stderr: Any) -> "subprocess.Popen[bytes]":
        search_path = [*self._settings[-1], str(Path(__file__).parents[2])]
        program = (
            f"import gc, sys; gc.disable(); sys.path[:] = {search_path!r}; "
            f"from grader.sandbox.worker.start import main; main{(role, *self._settings)!r}"
        )
        environment = {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
        return subprocess.Popen(
            [sys.executable, "-S", "-P", "-X", "utf8", "-c", program],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            env={**environment, **dict.fromkeys(_ONE_THREAD, "1"), "PYTHONHASHSEED": "0"},
            cwd=Path(sys.executable).anchor,
            start_new_session=True,
        )


class Forker(Spawner):
    def __init__(self, isolation: Isolation, hidden: Iterable[Path]) -> None:
        super().__init__(isolation, hidden)
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            self._parent = self._python("parent", theirs, subprocess.DEVNULL, subprocess.PIPE)
        self._greeting: bytes | None = None

    def missing(self) -> str:
        self._greeting = self._greeting or self._answer()
        return self._greeting[1:].decode()

    def start(self, last_words: IO[bytes]) -> Process:
        self.missing()
        (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()
        socket.send_fds(self._socket, [b"fork"], [their_input, their_output, last_words.fileno()])
        os.close(their_input)
        os.close(their_output)
        pid = self._answer()

        def wait() -> int:
            self._socket.send(pid)
            return int(self._answer())

        return Process(int(pid), os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), wait)

    def close(self) -> None:
        self._parent.kill()
        self._socket.close()
        self._parent.communicate()
        super().close()

    def _answer(self) -> bytes:
        if answer := self._socket.recv(4096):
            return answer
        assert self._parent.stderr
        reason = self._parent.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise GraderError(f"The process that starts workers has stopped. {reason}")


def open_launcher(isolation: Isolation, hidden: Iterable[Path]) -> Spawner:
    # Forking a process that has loaded Apple's BLAS is not safe.
    return (Forker if sys.platform == "linux" else Spawner)(isolation, hidden)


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
