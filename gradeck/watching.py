"""Waits for files to be saved."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from watchfiles import watch


def saves(
    folders: Sequence[Path], matters: Callable[[Path], bool], recursive: bool = True
) -> Iterator[None]:
    """Yields at once, and then after each save. One made while the caller works is not missed."""
    batches = watch(
        *folders,
        watch_filter=lambda _, path: matters(Path(path)),
        step=15,
        rust_timeout=30,
        yield_on_timeout=True,
        recursive=recursive,
        ignore_permission_denied=True,
    )
    next(batches)  # the watcher starts here
    yield
    yield from (None for changes in batches if changes)
