"""The results that an event carries: of a test, suite, pipeline, ingestion or contract."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from api.ingestion.openmetadata.documents import Document, Event
from api.ingestion.openmetadata.entities import PLACE, mention, target_of
from api.ingestion.openmetadata.names import Name, named
from domain.quality.poll_failures import classify
from model.alerts import AlertType, RunStatus
from model.checks import CheckKind, Measurement
from model.errors import Invalid
from model.reports import PollReport, RunReport, SourceReport
from model.severity import Severity
from model.shapes import Patch
from model.suites import Execution
from model.text import MAX_LONG_TEXT, MAX_NAME, clean_optional, http_link
from model.values import digest

_OUTCOMES = {"Success": RunStatus.SUCCESS, "Failed": RunStatus.FAILED}
# A test is aborted when it could not execute, which must not pass in silence.
_OF_TESTS = _OUTCOMES | {"Aborted": RunStatus.FAILED, "Queued": RunStatus.QUEUED}
_OF_CONTRACTS = _OUTCOMES | {"Aborted": RunStatus.ABORTED, "PartialSuccess": RunStatus.FAILED}
_OF_PIPELINES = {
    "Successful": RunStatus.SUCCESS,
    "Failed": RunStatus.FAILED,
    "Pending": RunStatus.QUEUED,
    "Skipped": RunStatus.SKIPPED,
}
_OF_INGESTIONS = {
    "success": None,
    "failed": None,
    "queued": RunStatus.QUEUED,
    "running": RunStatus.RUNNING,
    "partialSuccess": RunStatus.PARTIAL_SUCCESS,
    "stopped": RunStatus.ABORTED,
}
_CHECKS = {
    "columnValuesToBeUnique": CheckKind.UNIQUE,
    "columnValuesToBeNotNull": CheckKind.NOT_NULL,
    "columnValuesToBeInSet": CheckKind.ACCEPTED_VALUES,
    "columnValuesToBeNotInSet": CheckKind.ACCEPTED_VALUES,
    "columnValuesToBeBetween": CheckKind.RANGE,
    "columnValuesToMatchRegex": CheckKind.PATTERN,
    "columnValuesToNotMatchRegex": CheckKind.PATTERN,
}
# A suite's summary is stored in one transaction.
_MOST_SUMMARISED = 2_000


class Results(NamedTuple):
    runs: tuple[RunReport, ...] = ()
    execution: Execution | None = None
    sources: tuple[SourceReport, ...] = ()
    polls: tuple[PollReport, ...] = ()
    mentions: tuple[Patch, ...] = ()


def _run(name: Name, alert_type: AlertType, status: RunStatus, at: datetime | None) -> RunReport:
    """OpenMetadata keeps one result for each timestamp."""
    if at is None:
        raise Invalid("The result needs a `timestamp`, in milliseconds since 1970.")
    times = (None, at) if status.is_finished else (at, None)
    key, label = digest((alert_type, at)), f"{at:%Y-%m-%d %H:%M:%S} UTC"
    return RunReport(PLACE, name.oddrn, alert_type, key, label, status, *times)


def _test_run(name: Name, said: str, result: Document) -> RunReport:
    run = _run(name, AlertType.FAILED_DQ_TEST, _OF_TESTS[said], result.time("timestamp"))
    return (
        replace(run, measurement=Measurement(could_not_execute=True)) if said == "Aborted" else run
    )


def _measured(test: Document, result: Document) -> Measurement | None:
    """Rows are counted only where the test is set to. Its message says more than the rest."""
    failed, passed = result.number("failedRows"), result.number("passedRows")
    if not failed or failed < 0:
        return None
    column = (test.text("entityLink") or "").partition("::columns::")[2].removesuffix(">")
    return Measurement(
        kind=_CHECKS.get(test["testDefinition"].name() or "", CheckKind.CUSTOM),
        column=clean_optional(column, MAX_NAME),
        failed_count=failed,
        row_count=None if passed is None else failed + passed,
    )


def _execution_key(name: Name | None) -> int:
    return digest(("openmetadata", name))


def _of_test(name: Name, event: Event, change: Document) -> Results:
    """Results come one by one, and name no run. Those of a table wait for a suite to finish."""
    result = change["newValue"]
    if (said := result.text("testCaseStatus") or "") not in _OF_TESTS:
        return Results()
    run = _test_run(name, said, result)
    measurement = run.measurement or _measured(event.entity, result)
    run = replace(run, reason=result.text("result"), measurement=measurement)
    key = _execution_key(target_of(name, event.entity))
    return Results((run,), Execution(key, is_finished=False))


def _of_suite(name: Name, event: Event, change: Document) -> Results:
    """Its summary repeats each test's latest result, and so makes up for an event that was lost."""
    summary = sorted(change.each("newValue"), key=lambda each: each.text("status") == "Success")
    runs, mentions, keys = [], list[Patch](), set()
    suite = Document({"testSuite": {"type": name.type, "fullyQualifiedName": name.fqn}})
    for entry in summary[:_MOST_SUMMARISED]:
        test, said = named("testCase", entry.text("testCaseName")), entry.text("status") or ""
        if test and test.table and said in _OF_TESTS and entry.time("timestamp"):
            runs.append(_test_run(test, said, entry))
            mentions += mention(test, suite)
            keys.add(_execution_key(test.table))
    execution = Execution(_execution_key(name), gathers=tuple(sorted(keys)))
    return Results(tuple(runs), execution, mentions=tuple(mentions))


