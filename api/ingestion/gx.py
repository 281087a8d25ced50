"""Great Expectations 1.x validation results."""

from datetime import datetime
from functools import partial
from typing import NamedTuple

import msgspec

from api.ingestion import gx_payloads as gx
from api.ingestion.gx_measurements import measure
from api.ingestion.parsing import check_nesting, read_envelope, read_items
from model.alerts import AlertType, RunStatus
from model.catalog import EntityKind
from model.errors import Invalid
from model.oddrns import oddrn_under
from model.reports import Batch, Problem, RunReport
from model.severity import Severity
from model.shapes import Shape
from model.suites import Execution
from model.text import MAX_NAME, checked_oddrn, clean, clean_optional, parse_time
from model.values import digest

_VALIDATION = msgspec.json.Decoder(gx.Validation[msgspec.Raw])
_RESULT = msgspec.json.Decoder(gx.Result)
# Not `critical`, which every expectation has unless its author says otherwise.
_SEVERITIES = {"info": Severity.WARN, "warning": Severity.WARN}
_STATUSES = {True: RunStatus.SUCCESS, False: RunStatus.FAILED, None: RunStatus.UNKNOWN}


class _Setting(NamedTuple):
    """What the results of one validation share."""

    suite: Shape
    asset: gx.Asset
    dataset_oddrn: str
    at: datetime
    run_key: int
    run_name: str | None


class _Check(NamedTuple):
    setting: _Setting
    test: Shape
    run: RunReport


def _setting(source_oddrn: str, validation: gx.Validation[msgspec.Raw]) -> _Setting:
    meta, asset = validation.meta, validation.meta.active_batch_definition
    if not (validation.suite_name.strip() and asset.data_asset_name.strip()):
        raise Invalid("`suite_name` and `data_asset_name` cannot be blank.")
    run_id, loaded_at = meta.run_id or gx.RunId(), (meta.batch_markers or gx.Markers()).ge_load_time
    # `Batch.validate` records only when the data was loaded.
    time = meta.validation_time or run_id.run_time or loaded_at
    if not time:
        raise Invalid("`meta` has no `validation_time`, to put the result in order with others.")
    suite_oddrn = checked_oddrn(oddrn_under(source_oddrn, "suites", validation.suite_name))
    own_oddrn = oddrn_under(
        source_oddrn, "datasources", asset.datasource_name, "assets", asset.data_asset_name
    )
    at = parse_time(time)
    return _Setting(
        suite=Shape(suite_oddrn, clean(validation.suite_name, MAX_NAME), EntityKind.TEST_SUITE),
        asset=asset,
        dataset_oddrn=checked_oddrn(validation.dataset_oddrn or own_oddrn),
        at=at,
        # A checkpoint gives all its batches one time, and a pass on one must not correct another.
        run_key=digest((AlertType.FAILED_DQ_TEST, at, loaded_at)),
        run_name=clean_optional(run_id.run_name, MAX_NAME),
    )


def _test(setting: _Setting, expectation: gx.Expectation) -> Shape:
    """Known by what it looks at. Its `id` is new in each context, and its limits get edited."""
    kwargs, asset = expectation.kwargs or gx.Kwargs(), setting.asset
    if not expectation.type.strip():
        raise Invalid("The expectation's `type` cannot be blank.")
    own_name = clean_optional(expectation.meta.tocsin_name, MAX_NAME) if expectation.meta else None
    scope = (expectation.type, kwargs.columns, kwargs.row_condition, kwargs.unexpected_rows_query)
    identity = digest((asset.datasource_name, asset.data_asset_name, own_name or scope))
    subject = ".".join(filter(None, (asset.data_asset_name, ",".join(kwargs.columns))))
    name = own_name or f"{expectation.type.removeprefix('expect_')}({subject})"
    return Shape(
        oddrn=checked_oddrn(f"{setting.suite.oddrn}/tests/{identity % 2**64:016x}"),
        name=clean(name, MAX_NAME),
        kind=EntityKind.TEST,
        description=clean_optional(expectation.description),
        datasets=(setting.dataset_oddrn,),
        suite_name=setting.suite.name,
        expectation={"type": clean(expectation.type, MAX_NAME)},
        group=setting.suite.oddrn,
    )


def _check(setting: _Setting, place: str, result: gx.Result) -> _Check:
    expectation, exception = result.expectation_config, result.exception
    check_nesting(msgspec.structs.asdict(expectation.kwargs or gx.Kwargs()), "kwargs")
    check_nesting(msgspec.structs.asdict(result.result or gx.Figures()), "result")
    test, measurement = _test(setting, expectation), measure(result)
    reason = None
    if exception:
        reason = clean_optional(str(exception.get("exception_message") or ""))
    elif result.success is False and measurement.observed:
        reason = f"The type is {measurement.observed}."
    run = RunReport(
        place=place,
        job_oddrn=test.oddrn,
        type=AlertType.FAILED_DQ_TEST,
        key=setting.run_key,
        name=setting.run_name or f"{setting.at:%Y-%m-%dT%H:%M:%SZ}",
        status=RunStatus.FAILED if exception else _STATUSES[result.success],
        started_at=None,
        ended_at=setting.at,
        reason=reason,
        severity=_SEVERITIES.get((expectation.severity or "").lower()),
        measurement=measurement,
    )
    return _Check(setting, test, run)


def _checks(
    source_oddrn: str, place: str, validation: gx.Validation[msgspec.Raw]
) -> tuple[list[_Check], tuple[Problem, ...]]:
    convert = partial(_check, _setting(source_oddrn, validation))
    return read_items(f"{place}.results", validation.results, _RESULT, convert)


def _badness(check: _Check) -> tuple[datetime, bool, bool, int, int]:
    """The digest settles ties, as Great Expectations lists results in no fixed order."""
    run = check.run
    is_failure, is_pass = run.status is RunStatus.FAILED, run.status is RunStatus.SUCCESS
    rank = (run.severity or Severity.FAIL).rank
    return check.setting.at, is_failure, not is_pass, rank, digest((check.test, run.measurement))


def parse(body: bytes) -> Batch:
    request = read_envelope(body, gx.Request[msgspec.Raw])
    source_oddrn = checked_oddrn(request.data_source_oddrn)
    convert = partial(_checks, source_oddrn)
    read, problems = read_items("validations", request.validations, _VALIDATION, convert)
    # Expectations that differ only in their limits are one test, and the worst result stands.
    checks = sorted((check for its_checks, _ in read for check in its_checks), key=_badness)
    shapes = {shape.oddrn: shape for each in checks for shape in (each.setting.suite, each.test)}
    runs = {(each.run.job_oddrn, each.run.key): each.run for each in checks}
    names = {each.setting.run_name for each in checks}
    name = names.pop() if len(names) == 1 else None
    return Batch(
        "great_expectations",
        source_oddrn,
        runs=tuple(runs.values()),
        problems=(*problems, *(each for _, its_problems in read for each in its_problems)),
        wants_outcomes=True,
        implied_shapes=tuple(shapes.values()),
        execution=Execution(digest((source_oddrn, list(runs))), name) if name else None,
    )
