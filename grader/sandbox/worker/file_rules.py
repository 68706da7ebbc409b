"""Landlock, in two layers, of which a file must pass both.

The first has hundreds of rules, so it is built once. It opens all of a grader's scratch folders,
which only ever hold one submission's. The second narrows writing to a worker's own.
"""

import ctypes
import os
from pathlib import Path

from landlock import FSAccess, Ruleset, landlock_abi_version

from grader.sandbox.worker.readable import python_folders, readable_paths

_READING = FSAccess.READ_FILE | FSAccess.READ_DIR
_FILE = FSAccess.READ_FILE | FSAccess.WRITE_FILE | FSAccess.TRUNCATE
_ENTRIES = FSAccess.MAKE_REG | FSAccess.REMOVE_FILE | FSAccess.MAKE_DIR | FSAccess.REMOVE_DIR


def shared_rules(hidden: list[Path], scratch_root: str) -> Ruleset:
    ctypes.set_errno(0)  # the library takes a stale errno for a failure
    landlock_abi_version()
    # Importing needs to list a folder, even one of which only some entries may be read.
    readable, listed = readable_paths(hidden), list(filter(Path.is_dir, python_folders()))
    rules = _writing_to(scratch_root, FSAccess.all())
    rules.allow(*readable, rules=FSAccess.READ_FILE)
    rules.allow(*listed, rules=FSAccess.READ_DIR)
    return rules


def own_rules(scratch: str) -> Ruleset:
    return _writing_to(scratch, FSAccess.all() & ~_READING)


def enforce(rules: Ruleset) -> None:
    ctypes.set_errno(0)
    rules.apply()


def _writing_to(folder: str, handled: FSAccess) -> Ruleset:
    ctypes.set_errno(0)
    rules = Ruleset(handled)
    rules.allow(folder, rules=(_READING | _FILE | _ENTRIES | FSAccess.REFER) & handled)
    rules.allow(os.devnull, rules=_FILE & handled)
    return rules
