"""Results that are slow to work out, kept in the user's cache folder. Deleting it is harmless."""

import hashlib
import json
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

import gradeck
import grader
from cards.files import replacing


@cache
def installation() -> str:
    """Changes with Python, the installed libraries and gradeck's own code."""
    # Names such as `scipy-1.17.1.dist-info`. Opening each to read its version is far slower.
    libraries = {info.name for folder in sys.path for info in Path(folder).glob("*.*-info")}
    digest = hashlib.sha256(repr((sys.version, sorted(libraries))).encode())
    for package in (grader, gradeck):
        for folder, inner, names in os.walk(package.__path__[0]):
            inner[:] = sorted(name for name in inner if name != "__pycache__")
            for name in sorted(name for name in names if name.endswith(".py")):
                with open(os.path.join(folder, name), "rb", buffering=0) as file:
                    digest.update(file.readall())
    return digest.hexdigest()


def recall(*key: object) -> Any:
    """What this installation last remembered under the key, or None."""
    with suppress(OSError, ValueError):
        seal, content = json.loads(_file(key).read_bytes())
        return json.loads(content) if seal == _seal(content) else None
    return None


def remember(value: Any, *key: object) -> None:
    content = json.dumps(value)
    with suppress(OSError), replacing(_file(key)) as file:
        file.write(json.dumps([_seal(content), content]).encode())


def _seal(content: object) -> str:
    """Differs for a damaged file, and for one that another installation wrote."""
    return hashlib.sha256(f"{installation()}{content}".encode()).hexdigest()


def _file(key: tuple[object, ...]) -> Path:
    name = hashlib.sha256(repr(key).encode(errors="replace")).hexdigest()[:32]
    return user_cache_path("gradeck", False) / "results" / f"{name}.json"
