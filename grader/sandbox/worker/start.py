"""Where a new interpreter begins: as one worker or, on Linux, as the launcher that forks them."""

import gc
import itertools
import os
import shutil
import socket
import sys
import tempfile
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from grader.sandbox.worker.limits import exempt_memory_in_use, limit_resources
from grader.sandbox.worker.messages import Setup
from grader.sandbox.worker.serve import prepare, serve, warm_up

if TYPE_CHECKING:
    from grader.sandbox.worker.confinement import Sandbox

_SPARE_DESCRIPTORS = 64
_WORKERS_BEFORE_WARM_UP = 3  # it saves about 1 ms a worker, so a single check goes without


def main(
    role: str,
    isolation: str,
    hidden: list[str],
    libraries: list[str],
    scratch_root: str,
    search_path: list[str],
) -> None:
    sys.path[:] = search_path
    _move_home(scratch_root)
    for name in libraries:
        _preload(name)
    prepare()
    if role == "worker":
        exempt_memory_in_use()
        serve(_settle)
    elif sys.platform == "linux":
        try:
            _fork_workers(isolation, list(map(Path, hidden)), scratch_root)
        finally:
            shutil.rmtree(scratch_root, ignore_errors=True)  # the judge may have been killed
    os._exit(0)


def _preload(name: str) -> None:
    try:
        with redirect_stdout(sys.stderr):  # standard output may lead to the judge
            library = import_module(name)
            if name == "torch":  # its first optimiser imports as much again
                library.optim.SGD([library.zeros(1, requires_grad=True)], lr=0).step()
    except Exception as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        sys.exit(f"The course needs {name}, which fails to load ({reason}). Install it again.")


def _move_home(folder: str) -> None:
    """Libraries keep their settings, caches and temporary files there, on every system."""
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), folder))
    tempfile.tempdir = None  # it remembers its first answer


def _settle(setup: Setup) -> None:
    _move_home(setup.scratch)
    limit_resources(setup)


def _fork_workers(isolation: str, hidden: list[Path], scratch_root: str) -> None:
    """Serves the judge: `fork` with a worker's three streams, `signal PID N`, or `wait PID`."""
    from grader.sandbox.worker.confinement import Sandbox, readable_paths, volunteer_for_oom_kill
    from grader.sandbox.worker.semaphores import keep_semaphores_in_process

    judge, sandbox = socket.socket(fileno=os.dup(0)), Sandbox()
    if isolation != "none":
        sandbox.prepare(readable_paths(hidden), scratch_root)
        sandbox.allow_removing(scratch_root)
        keep_semaphores_in_process()
    if as_nobody := bool(sandbox.missing) and isolation == "other-user" and os.geteuid() == 0:
        os.chmod(scratch_root, 0o711)
    judge.send(b"?" + (b"" if as_nobody else sandbox.missing.encode()))
    exempt_memory_in_use()
    volunteer_for_oom_kill()
    sandbox.restrict_files()  # once, as every worker inherits it
    workers: set[int] = set()
    forks = itertools.count()
    while True:
        request, streams, _, _ = socket.recv_fds(judge, 64, 3)
        match request.split():
            case [b"fork"]:
                if next(forks) == _WORKERS_BEFORE_WARM_UP:
                    warm_up()
                gc.freeze()  # so that a worker's collector leaves the shared pages alone
                if not (worker := os.fork()):
                    try:
                        _become_worker(judge, streams, sandbox, as_nobody)
                    finally:
                        os._exit(0)
                workers.add(worker)
                for stream in streams:
                    os.close(stream)
                judge.send(b"%d" % worker)
            case [b"signal", pid, number] if int(pid) in workers:
                try:
                    os.killpg(int(pid), int(number))  # without a sandbox it may have children
                except OSError:
                    os.kill(int(pid), int(number))  # it is too new to lead a group
            case [b"wait", pid] if int(pid) in workers:
                workers.remove(int(pid))
                judge.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(int(pid), 0)[1]))
            case []:
                return


def _become_worker(
    judge: socket.socket, streams: list[int], sandbox: "Sandbox", as_nobody: bool
) -> None:
    def confine(setup: Setup) -> None:
        if as_nobody:
            sandbox.become_nobody(setup.scratch)
            sandbox.restrict_calls()
        sandbox.narrow_to(setup.scratch)
        _settle(setup)

    os.setsid()
    for number in range(3):
        os.dup2(streams[number], number)
    judge.detach()
    os.closerange(3, max(streams) + _SPARE_DESCRIPTORS)
    if not as_nobody:  # before the first message, as a handout's judge is not trusted either
        sandbox.restrict_calls()
    serve(confine)
