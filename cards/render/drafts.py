"""Drafts the note files that have changed, on every core."""

import os
import pickle
import sys
import threading
from collections.abc import Mapping
from functools import partial

from cards import limits
from cards.extract.tags import tag_pattern
from cards.model import Drafted
from cards.text import digest
from cards.vault.cache import Cache
from cards.vault.contents import Vault
from cards.vault.folders import read_note

# Less text than this is parsed sooner than a process starts.
_CHARACTERS_PER_PROCESS = 150_000

Texts = list[tuple[str, str, str | None]]
"""Each file's name, its text, and the syntax that was asked for."""


def draft_notes(
    vault: Vault, names: Mapping[str, str | None], tag: str | None, check_maths: bool
) -> dict[str, Drafted]:
    """`names` has each file with the syntax that was asked for."""
    tag_pattern(tag)  # refuses what is no tag
    cache = Cache(vault.root, repr((tag, check_maths)))
    settings = vault.settings.version()
    versions = {}
    found: dict[str, Drafted | None] = {}
    pending: Texts = []
    for name, syntax in names.items():
        try:
            text = read_note(vault.root / name)
        except limits.Refused as reason:
            found[name] = Drafted([], [(reason.line, str(reason))], refused=True)
            continue
        versions[name] = digest(text, syntax or "", settings)
        found[name] = _still_valid(cache.get(name, versions[name]), vault)
        if not found[name]:
            pending.append((name, text, syntax))
    for name, pickled in _draft_all(vault, tag, check_maths, pending):
        cache.put(name, versions[name], pickled)
        found[name] = pickle.loads(pickled)
    cache.save()
    return {name: drafted for name, drafted in found.items() if drafted}


def _still_valid(pickled: bytes | None, vault: Vault) -> Drafted | None:
    if pickled is None:
        return None
    drafted: Drafted = pickle.loads(pickled)
    return drafted if all(vault.state(lookup) == was for lookup, was in drafted.asked) else None


def _draft_all(
    vault: Vault, tag: str | None, check_maths: bool, texts: Texts
) -> list[tuple[str, bytes]]:
    if not texts:
        return []
    from cards.render.note_file import draft_files

    work = partial(draft_files, vault, tag, check_maths)
    size = sum(len(text) for _, text, _ in texts)
    processes = min(_cores(), len(texts), size // _CHARACTERS_PER_PROCESS)
    if processes < 2:
        return work(texts)
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    texts = sorted(texts, key=lambda named: -len(named[1]))
    own, *shares = (texts[start::processes] for start in range(processes))
    try:
        pool = ProcessPoolExecutor(len(shares), get_context("fork"))
    except (OSError, NotImplementedError):  # some containers have no semaphores
        return work(texts)
    with pool:
        results = pool.map(work, shares)
        return work(own) + [pair for result in results for pair in result]


def _cores() -> int:
    """Spawning would run the caller's script again, and forking is safe only here."""
    if sys.platform == "linux" and threading.active_count() == 1:
        return len(os.sched_getaffinity(0))
    return 1
