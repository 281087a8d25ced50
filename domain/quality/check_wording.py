"""A test's measurement in words, for someone who does not know the engine that ran it."""

import re

from model.checks import CheckKind, Measurement
from model.text import counted

_ROWS_THAT = {
    CheckKind.UNIQUE: "a duplicate {column}",
    CheckKind.NOT_NULL: "no {column}",
    CheckKind.ACCEPTED_VALUES: "an unexpected {column}",
    CheckKind.RELATIONSHIP: "an unknown {column}",
    CheckKind.RANGE: "an out-of-range {column}",
    CheckKind.PATTERN: "a malformed {column}",
}
_AGES = (("day", 86_400), ("hour", 3_600), ("minute", 60))
_NO_VALUE = ("null", "none", "nan")
_EXAMPLE_LENGTH = 40


def number(value: float) -> str:
    return f"{round(value, 2) + 0:,.2f}".rstrip("0").removesuffix(".")


def tally(failed: int, total: int) -> str:
    checks = counted(total, "check")
    return f"{failed:,} of {checks} failed" if failed else f"{checks} passed"


def _amount(kind: CheckKind, value: float) -> str:
    if kind is not CheckKind.FRESHNESS:
        return number(value)
    unit, size = next((each for each in _AGES if value >= each[1]), ("second", 1))
    amount = number(value / size)
    return f"{amount} {unit}{'' if amount == '1' else 's'}"


def _rows(measured: Measurement) -> str | None:
    count, total = measured.failed_count, measured.row_count
    if not count:
        return None
    share = number(100 * count / total) if total else None
    shown = f" ({'under 0.01' if share == '0' else share}%)" if share else ""
    return f"{number(count)} row{'' if count == 1 else 's'}{shown}"


def sentence(measured: Measurement | None) -> str | None:
    """Of a failure. None where the measurement says too little."""
    if measured is None or measured.could_not_execute:
        return None
    kind, value, rows = measured.kind, measured.value, _rows(measured)
    is_one = measured.failed_count == 1
    if kind in _ROWS_THAT and (rows or measured.column):
        what = _ROWS_THAT[kind].format(column=measured.column or "value")
        return f"{rows or 'Some rows'} {'has' if is_one else 'have'} {what}"
    if value is None:
        return f"{rows} {'breaks' if is_one else 'break'} the rule" if rows else None
    if kind is CheckKind.FRESHNESS:
        return f"The newest record is {_amount(kind, value)} old"
    if kind is CheckKind.ROW_COUNT:
        return f"There {'is 1 row' if value == 1 else f'are {number(value)} rows'}"
    return f"The value{f' of {measured.column}' if measured.column else ''} is {number(value)}"


def expected(measured: Measurement) -> str | None:
    kind, low, high = measured.kind, measured.minimum, measured.maximum
    if measured.expected or (low is None and high is None):
        return measured.expected or ("0 rows" if measured.failed_count else None)
    if low is None or high is None:
        return f"at {'most' if low is None else 'least'} {_amount(kind, low or high or 0)}"
    if low == high:
        return _amount(kind, low)
    if kind is CheckKind.PROFILE:
        return f"{number(low / 2 + high / 2)} ± {number(high / 2 - low / 2)}"
    return f"{_amount(kind, low)} to {_amount(kind, high)}"


def observed(measured: Measurement) -> str | None:
    if measured.observed or measured.value is None:
        return measured.observed or _rows(measured)
    return _amount(measured.kind, measured.value)


def previous(measured: Measurement) -> str | None:
    before = measured.previous_value
    return None if before is None else _amount(measured.kind, before)


def masked_example(value: str) -> str:
    """Only ASCII punctuation stays, which shows a value's form and not its content."""
    if value.casefold() in _NO_VALUE:
        return value
    return re.sub(r"[^ -/:-@]", "*", value[:_EXAMPLE_LENGTH])