def _of_pipeline(name: Name, event: Event, change: Document) -> Results:
    """Its timestamp may be the date that it ran for, so its tasks say when it ran."""
    result = change["newValue"]
    if not (status := _OF_PIPELINES.get(result.text("executionStatus") or "")):
        return Results()
    at, tasks = result.time("timestamp"), result.each("taskStatus")
    run = _run(name, AlertType.FAILED_JOB, status, at)
    start = min(filter(None, (each.time("startTime") for each in tasks)), default=None)
    end = max(filter(None, (each.time("endTime") for each in (result, *tasks))), default=None)
    end = end if status.is_finished else None
    failed = [each for each in tasks if each.text("executionStatus") == "Failed"]
    names = ", ".join(filter(None, (each.name() for each in failed)))
    lines = (
        result["error"].text("errorMessage"),
        names and f"Failed task{'s' * (len(failed) > 1)}: {names}",
        result["error"].text("stackTrace"),
    )
    run = replace(
        run,
        name=result.name("executionId") or run.name,
        started_at=start or (None if end else at),
        ended_at=end,
        reason=clean_optional("\n".join(filter(None, lines))),
        log_url=http_link(failed[0].text("logLink")) if failed else None,
    )
    return Results((run,))


def _of_contract(name: Name, event: Event, change: Document) -> Results:
    result = change["newValue"]
    if (said := result.text("contractExecutionStatus") or "") not in _OF_CONTRACTS:
        return Results()
    run = _run(name, AlertType.CONTRACT_VIOLATION, _OF_CONTRACTS[said], result.time("timestamp"))
    severity = Severity.WARN if said == "PartialSuccess" else None
    return Results((replace(run, reason=result.text("result", MAX_LONG_TEXT), severity=severity),))


def _of_ingestion(name: Name, event: Event, change: Document) -> Results:
    result = change["newValue"]
    if (state := result.text("pipelineState") or "") not in _OF_INGESTIONS:
        return Results()
    errors = (it.text("error") for step in result.each("status") for it in step.each("failures"))
    poll = PollReport(
        place=PLACE,
        source_oddrn=name.oddrn,
        failure=classify(next(filter(None, errors), None)) if state == "failed" else None,
        status=_OF_INGESTIONS[state],
        id=result.name("runId"),
        at=result.time("endDate") or event.at,
    )
    return Results(sources=(SourceReport(PLACE, name.oddrn, name.label),), polls=(poll,))


_READERS: dict[str, tuple[str, Callable[[Name, Event, Document], Results]]] = {
    "testCase": ("testCaseResult", _of_test),
    "testSuite": ("testCaseResultSummary", _of_suite),
    "pipeline": ("pipelineStatus", _of_pipeline),
    "dataContract": ("dataContractResult", _of_contract),
    "ingestionPipeline": ("pipelineStatus", _of_ingestion),
}


def results_in(name: Name, event: Event) -> Results | None:
    """None for an edit. Only the name of the changed field tells the two apart."""
    if name.type not in _READERS:
        return None
    field, read = _READERS[name.type]
    change = event.change_of(field)
    return read(name, event, change) if "newValue" in change.values else None
