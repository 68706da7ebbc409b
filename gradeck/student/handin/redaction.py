"""Keeps passwords and keys out of what is handed in."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from gradeck.student.handin.protocol import TOKEN
from grader.submission.files import is_code

_SECRET_NAME = re.compile(
    r"secrets?|credentials?|creds|passwords?|token|(api|private).?keys?|service.?account"
)
_SECRET_FILES = re.compile(r"kaggle\.json|client_secret.*\.json")
# Each starts with plain letters, which keeps the search of a large notebook quick.
_KEYS = [
    re.compile(pattern)
    for pattern in (
        TOKEN.pattern.encode(),
        rb"AKIA[0-9A-Z]{16}\b",  # Amazon
        rb"AIza[\w-]{35}(?![\w+/-])",  # Google
        rb"gh[pousr]_[A-Za-z0-9]{36,}",
        rb"github_pat_\w{40,}",
        rb"glpat-[\w-]{20,}",
        rb"hf_[A-Za-z0-9]{34,}",  # Hugging Face
        rb"sk-(?:[a-z]+-[\w-]{40,}|[A-Za-z0-9]{40,})",  # OpenAI, Anthropic
    )
]
_PRIVATE_KEY = re.compile(rb"PRIVATE KEY-----[^-]{64,8192}-----END")
_KEY_LINE = re.compile(rb"(?<!\\)[A-Za-z0-9+/]{20,}")  # spares the n of a notebook's \n
# A quoted value with no spaces that is given to such a name, and how long it must be.
_SETTINGS = [
    re.compile(rb"""%b[\\"'\]]* *[=:] *\\?["']([^\s"'\\{}]{%d,})\\?["']""" % setting)
    for setting in (
        (b"passw(?:or)?d", 6),
        (b"api_?key", 8),
        (b"secret(?:_access)?(?:_key)?", 12),
        (b"token", 20),
    )
]


def holds_secrets(path: str, content: bytes) -> bool:
    """Whether the file is there for its secrets. `next_token.py` with a function may be work."""
    file = PurePosixPath(path.lower())
    if is_code(path) and b"def " in content:
        return file.stem in ("secrets", "credentials")
    ends = (file.stem[word.start() :] for word in re.finditer(r"[a-z]+", file.stem))
    return any(map(_SECRET_NAME.fullmatch, ends)) or bool(_SECRET_FILES.fullmatch(file.name))


def redacted(content: bytes) -> bytes:
    """With every recognised secret overwritten in place, so that code and notebooks stay valid."""
    blanked = bytearray(content)
    for start, end in _secrets(content):
        blanked[start:end] = b"x" * (end - start)
    return bytes(blanked)


def _secrets(content: bytes) -> Iterator[tuple[int, int]]:
    for pattern in _KEYS:
        yield from (match.span() for match in pattern.finditer(content))
    for key in _PRIVATE_KEY.finditer(content):
        yield from (line.span() for line in _KEY_LINE.finditer(content, *key.span()))
    lowered = content.lower()
    for pattern in _SETTINGS:
        yield from (match.span(1) for match in pattern.finditer(lowered))
