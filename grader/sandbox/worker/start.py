"""Where a new interpreter begins: as one worker or, on Linux, as the process they fork from."""

import gc
import itertools
import os
import shutil
import socket
import sys
from pathlib import Path

from grader.sandbox.worker.limits import limit_resources
from grader.sandbox.worker.serve import serve, warm_up

_SPARE_DESCRIPTORS = 64
_REQUESTS_BEFORE_WARM_UP = 5  # a check of one exercise is over before it would pay


def main(
    role: str, isolation: str, hidden: list[str], scratch_root: str, search_path: list[str]
) -> None:
    sys.path[:] = search_path
    if role == "worker":
        serve(limit_resources)
    elif sys.platform == "linux":
        _fork_workers(isolation, list(map(Path, hidden)), scratch_root)
        shutil.rmtree(scratch_root, ignore_errors=True)  # the judge was killed
    os._exit(0)


def _fork_workers(isolation: str, hidden: list[Path], scratch_root: str) -> None:
    """Each request is a worker's three streams, or the id of a worker to wait for."""
    from grader.sandbox.worker.sandbox import Sandbox

    judge = socket.socket(fileno=os.dup(0))
    sandbox = Sandbox(isolation, hidden, scratch_root)
    judge.send(b"?" + sandbox.missing.encode())
    for served in itertools.count():
        if served == _REQUESTS_BEFORE_WARM_UP:
            warm_up()
        gc.freeze()  # so that a worker's collector leaves the shared pages alone
        request, streams, _, _ = socket.recv_fds(judge, 64, 3)
        if not request:
            return
        if not streams:
            answer = os.waitstatus_to_exitcode(os.waitpid(int(request), 0)[1])
        elif not (answer := os.fork()):
            try:
                os.setsid()
                for number, stream in enumerate(streams):
                    os.dup2(stream, number)
                sandbox.enter()
                judge.detach()
                os.closerange(3, max(streams) + _SPARE_DESCRIPTORS)
                serve(sandbox.confine)
            finally:
                os._exit(0)
        for stream in streams:
            os.close(stream)
        judge.send(str(answer).encode())
