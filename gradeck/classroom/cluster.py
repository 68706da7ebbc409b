"""The pool of judges on a Dask cluster: each of its threads keeps one judge process."""

import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gradeck import __version__
from gradeck.classroom.judges import Job, JudgeError, JudgeProcess, Setup
from gradeck.errors import UserError
from grader.errors import GraderError
from grader.results import Result

CONNECT_SECONDS = 10

# On a worker: by run and thread, a judge and what must be closed with it.
_judges: dict[tuple[str, int], tuple[JudgeProcess, ExitStack]] = {}


class Cluster:
    def __init__(self, client: Any, setup: Setup, run: str) -> None:
        self._client, self._setup, self._run = client, setup, run
        root = setup.course.root
        files = {
            path.relative_to(root).as_posix(): path.read_bytes()
            for folder in ("exercises", "solutions")
            for path in (root / folder).rglob("*")
            if path.is_file() and "__pycache__" not in path.parts
        }
        # As a task's result, it is sent once, and made again if the worker that holds it dies.
        self._files = client.submit(list, tuple(files.items()), pure=False)
        self._executor = client.get_executor(pure=False)
        self.size = max(sum(client.nthreads().values()), 1)

    def submit(self, job: Job) -> Future[Result]:
        outcome = Future[Result]()

        def relay(task: Future[Result]) -> None:
            try:
                outcome.set_result(task.result())
            except Exception as error:
                outcome.set_exception(_explained(error))

        arguments = (self._run, __version__, self._setup, self._files, job)
        self._executor.submit(_grade, *arguments).add_done_callback(relay)
        return outcome


@contextmanager
def open_cluster(address: str, setup: Setup) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise UserError('--cluster needs Dask: pip install "dask[distributed]"') from None
    run = uuid.uuid4().hex
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}: {error}") from None
    with closing(client):
        try:
            yield Cluster(client, setup, run)
        finally:
            with suppress(Exception):  # the cluster may be what failed
                client.run(_release, run, on_error="ignore")


def _explained(error: Exception) -> GraderError:
    from distributed import KilledWorker

    if isinstance(error, KilledWorker):
        return JudgeError("Several of the cluster's workers died while they graded this.")
    if isinstance(error, GraderError):
        return error
    return GraderError(f"The cluster failed ({error!r}). Run the same command to resume.")


def _grade(
    run: str, version: str, setup: Setup, files: list[tuple[str, bytes]], job: Job
) -> Result:
    if version != __version__:
        raise GraderError(f"A worker has gradeck {__version__}. Install {version} on all of them.")
    key = (run, threading.get_ident())
    if key not in _judges:
        from distributed import get_worker

        stack = ExitStack()
        # Dask clears its own folder, also after a worker that was killed.
        folder = TemporaryDirectory(dir=get_worker().local_directory)
        root = Path(stack.enter_context(folder)).resolve()
        for name, content in files:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        judge = JudgeProcess(replace(setup, course=replace(setup.course, root=root)))
        _judges[key] = (stack.enter_context(closing(judge)), stack)
    return _judges[key][0].grade(job)


def _release(run: str) -> None:
    for key in [key for key in _judges if key[0] == run]:
        judge, stack = _judges.pop(key)
        judge.interrupt()
        stack.close()
