"""How a page's content security policy names the scripts that it may run."""

from base64 import b64encode
from hashlib import sha256


def script_source(script: str) -> str:
    """The entry of `script-src` that allows this inline script, and no other."""
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
