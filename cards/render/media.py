"""Pictures and sounds: which files count, what they are called in Anki, and their markup."""

import hashlib
import re
import unicodedata
from html import escape
from pathlib import Path

from cards import limits
from cards.model import Media
from cards.vault.suffixes import MEDIA

_SIZE = re.compile(r"(?:^|\|)\s*(\d{1,4})(?:x\d+)?\s*$")


def load_media(path: Path) -> Media:
    if not path.resolve().name.lower().endswith(MEDIA):
        raise limits.Refused("it is a link to a file that is not media")
    try:
        if path.stat().st_size > limits.MEDIA_BYTES:
            raise limits.Refused(f"it is over {limits.MEDIA_BYTES // 10**6} MB")
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    except OSError as error:
        raise limits.Refused(error.strerror or "it cannot be read") from None
    plain = unicodedata.normalize("NFKD", path.stem).encode("ascii", "ignore").decode()
    stem = "-".join(re.findall("[a-z0-9]+", plain.lower()))[:60] or "media"
    return Media(f"{stem}-{content}{path.suffix.lower()}", path)


def image_html(source: str, label: str) -> str:
    size = _SIZE.search(label)
    alt = label[: size.start()] if size else label
    width = f' width="{size[1]}"' if size else ""
    return f'<img src="{escape(source)}" alt="{escape(alt)}"{width}>'
