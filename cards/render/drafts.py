"""Drafts the note files that have changed, on every core, and takes the rest from the cache."""

import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import partial
from importlib import import_module
from io import BytesIO
from itertools import starmap
from operator import attrgetter

from cards import limits
from cards.cores import shared, spare_cores
from cards.extract.tags import tag_pattern
from cards.model import Draft, Drafted
from cards.text import digest
from cards.vault.cache import Cache
from cards.vault.contents import Vault
from cards.vault.folders import read_note

# Less text than this is parsed sooner than a process starts.
_CHARACTERS_PER_PROCESS = 150_000
# From this much in the cache, there is enough to do while a fork loads the parser.
_CACHED_BYTES_FOR_A_FORK = 1_000_000
_FIELDS = attrgetter(*(field.name for field in fields(Draft)))

Text = tuple[str, str, str | None]
"""A file's name, its text, and the syntax that was asked for."""


def draft_notes(
    vault: Vault,
    names: Mapping[str, str | None],
    tag: str | None,
    check_maths: bool,
    meanwhile: Callable[[], object] = lambda: None,
) -> dict[str, Drafted]:
    """`names` has each file with the syntax that was asked for. `meanwhile` is other work to do."""
    tag_pattern(tag)  # refuses what is no tag
    cache = Cache(vault.root, repr((tag, check_maths)))
    settings = vault.settings.version()
    found: dict[str, Drafted] = {}
    versions: dict[str, str] = {}
    cached: dict[str, bytes] = {}
    pending: list[Text] = []
    for name, syntax in names.items():
        try:
            text = read_note(vault.root / name)
        except limits.Refused as reason:
            found[name] = Drafted([], [(reason.line, str(reason))], refused=True)
            continue
        versions[name] = digest(text, syntax or "", settings)
        if packed := _still_valid(cache.get(name, versions[name]), vault):
            cached[name] = packed
        else:
            pending.append((name, text, syntax))

    def unpack_cached() -> None:
        found.update((name, _unpacked(packed)) for name, packed in cached.items())
        meanwhile()

    pending.sort(key=lambda named: -len(named[1]))
    processes = min(len(pending), sum(len(t) for _, t, _ in pending) // _CHARACTERS_PER_PROCESS)
    if processes > 1:
        import_module("cards.render.note_file")  # once, and not in each process
    elif pending and sum(map(len, cached.values())) >= _CACHED_BYTES_FOR_A_FORK:
        processes = 2
    forks = min(spare_cores(), max(processes - 1, 0))
    work = partial(_draft_files, vault, tag, check_maths)
    for name, packed in shared(work, pending, forks, unpack_cached):
        cache.put(name, versions[name], packed)
        found[name] = _unpacked(packed)
    cache.save()
    return {name: found[name] for name in names}


def _draft_files(
    vault: Vault, tag: str | None, check_maths: bool, texts: Iterable[Text]
) -> list[tuple[str, bytes]]:
    """Packed, as both the cache and the way back from another process need it."""
    from cards.render.embeds import Embeds
    from cards.render.note_file import draft_file

    embeds = Embeds(vault, tag_pattern(tag))
    return [
        (name, _packed(draft_file(embeds, name, text, check_maths, syntax)))
        for name, text, syntax in texts
    ]


def _packed(file: Drafted) -> bytes:
    """The lookups come first, so they can be read alone. Plain tuples pickle twice as fast."""
    return pickle.dumps(file.asked) + pickle.dumps((list(map(_FIELDS, file.drafts)), *file[1:]))


def _still_valid(packed: bytes | None, vault: Vault) -> bytes | None:
    is_valid = packed and all(vault.state(lookup) == was for lookup, was in pickle.loads(packed))
    return packed if is_valid else None


def _unpacked(packed: bytes) -> Drafted:
    stream = BytesIO(packed)
    pickle.load(stream)
    drafts, *rest = pickle.load(stream)
    return Drafted(list(starmap(Draft, drafts)), *rest)
