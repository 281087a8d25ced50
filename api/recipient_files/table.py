"""The columns of a recipients file, and what their cells mean."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, zip_longest

from api.recipient_files.sheets import Cell, Line, csv_readings, is_workbook, workbook_sheets
from domain.notifications.recipient_import import FileRow, RowProblem, TargetType
from domain.notifications.recipient_rules import quoted
from model.errors import Invalid, LimitExceeded
from model.recipients import RecipientScope

MAX_ROWS = 50_000
# The number comes last, so that an unquoted decimal comma spills out of the table and is noticed.
HEADER = ("Entity name", "Entity", "Type", "Recipient", "Scopes", "Minimum drop")
WIDTHS = (32, 60, 10, 32, 28, 15)
# "Minimum drop" too: were a misspelt one passed over, the import would clear every minimum.
_NEEDED = HEADER[1:]
_HEADER_WITHIN = 100
_NUMBER = re.compile(r"(-?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*%?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Table:
    rows: list[tuple[int, FileRow]] = field(default_factory=list)
    problems: list[RowProblem] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Header:
    number: int
    keys: list[str]
    lines_below: Iterator[Line]

    @property
    def missing(self) -> list[str]:
        return [name for name in _NEEDED if _key(name) not in self.keys]


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _header_in(lines: Iterable[Line]) -> _Header:
    """The first line with every column, else the one that comes nearest."""
    rest = iter(lines)
    best = _Header(0, [], rest)
    for number, cells in islice(rest, _HEADER_WITHIN):
        header = _Header(number, [_key(cell) for cell in cells or ()], rest)
        if not header.missing:
            return header
        best = min(best, header, key=lambda each: len(each.missing))
    return best


def _find_header(body: bytes) -> _Header:
    nearest = []
    if is_workbook(body):
        nearest = [_header_in(sheet) for sheet in workbook_sheets(body)]
        if sum(not each.missing for each in nearest) > 1:
            raise Invalid("More than one sheet has the recipients' columns. Put them on one.")
    else:
        for reading in csv_readings(body):
            nearest.append(_header_in(reading))
            if not nearest[-1].missing:
                break
    header = min(nearest, key=lambda each: len(each.missing), default=None)
    if header is None or len(header.missing) == len(_NEEDED):
        raise Invalid(f"The file has no header row with the columns {', '.join(_NEEDED)}.")
    if header.missing:
        raise Invalid(f"The header in row {header.number} lacks: {', '.join(header.missing)}.")
    for name in _NEEDED:
        if header.keys.count(_key(name)) > 1:
            raise Invalid(f"The header in row {header.number} has the column {name} twice.")
    return header


def _type(cell: str) -> TargetType:
    try:
        return TargetType(cell.lower())
    except ValueError:
        raise Invalid(f"Type is {quoted(cell)}, and must be user, email or channel.") from None


def _scopes(cell: str) -> tuple[RecipientScope, ...]:
    names = [name for name in re.split(r"[\s,;|/+]+", cell) if name]
    for name in names:
        if name.upper() not in RecipientScope.__members__:
            raise Invalid(f"{quoted(name)} is not one of the scopes {', '.join(RecipientScope)}.")
    return tuple(RecipientScope(name.upper()) for name in names)


def _drop(cell: str) -> float | None:
    """No drop reaches a thousand, so a comma is always a decimal mark."""
    if not cell:
        return None
    number = _NUMBER.fullmatch(cell) if len(cell) < 40 else None
    if number is None:
        raise Invalid(f"Minimum drop is {quoted(cell)}, and must be empty or a number, like 2.5.")
    return float(number[1].replace(",", "."))


def _row(keys: list[str], cells: list[str] | None) -> FileRow:
    if cells is None:
        raise Invalid("A quoted cell is never closed, or has text after its closing quote.")
    by_key = dict(zip_longest(keys, cells, fillvalue=""))
    if stray := next(filter(None, cells[len(keys) :]), None):
        raise Invalid(
            f"{quoted(stray)} lies beyond the last column. Quote a cell that holds the delimiter."
        )
    for name in ("Entity", "Recipient"):
        if not by_key[_key(name)]:
            raise Invalid(f"{name} is empty.")
    return FileRow(
        entity=by_key["entity"],
        type=_type(by_key["type"]),
        recipient=by_key["recipient"],
        scopes=_scopes(by_key["scopes"]),
        minimum_drop=_drop(by_key["minimumdrop"]),
    )


def read_table(body: bytes) -> Table:
    header, table = _find_header(body), Table()
    for number, cells in header.lines_below:
        if cells is not None and not any(cells):
            continue
        if len(table.rows) + len(table.problems) == MAX_ROWS:
            raise LimitExceeded(f"The file has over {MAX_ROWS:,} recipients. Split it.")
        try:
            table.rows.append((number, _row(header.keys, cells)))
        except Invalid as invalid:
            table.problems.append(RowProblem(number, invalid.code, invalid.message))
    return table


def cells_of(rows: Iterable[FileRow]) -> Iterator[tuple[Cell, ...]]:
    yield HEADER
    for row in rows:
        scopes = " ".join(row.scopes)
        yield row.entity_name, row.entity, row.type.value, row.recipient, scopes, row.minimum_drop
