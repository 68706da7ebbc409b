"""Waits for notes to change."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from watchfiles import Change, watch

from cards.render.media import SUFFIXES
from cards.sources import find_sources
from cards.vault import is_note, is_shared


def changes(paths: Sequence[Path]) -> Iterator[None]:
    """Yields once the watch is set, so that no save is missed, and then after each change."""
    sources = find_sources(paths)
    roots = [source.vault.root for source in sources]
    recursive = any(source.folders or not is_shared(source.vault.root) for source in sources)

    def matters(change: Change, name: str) -> bool:
        path = Path(name)
        inside = (path.relative_to(root).parts for root in roots if path.is_relative_to(root))
        if all(any(part[0] == "." for part in parts) for parts in inside):
            return False
        is_folder = change != Change.modified and (path.is_dir() or not path.suffix)
        return is_folder or is_note(name) or name.lower().endswith(SUFFIXES)

    events = watch(
        *roots,
        watch_filter=matters,
        recursive=recursive,
        rust_timeout=200,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    for turn, changed in enumerate(events):
        if changed or not turn:
            yield
