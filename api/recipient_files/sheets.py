"""CSV and xlsx files as lines of text cells. It knows nothing of what the cells mean."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from zipfile import ZipFile

from api.cells import guarded, unguarded
from model.errors import Invalid, LimitExceeded, TocsinError

# A row's number as a spreadsheet shows it, and its cells: None if its quotes are unbalanced.
Line = tuple[int, list[str] | None]
Cell = str | float | None

_DELIMITERS = ",;\t|"
_MAX_UNPACKED_BYTES = 40 * 2**20
_MAX_LINES = 200_000
_MAX_COLUMNS = 50
_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def _too_many_lines() -> LimitExceeded:
    return LimitExceeded(f"The file has over {_MAX_LINES:,} rows, counting empty ones.")


def _tidied(cells: Iterable[str]) -> list[str]:
    return [unguarded(cell.strip()) for cell in cells]


def _csv_lines(text: str, delimiter: str) -> Iterator[Line]:
    # Strict, or a quote that is never closed would swallow the rows below it without a word.
    rows = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    for number in range(1, _MAX_LINES + 2):
        try:
            yield number, _tidied(next(rows))
        except csv.Error:
            yield number, None
        except StopIteration:
            return
    raise _too_many_lines()


def csv_readings(body: bytes) -> list[Iterator[Line]]:
    """The lines under each delimiter. Only the header can tell which was meant."""
    try:
        text = body.decode(json.detect_encoding(body))
    except UnicodeDecodeError:
        raise Invalid(
            'The file\'s encoding is not UTF-8 or UTF-16. Save it as "CSV UTF-8", or as xlsx.'
        ) from None
    return [_csv_lines(text, delimiter) for delimiter in _DELIMITERS]


def _shown(cell: Any) -> str:
    """A cell that shows 5% holds 0.05."""
    value = cell.value
    if isinstance(value, int | float):
        number_format = cell.number_format
        if "%" in number_format and '"%' not in number_format and "\\%" not in number_format:
            return f"{value * 100:.12g}%"
    return "" if value is None else str(value)


def _sheets(body: bytes) -> list[list[Line]]:
    from openpyxl import load_workbook

    with ZipFile(io.BytesIO(body)) as archive:
        # zipfile never unpacks more of a member than its stated size.
        if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise LimitExceeded(f"The workbook is over {_MAX_UNPACKED_BYTES >> 20} MB unpacked.")
    workbook = load_workbook(io.BytesIO(body), read_only=True, data_only=True, keep_links=False)
    sheets, room = [], _MAX_LINES
    for sheet in workbook.worksheets:
        if sheet.sheet_state != "visible":
            continue
        # Some programs state a size that is smaller than the sheet.
        sheet.reset_dimensions()
        lines: list[Line] = []
        for number, cells in enumerate(sheet.iter_rows(max_col=_MAX_COLUMNS), 1):
            if (room := room - 1) < 0:
                raise _too_many_lines()
            if any(cell.value is not None for cell in cells):
                lines.append((number, _tidied(map(_shown, cells))))
        sheets.append(lines)
    return sheets


def is_workbook(body: bytes) -> bool:
    return body.startswith((_ZIP, _OLD_OFFICE))


def workbook_sheets(body: bytes) -> list[list[Line]]:
    """The lines of each visible sheet."""
    try:
        return _sheets(body)
    except TocsinError:
        raise
    # openpyxl lets the errors of its zip and XML parsers through as they are.
    except Exception:
        raise Invalid(
            "The file is not an xlsx workbook, or is damaged or protected by a password. "
            "Save it as xlsx or CSV."
        ) from None


def write_csv(rows: Iterable[Sequence[Cell]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    # Excel reads UTF-8 only after a byte order mark.
    return text.getvalue().encode("utf-8-sig")


def write_workbook(rows: Iterable[Sequence[Cell]], title: str, widths: Sequence[int]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.utils import get_column_letter

    def storable(cell: Cell) -> Cell:
        return guarded(ILLEGAL_CHARACTERS_RE.sub("\ufffd", cell)) if isinstance(cell, str) else cell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet(title)
    sheet.freeze_panes = "A2"
    for column, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    for row in rows:
        sheet.append([storable(cell) for cell in row])
    workbook.save(file := io.BytesIO())
    return file.getvalue()
