"""What runs in a judge process: a Setup comes in, then jobs, and each gets one reply.

Both ends of these pipes are trusted. Students' code runs in the Grader's workers, which have
no part in them.
"""

import gc
import os
import pickle
import signal
import sys
from contextlib import ExitStack, suppress
from typing import BinaryIO

from gradeck.classroom.judges import Job
from grader.engine import Grader
from grader.errors import CourseError, GraderError, SubmissionError
from grader.results import Result


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    setup = pickle.load(requests)
    with ExitStack() as stack:
        grader = None
        while True:
            job = pickle.load(requests)
            reply: Result | GraderError | str | None
            try:
                grader = grader or stack.enter_context(
                    Grader(setup.course, setup.isolation, setup.hidden)
                )
                reply = job and _grade(grader, job)
            except (CourseError, SubmissionError) as error:
                reply = error
            except GraderError as error:
                reply = str(error) if grader else error  # once open, it is worth a new judge
            except Exception as error:
                reply = f"{type(error).__name__}: {error}"
            replies.write(pickle.dumps(reply))
            replies.flush()


def _grade(grader: Grader, job: Job) -> Result:
    if job.seed is None:
        return grader.check(job.submission, job.exercises)
    return grader.grade(job.submission, job.seed, job.exercises)


def main() -> None:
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
        serve(reader, writer)
    gc.freeze()  # spares the last collection, which the parent would wait for


if __name__ == "__main__":
    main()
