"""The results of tests, from a dataset's assertions and from a run's `test` facet."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from api.ingestion.openlineage.datasets import name_of
from api.ingestion.openlineage.payloads import Event, Payload, facet
from model.alerts import AlertType, RunStatus
from model.checks import KINDS_BY_NAME, CheckKind, Measurement
from model.reports import RunReport
from model.severity import Severity
from model.text import MAX_NAME, clean, clean_optional
from model.values import digest

_STATUSES = {
    "pass": RunStatus.SUCCESS,
    "fail": RunStatus.FAILED,
    "warn": RunStatus.FAILED,
    "error": RunStatus.FAILED,
    "skip": RunStatus.SKIPPED,
}
_BY_SUCCESS = {True: RunStatus.SUCCESS, False: RunStatus.FAILED, None: RunStatus.UNKNOWN}


class Assertion(Payload):
    # What kind of test it is: an assertion has the first, and a test the second.
    assertion: str | None = None
    type: str | None = None
    name: str | None = None
    column: str | None = None
    success: bool | None = None
    status: str | None = None
    severity: str | None = None
    expected: str | float | None = None
    actual: str | float | None = None

    @property
    def kind(self) -> str:
        return self.assertion or self.type or "test"


class _Assertions(Payload):
    assertions: list[Assertion] | None = None


class _Tests(Payload):
    tests: list[Assertion] | None = None


class Finding(NamedTuple):
    assertion: Assertion
    dataset_oddrns: tuple[str, ...]


def findings(event: Event) -> Iterator[Finding]:
    """Some producers put the same assertions in two places."""
    named = set()
    for dataset in (*(event.inputs or ()), *(event.outputs or ())):
        places = (dataset.input_facets, dataset.facets)
        found = (facet(each, "dataQualityAssertions", _Assertions) for each in places)
        for each in next((it.assertions for it in found if it and it.assertions), ()):
            named.add(each.name)
            yield Finding(each, (name_of(dataset),))
    tests = facet(event.run.facets if event.run else None, "test", _Tests)
    for each in (tests and tests.tests) or ():
        if each.name is None or each.name not in named:
            yield Finding(each, tuple(sorted(set(map(name_of, event.inputs or ())))))


def _words(value: str | float | None) -> str | None:
    return None if value is None else clean_optional(str(value), MAX_NAME)


def result(place: str, test_oddrn: str, run_id: str, at: datetime, given: Assertion) -> RunReport:
    said = (given.status or "").lower()
    is_warning = "warn" in (said, (given.severity or "").lower().removesuffix("ing"))
    return RunReport(
        place=place,
        job_oddrn=test_oddrn,
        type=AlertType.FAILED_DQ_TEST,
        key=digest((AlertType.FAILED_DQ_TEST, run_id)),
        name=clean(run_id, MAX_NAME),
        status=_STATUSES.get(said) or _BY_SUCCESS[given.success],
        started_at=None,
        ended_at=at,
        severity=Severity.WARN if is_warning else None,
        measurement=Measurement(
            kind=KINDS_BY_NAME.get(given.kind, CheckKind.CUSTOM),
            column=clean_optional(given.column, MAX_NAME),
            expected=_words(given.expected),
            observed=_words(given.actual),
            could_not_execute=said == "error",
        ),
        is_partial=True,
    )
