"""CSV files as platforms and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gradeck.errors import UserError

MAX_SHEET_BYTES = 50 * 2**20
_ENCODINGS = ("utf-8", "cp1252", "latin-1")  # for a file with no byte order mark
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Excel starts a cell after a semicolon too, where that is the list separator.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")


@dataclass(frozen=True)
class Sheet:
    """Every row as it was saved, titles and blank rows included, and the way it was saved."""

    rows: list[list[str]]
    delimiter: str = ","
    encoding: str = "utf-8"
    newline: str = "\r\n"
    preamble: str = "\ufeff"
    """The byte order mark and Excel's `sep=;` line, if any."""

    def cell(self, row: int, column: int) -> str:
        """Without the space around it, and empty where the row is short."""
        cells = self.rows[row]
        return " ".join(cells[column].split()) if column < len(cells) else ""

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        for row in self.rows:
            line = io.StringIO()
            csv.writer(line, delimiter=self.delimiter).writerow(row)
            text.write(line.getvalue().removesuffix("\r\n") + self.newline)
        return (self.preamble + text.getvalue()).encode(self.encoding, "replace")


def read_sheet(path: Path) -> Sheet:
    from bs4.dammit import UnicodeDammit

    if path.stat().st_size > MAX_SHEET_BYTES:
        raise UserError(f"{path} is larger than {MAX_SHEET_BYTES >> 20} MB.")
    content = path.read_bytes()
    encoding = UnicodeDammit(content, user_encodings=_ENCODINGS).original_encoding or "utf-8"
    text = content.decode(encoding)
    if content.startswith(_WORKBOOK_SIGNATURES) or "\0" in text:
        raise UserError(f'{path} is not a CSV file. Save it as "CSV UTF-8".')
    start = re.match(r'\ufeff*(?:"?sep=(.)"?[,;\t]*(?:\r\n?|\n))?', text)
    assert start
    body = text[start.end() :]
    try:
        tables = {mark: _rows(body, mark) for mark in start[1] or ",;\t"}
    except csv.Error as error:
        raise UserError(f"{path} is not a CSV file: {error}.") from None
    delimiter = max(tables, key=lambda mark: _regularity(tables[mark]))
    newline = re.search(r"\r\n?|\n", body)
    return Sheet(
        tables[delimiter], delimiter, encoding, newline[0] if newline else "\r\n", start[0]
    )


def excel_csv(rows: Iterable[Sequence[str]]) -> bytes:
    """A file that Excel opens with its accents intact, and with no cell as a formula."""
    return Sheet([[_FORMULA.sub(r"\1'", cell) for cell in row] for row in rows]).to_bytes()


def _rows(text: str, delimiter: str) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    spaced = f'{delimiter} "' in text and f'{delimiter}"' not in text
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced))


def _regularity(rows: list[list[str]]) -> int:
    """How many cells lie in rows of one width. The right delimiter gives the most."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max((width * number for width, number in widths.items()), default=0)
