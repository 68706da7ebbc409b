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


def note_saves(notes: Sequence[Path], course: Path | None) -> Iterator[None]:
    """`saves`, of these notes and their media. With no notes, of the course's lessons."""
    from cards.vault.folders import is_shared
    from cards.vault.sources import find_sources
    from gradeck.courses import find_course

    sources = find_sources(notes or [find_course(course, Path.cwd()).settings_file.parent])
    vaults = [source.vault for source in sources]
    deep = any(source.folders or not is_shared(source.vault.root) for source in sources)
    roots = [vault.root for vault in vaults]
    return saves(roots, lambda path: any(vault.uses(path) for vault in vaults), deep)
