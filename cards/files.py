"""Writing a file so that a failure leaves the old one whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_SCRATCH = ".gradeck-{}.tmp"


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[BinaryIO]:
    """With `durable`, the content is on the disk before it takes the old file's place."""
    target = path.resolve()
    scratch = target.with_name(_SCRATCH.format(os.urandom(6).hex()))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        if os.path.exists(scratch):
            scratch.unlink()


def remove_unfinished(folder: Path) -> None:
    """What `replacing` left there when it was killed. Nothing else may be writing to the folder."""
    for path in folder.glob(_SCRATCH.format("*")):
        path.unlink()
