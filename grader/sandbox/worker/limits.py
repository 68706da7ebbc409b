"""Resource limits, which hold with or without a sandbox."""

import sys
from contextlib import suppress

from grader.sandbox.worker.messages import Setup

MAX_OPEN_FILES = 32


def limit_resources(setup: Setup) -> None:
    if sys.platform == "win32":
        return
    import resource

    for kind, limit in (
        (resource.RLIMIT_AS, setup.memory_bytes),
        (resource.RLIMIT_FSIZE, setup.scratch_bytes),
        (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        # A lower limit is in force already, or this is macOS, which has no limit on memory.
        with suppress(ValueError):
            resource.setrlimit(kind, (limit, limit))
