"""All that a result depends on besides the submission. A stored one is redone when this changes."""

import hashlib
import sys
from collections.abc import Sequence
from pathlib import Path

import gradeck
import grader
from gradeck.classroom.judges import Setup


def conditions(setup: Setup, exercises: Sequence[str], seed: int) -> str:
    facts = (setup.course.fingerprint(), setup.isolation, [*exercises], seed, sys.version)
    digest = hashlib.sha256(repr((facts, _libraries())).encode())
    for package in (grader, gradeck):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _libraries() -> list[str]:
    """Names such as `scipy-1.17.1.dist-info`. Opening each to read its version is far slower."""
    return sorted({info.name for folder in sys.path for info in Path(folder).glob("*.*-info")})
