"""A pool of judge processes, each with one open Grader.

A judge reads a Setup and then jobs from a pipe, and writes one reply to each. Both ends are
trusted: students' code runs in the Grader's workers, which have no part in these pipes.

The judges are plain subprocesses. Pools built on multiprocessing start more slowly, and cannot
start at all inside a Dask worker.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import LifoQueue
from typing import TYPE_CHECKING, BinaryIO, Self

from cards.cores import cores
from grader.course.folder import Course
from grader.errors import CourseError, GraderError, SubmissionError
from grader.results import Result
from grader.submission.files import Submission

if TYPE_CHECKING:
    from grader.engine import Isolation

TRIES = 3
# Imports make no garbage, so the collector waits for the first job.
_PROGRAM = f"import gc; gc.disable(); from {__name__} import main; main()"
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class JudgeError(SubmissionError):
    """Judges kept failing on one submission. That is no verdict on the student's work."""


@dataclass(frozen=True)
class Setup:
    """The arguments of each judge's Grader."""

    course: Course
    isolation: "Isolation" = "required"
    hidden: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Job:
    submission: Submission
    seed: int | None
    """The secret seed, or None for marks from the public cases."""
    exercises: tuple[str, ...] | None = None


def _own_cores(judges: int) -> Sequence[int | None]:
    """One for each judge if they are to fill the machine. Otherwise the system may choose."""
    visible = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    return visible if len(visible) == judges else [None] * judges


def _keep_to_core(pid: int, core: int) -> None:
    """A judge and its workers take turns. On one core, a turn costs no wake-up of another."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setaffinity(pid, {core})
            os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))  # nor is it cut short


class JudgeProcess:
    """One process. If it dies, a new one takes over the job that it had."""

    def __init__(self, setup: Setup, core: int | None = None) -> None:
        self._setup, self._core = setup, core
        self._closed = False
        self._start()

    def grade(self, job: Job) -> Result:
        result = self.ask(job)
        assert isinstance(result, Result)
        return result

    def ask(self, job: Job | None) -> object:
        """The reply to a job. With None, it only waits until the Grader is open."""
        for _ in range(TRIES):
            reply = self._exchange(job)
            if isinstance(reply, GraderError):
                raise reply
            if not isinstance(reply, str):
                return reply
            self._stop()
            if self._closed:
                break
            self._start()
        raise JudgeError(f"The grader failed {TRIES} times in a row: {reply}")

    def interrupt(self) -> None:
        self._closed = True
        self._process.terminate()

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ONE_THREAD},
        )
        if self._core is not None:
            _keep_to_core(self._process.pid, self._core)
        self._send(self._setup)

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # it has died, which the missing reply will show
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _exchange(self, job: Job | None) -> object:
        """The judge's reply, or text that says how it failed."""
        assert self._process.stdout
        self._send(job)
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            return f"its process ended with status {self._process.wait()}."

    def _stop(self) -> None:
        with suppress(OSError), self._process:
            pass  # leaving closes its input, which tells it to end, and waits for it


class JudgePool:
    """Entering raises GraderError where the isolation asked for cannot be had.

    A future raises SubmissionError (or JudgeError) for one submission's sake, and any other
    GraderError for a fault of the course or the machine.
    """

    def __init__(
        self, setup: Setup, size: int | None = None, meanwhile: Callable[[], object] = lambda: None
    ) -> None:
        """`meanwhile` is other work, for the time that the judges take to start."""
        self._setup, self._meanwhile = setup, meanwhile
        self.size = size or cores()

    def __enter__(self) -> Self:
        self._threads = ThreadPoolExecutor(self.size)
        self._judges = [JudgeProcess(self._setup, core) for core in _own_cores(self.size)]
        self._idle = LifoQueue[JudgeProcess]()
        try:
            openings = [self._threads.submit(self._open, judge) for judge in self._judges]
            self._meanwhile()
            next(as_completed(openings)).result()  # what stops one would stop them all
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        """Jobs that have not finished are abandoned."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for judge in self._judges:
            if judge not in self._idle.queue:
                judge.interrupt()
        self._threads.shutdown()
        with ThreadPoolExecutor(self.size) as closers:
            list(closers.map(JudgeProcess.close, self._judges))

    def submit(self, job: Job) -> Future[Result]:
        return self._threads.submit(self._grade, job)

    def _open(self, judge: JudgeProcess) -> None:
        try:
            judge.ask(None)
        finally:
            self._idle.put(judge)

    def _grade(self, job: Job) -> Result:
        judge = self._idle.get()
        try:
            return judge.grade(job)
        finally:
            self._idle.put(judge)


def main() -> None:
    """What runs in a judge process."""
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    # A course's own code may print or read, so the pipes move off the standard streams.
    requests, replies = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with (
        suppress(EOFError, BrokenPipeError, pickle.UnpicklingError),  # the parent has gone
        open(requests, "rb") as reader,
        open(replies, "wb") as writer,
    ):
        _answer(reader, writer)
    gc.freeze()  # spares the last collection, which the parent would wait for


def _answer(requests: BinaryIO, replies: BinaryIO) -> None:
    """A reply is a Result, an error to raise, or text if a new judge should try the job again."""
    from grader.engine import Grader

    setup = pickle.load(requests)
    with ExitStack() as stack:
        grader = None
        while True:
            job = pickle.load(requests)
            reply: Result | GraderError | str | None = None
            try:
                if not grader:
                    grader = stack.enter_context(
                        Grader(setup.course, setup.isolation, setup.hidden)
                    )
                    gc.freeze()
                    gc.enable()
                if job and job.exercises == ():  # an assignment of written questions alone
                    reply = Result(())
                elif job and job.seed is None:
                    reply = grader.check(job.submission, job.exercises)
                elif job:
                    reply = grader.grade(job.submission, job.seed, job.exercises)
            except (CourseError, SubmissionError) as error:
                reply = error
            except GraderError as error:
                reply = str(error) if grader else error
            except Exception as error:
                reply = f"{type(error).__name__}: {error}"
            replies.write(pickle.dumps(reply))
            replies.flush()
