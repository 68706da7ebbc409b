"""What the name of an entry in a bulk download says about whose it is."""

from dataclasses import dataclass
from datetime import datetime

from grader.submission.archives import Item

FEEDBACK_FILE = "feedback.html"


@dataclass(frozen=True)
class Label:
    platform: str
    """Empty for a plain name, such as `alice.py`."""
    owner: str
    """The same for all the entries of one student, and for nobody else's."""
    name: str
    id: str = ""
    file: str = ""
    """The name of the student's own file. Empty if the entry is their folder."""
    late: bool = False
    attempt: str = ""
    """The date in the name, on platforms that keep every attempt."""
    time: datetime | None = None
    """That date, if it can be read."""
    serial: int = 0
    """Grows with each upload."""
    login: str = ""
    upload_name: str = ""
    """The path at which the platform takes this student's feedback page, in a zip of all."""


Labelled = tuple[Label, list[Item]]
"""An entry of the download, and its items by their paths within the student's work."""
