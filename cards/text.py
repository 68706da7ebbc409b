"""Digests and names that come out the same on every system."""

import re
import unicodedata
from hashlib import blake2b

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def digest(*parts: str, size: int = 8) -> str:
    return blake2b("\0".join(parts).encode("utf-8", "replace"), digest_size=size).hexdigest()


def nfc(text: str) -> str:
    """The same text on every system, whatever its locale makes of a file's name."""
    if text.isascii():
        return text
    return unicodedata.normalize(
        "NFC", text.encode(errors="surrogateescape").decode(errors="replace")
    )


def is_wide(character: str) -> bool:
    """As Chinese, Japanese and Korean signs are."""
    return unicodedata.east_asian_width(character) == "W"


def plain(name: str) -> str:
    """A name that fits on one line of a ledger or in one field of a note."""
    return _CONTROL.sub(" ", nfc(name))


def deck_name(name: str) -> str:
    """As Anki spells it: no empty levels, and no spaces around `::`."""
    return "::".join(filter(None, (part.strip(" :") for part in plain(name).split("::"))))
