"""What the class server and `gradeck submit` agree on."""

import re
import secrets
from dataclasses import dataclass, field

MAX_UPLOAD_BYTES = 20 * 2**20
TOO_LARGE = (
    f"An upload may be {MAX_UPLOAD_BYTES >> 20} MB at most, and its code twice that unpacked. "
    "Clear the outputs of large notebooks, and leave out what is not your work."
)
# The prefix keeps a spreadsheet from reading a number, and lets packing find a pasted token.
TOKEN = re.compile(r"gradeck_[0-9a-f]{32}")


def new_token() -> str:
    return f"gradeck_{secrets.token_hex(16)}"


@dataclass(frozen=True)
class Account:
    """Whose token it is, and what they are asked to hand in."""

    student: str
    course: str
    title: str
    exercises: list[str]
    attempts_left: int | None
    deadline: str | None
    late: str
    """What lateness would cost now, in words, or nothing before the deadline."""
    assignment: str = ""
    refusal: str = ""
    """Why no work is taken now."""
    answer_files: list[str] = field(default_factory=list)
    """Where its written questions are answered."""
    tasks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Receipt:
    receipt: str
    student: str
    attempt: int
    attempts_left: int | None
    received: str
    late: str
    """What lateness costs, in words, or nothing for work that is on time."""
    digest: str
    files: list[str]
    repeated: bool
    """Whether the server already had this upload."""
