"""What ODD's clients leave implicit about tests: their suites, and what a failure measured."""

import re
from itertools import islice

from msgspec.structs import replace

from model.catalog import EntityKind
from model.checks import KINDS_BY_NAME, MAX_EXAMPLES, NOTHING_MEASURED
from model.reports import RunReport
from model.shapes import Shape
from model.text import MAX_NAME, clean, clean_optional

_NAME_IN_ODDRN = 120
_DBT_TEST = re.compile(r"//dbt/.*/databases/([^/]+)/tests/[^/]+")
# How the Great Expectations client passes on values from the data.
_UNEXPECTED = "Unexpected values "
# An item of a Python list: a quoted string, or anything else up to a comma.
_ITEM = re.compile(r"""'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|([^\s,][^,]*)""")
# The dbt client names the column only in its reason.
_DBT_COLUMN = re.compile(r"\bcolumn='([^']+)'")


def suite_of(source_oddrn: str, test: Shape) -> Shape | None:
    """The dbt client calls each test its own suite. Its tests run together, by database."""
    name = test.suite_name
    if name == test.name:
        dbt = _DBT_TEST.fullmatch(test.oddrn)
        name = clean(f"{dbt[1]} tests", MAX_NAME) if dbt else None
    if name is None or test.group:
        return None
    oddrn = f"{source_oddrn.rstrip('/')}/suites/{name[:_NAME_IN_ODDRN]}"
    return None if oddrn == test.oddrn else Shape(oddrn, name, EntityKind.TEST_SUITE)


def with_measurement(run: RunReport, test: Shape | None) -> RunReport:
    """Values from the data are taken out of the reason, which every channel gets as it is."""
    measured, reason = run.measurement or NOTHING_MEASURED, run.reason
    if reason and reason.startswith(_UNEXPECTED):
        values = reason.removeprefix(_UNEXPECTED).removeprefix("[").removesuffix("]")
        items = islice(_ITEM.finditer(values), MAX_EXAMPLES)
        examples = (clean("".join(each.groups("")), MAX_NAME) for each in items)
        measured, reason = replace(measured, examples=tuple(examples)), "Unexpected values."
    expectation = (test.expectation if test else None) or {}
    kind, column = KINDS_BY_NAME.get(str(expectation.get("type"))), expectation.get("column")
    if column is None and (named := _DBT_COLUMN.search(reason or "")):
        column = named[1]
    if kind and isinstance(column, str):
        measured = replace(measured, kind=kind, column=clean_optional(column, MAX_NAME))
    return (
        run if measured is NOTHING_MEASURED else replace(run, reason=reason, measurement=measured)
    )
