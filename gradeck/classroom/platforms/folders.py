"""Lists a folder as a zip is listed. Links are named, and never followed."""

import os
from collections.abc import Iterator
from pathlib import Path

from grader.submission.archives import Item, clean_name
from grader.submission.files import ENVIRONMENT_MARKERS, is_ignored

MAX_FOLDER_DEPTH = 24


def folder_items(folder: str, skip: set[str], prefix: str = "") -> Iterator[Item]:
    try:
        found = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        if not prefix:
            raise
        yield Item(prefix, 0, bytes, refusal=f"{prefix} cannot be read: {error.strerror}.")
        return
    if prefix.count("/") > 1 and ENVIRONMENT_MARKERS & {entry.name for entry in found}:
        return
    for entry in found:
        path = prefix + clean_name(entry.name)
        if is_ignored(entry.name) or entry.path in skip:
            continue
        if entry.is_file(follow_symlinks=False):
            yield Item(path, entry.stat().st_size, Path(entry).read_bytes)
        elif not entry.is_dir(follow_symlinks=False):
            yield Item(path, 0, bytes, omission="is a link or a special file, and was not read")
        elif path.count("/") >= MAX_FOLDER_DEPTH:
            yield Item(path, 0, bytes, omission=f"lies {MAX_FOLDER_DEPTH} folders deep")
        else:
            yield Item(f"{path}/", 0, bytes)
            yield from folder_items(entry.path, skip, f"{path}/")
