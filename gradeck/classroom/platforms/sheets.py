"""CSV files as platforms and spreadsheets save them."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gradeck.errors import UserError
from gradeck.terminal import warn

MAX_SHEET_BYTES = 50 * 2**20
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Excel starts a cell after a semicolon too, where that is the list separator.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")
_WORD = re.compile("[A-Za-z\x80-\x9f\xa1-\uffff]+")
# The accented letters of German, French, Spanish, Portuguese, Italian, Catalan and Scandinavian.
_ALPHABETS = ("äöüßé", "àâçéèêëîïôœùûü", "áéíóúüñ", "àáâãçéêíóôõú", "àèéìòù", "àçèéíïòóú", "åäæöøé")
_SAVE_AGAIN = 'Save it as "CSV UTF-8".'


@dataclass(frozen=True)
class Sheet:
    rows: list[list[str]]
    """Every row as it was saved, titles and blank rows included."""
    delimiter: str

    def cell(self, row: int, column: int) -> str:
        """Without the space around it, and empty where the row is short."""
        cells = self.rows[row]
        return " ".join(cells[column].split()) if column < len(cells) else ""

    def cells(self, row: int) -> list[str]:
        return [self.cell(row, column) for column in range(len(self.rows[row]))]

    def keys(self, row: int) -> list[str]:
        """The row's cells, in the form in which headings are compared."""
        return [cell.casefold().replace("_", " ") for cell in self.cells(row)]

    def rows_below(self, top: int) -> list[int]:
        return [row for row in range(top + 1, len(self.rows)) if "".join(self.rows[row]).strip()]


def read_sheet(path: Path) -> Sheet:
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise UserError(f"{path} is larger than {MAX_SHEET_BYTES >> 20} MB.")
    content = path.read_bytes()
    if content.startswith(_WORKBOOK_SIGNATURES) or "\0" in (text := _decoded(content, path)):
        raise UserError(f"{path} is not a CSV file. {_SAVE_AGAIN}")
    # Excel names the separator in a first line such as `sep=;`.
    start = re.match(r'\ufeff*(?:"?sep=(.)"?[,;\t]*(?:\r\n?|\n))?', text)
    assert start
    try:
        tables = {mark: _rows(text[start.end() :], mark) for mark in start[1] or ",;\t"}
    except csv.Error as error:
        raise UserError(f"{path} is not a CSV file: {error}.") from None
    delimiter = max(tables, key=lambda mark: _regularity(tables[mark]))
    return Sheet(tables[delimiter], delimiter)


def to_csv(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def excel_csv(rows: Iterable[Sequence[str]]) -> bytes:
    """A file that Excel opens with its accents intact, and with no cell as a formula."""
    text = to_csv([_FORMULA.sub(r"\1'", cell) for cell in row] for row in rows)
    return text.encode("utf-8-sig", "replace")


def _decoded(content: bytes, path: Path) -> str:
    """Unicode, or else Windows-1252 if every word looks right in it.

    The old code pages cannot be told apart from a list of names: detectors mostly guess wrong.
    """
    with suppress(UnicodeError):
        utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return content.decode("utf-16" if utf16 else "utf-8")
    text = content.decode("cp1252", "replace")
    words = [word for word in dict.fromkeys(_WORD.findall(text)) if not word.isascii()]
    if odd := [word for word in words if not _is_western(word)]:
        raise UserError(
            f"{path} does not say which encoding it has, and {odd[0]!r} looks garbled. "
            f"{_SAVE_AGAIN}"
        )
    sample = ", ".join(words[:3])
    warn(f"{path} was read as Windows-1252 ({sample}). If that is garbled, save it as UTF-8.")
    return text


def _is_western(word: str) -> bool:
    """Whether it is a lone sign such as €, or is spelled with the letters of one language."""
    word = re.sub("^[A-Za-z][’´]|[’´]s$", "", word.strip("„“”‘’«»…¿¡"))
    if len(word) < 2:
        return word != "\ufffd"
    accented = [letter for letter in word.lower() if not letter.isascii()]
    return (
        len(accented) < len(word)
        and (word.isupper() or all(letter.isascii() or letter.islower() for letter in word[1:]))
        and any(set(accented) <= set(alphabet) for alphabet in _ALPHABETS)
    )


def _rows(text: str, delimiter: str) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    spaced = f'{delimiter} "' in text and f'{delimiter}"' not in text
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced))


def _regularity(rows: list[list[str]]) -> int:
    """How many cells lie in rows of one width. The right delimiter gives the most."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max((width * number for width, number in widths.items()), default=0)
