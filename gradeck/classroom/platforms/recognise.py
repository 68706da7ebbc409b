"""Which platform an entry of a download, or a sheet, comes from."""

from pathlib import Path

from gradeck.classroom.platforms import blackboard, brightspace, canvas, ilias, moodle
from gradeck.classroom.platforms.gradebook import Gradebook
from gradeck.classroom.platforms.labels import Label
from gradeck.classroom.platforms.sheets import read_sheet
from gradeck.errors import UserError

_MAX_TITLE_ROWS = 50


def label_of(name: str) -> Label | None:
    """A folder's name ends in a slash."""
    entry = name.removesuffix("/")
    for platform in (moodle.label, blackboard.label, brightspace.label, canvas.label):
        if label := platform(entry):
            return label
    return ilias.label(entry) if name.endswith("/") else None


def read_gradebook(path: Path, column: str | None = None) -> Gradebook:
    sheet = read_sheet(path)
    try:
        for row in range(min(len(sheet.rows), _MAX_TITLE_ROWS)):
            if sum(map(bool, sheet.cells(row))) < 3:
                continue
            if found := canvas.gradebook(sheet, row, column) or moodle.gradebook(
                sheet, row, column
            ):
                return found
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    raise UserError(
        f"{path} is neither a Canvas gradebook (with an ID column and a `Title (123)` column) nor "
        "a Moodle grading worksheet (with identifiers such as `Participant 123`)."
    )
