"""OpenDataDiscovery's data source lists, entity lists and collectors' alerts."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from api.ingestion import odd_payloads as odd
from api.ingestion.odd_checks import suite_of, with_measurement
from api.ingestion.parsing import check_nesting, read_envelope, read_items
from domain.quality.poll_failures import classify
from model.alerts import AlertType, RunStatus
from model.catalog import EntityKind
from model.checks import Measurement
from model.errors import Invalid
from model.health import PollFailure
from model.reports import Batch, PollReport, RunReport, SourceReport
from model.shapes import Field, Link, Relationship, Shape
from model.text import MAX_NAME, checked_oddrn, clean, clean_optional, http_link, parse_time
from model.values import digest

FORMAT = "odd"

_SOURCE = msgspec.json.Decoder(odd.DataSource)
_COLLECTOR_ALERT = msgspec.json.Decoder(odd.CollectorAlert)
_ENTITY = msgspec.json.Decoder(odd.DataEntity)
_STATUSES = {**RunStatus.__members__, "BROKEN": RunStatus.FAILED, "OTHER": RunStatus.UNKNOWN}


def _name(text: str | None) -> str | None:
    return clean_optional(text.strip(), MAX_NAME) if text else None


def _time(text: str | None) -> datetime | None:
    return parse_time(text) if text else None


def _tags(tags: list[odd.Named] | None) -> tuple[str, ...]:
    return tuple(sorted({name for tag in tags if (name := _name(tag.name))})) if tags else ()


def _reference(oddrn: str | None) -> str | None:
    return checked_oddrn(oddrn) if oddrn and not oddrn.isspace() else None


def _references(oddrns: list[str] | None) -> tuple[str, ...] | None:
    """Sorted, so that another order is no change."""
    return None if oddrns is None else tuple(sorted(set(filter(None, map(_reference, oddrns)))))


def _metadata(item: odd.DataEntity) -> dict[str, Any]:
    return {k: v for part in item.metadata or () for k, v in (part.metadata or {}).items()}


def _text_in(metadata: dict[str, Any], key: str) -> str | None:
    return value if isinstance(value := metadata.get(key), str) else None


def _source(place: str, source: odd.DataSource) -> SourceReport:
    name = _name(source.name)
    if name is None:
        raise Invalid("A data source's name cannot be blank.")
    oddrn, description = checked_oddrn(source.oddrn), clean_optional(source.description)
    return SourceReport(place, oddrn, name, description, _name(source.namespace_name))


def _run(place: str, item: odd.DataEntity) -> RunReport:
    if run := item.data_transformer_run:
        alert_type, job_key = AlertType.FAILED_JOB, "transformer_oddrn"
    elif run := item.data_quality_test_run:
        alert_type, job_key = AlertType.FAILED_DQ_TEST, "data_quality_test_oddrn"
    else:
        raise Invalid("A JOB_RUN needs `data_transformer_run` or `data_quality_test_run`.")
    job_oddrn, sent_status = _reference(getattr(run, job_key)), run.status.strip().upper()
    if job_oddrn is None:
        raise Invalid(f"The run has no `{job_key}`.")
    if sent_status not in _STATUSES:
        raise Invalid(f"The status {run.status[:40]!r} is none of {', '.join(_STATUSES)}.")
    reason = clean_optional(str(run.status_reason or ""))
    is_test, is_broken = alert_type is AlertType.FAILED_DQ_TEST, sent_status == "BROKEN"
    started_at, metadata = _time(run.start_time), _metadata(item)
    return RunReport(
        place=place,
        job_oddrn=job_oddrn,
        type=alert_type,
        # Great Expectations sends every run of a named checkpoint under one ODDRN.
        key=digest((alert_type, item.oddrn, started_at)),
        name=_name(item.name) or clean(item.oddrn, MAX_NAME),
        status=_STATUSES[sent_status],
        started_at=started_at,
        ended_at=_time(run.end_time),
        reason=reason or ("It ended as BROKEN." if is_broken else None),
        trigger=_name(_text_in(metadata, "trigger") or _text_in(metadata, "run_type")),
        log_url=http_link(_text_in(metadata, "log_url")),
        measurement=Measurement(could_not_execute=True) if is_test and is_broken else None,
    )


def _field(field: odd.Field) -> Field:
    return Field(
        oddrn=field.oddrn,
        name=field.name[:MAX_NAME],
        type=field.type.type[:MAX_NAME].upper().removeprefix("TYPE_"),
        logical_type=field.type.logical_type,
        is_nullable=field.type.is_nullable,
        is_primary_key=bool(field.is_primary_key),
        parent_oddrn=field.parent_field_oddrn,
        description=clean_optional(field.description),
        tags=_tags(field.tags),
    )


def _links(named: Iterable[tuple[str | None, str | None]]) -> tuple[Link, ...]:
    return tuple(Link(_name(name) or url, url) for name, link in named if (url := http_link(link)))


def _free_form(value: dict[str, Any] | None, name: str) -> dict[str, Any] | None:
    if value:
        check_nesting(value, name)
    return value or None


def _shape(item: odd.DataEntity, sent_type: str) -> Shape:
    kind = EntityKind.TEST if item.data_quality_test else EntityKind.__members__.get(sent_type)
    if kind is None:
        raise Invalid(f"The type {item.type[:40]!r} is not one of ODD's entity types.")
    dataset, transformer = item.dataset or odd.Dataset(), item.data_transformer or odd.Transformer()
    test, group = item.data_quality_test or odd.QualityTest(), item.data_entity_group or odd.Group()
    related, rows = item.data_relationship, dataset.rows_number
    links = [("Source code", transformer.source_code_url), ("Suite", test.suite_url)]
    return Shape(
        oddrn=checked_oddrn(item.oddrn),
        name=_name(item.name) or clean(item.oddrn, MAX_NAME),
        kind=kind,
        description=clean_optional(item.description),
        version=None if item.version is None else _name(str(item.version)),
        created_at=_time(item.created_at),
        updated_at=_time(item.updated_at),
        owners=(owner,) if (owner := _name(item.owner)) else (),
        tags=_tags(item.tags),
        metadata=_free_form(_metadata(item), "metadata"),
        links=_links([*links, *((link.name, link.url) for link in test.linked_url_list or ())]),
        fields=None if dataset.field_list is None else tuple(map(_field, dataset.field_list)),
        # Postgres gives -1 for a table that it has not analysed.
        row_count=int(rows) if rows is not None and rows >= 0 else None,
        parent_dataset=_reference(dataset.parent_oddrn),
        sources=_references(transformer.inputs),
        targets=_references(transformer.outputs),
        sql=clean_optional(transformer.sql),
        inputs=_references(item.data_consumer.inputs or []) if item.data_consumer else None,
        datasets=_references(test.dataset_list),
        suite_name=_name(test.suite_name),
        expectation=_free_form(test.expectation, "expectation"),
        members=_references(group.entities_list) or (),
        group=_reference(group.group_oddrn),
        relationship=Relationship(related.source_dataset_oddrn, related.target_dataset_oddrn)
        if related
        else None,
    )


def _entity(place: str, item: odd.DataEntity) -> Shape | RunReport:
    sent_type = item.type.strip().upper()
    if sent_type == "JOB_RUN" or item.data_transformer_run or item.data_quality_test_run:
        return _run(place, item)
    return _shape(item, sent_type)


def parse_sources(body: bytes) -> Batch:
    envelope = read_envelope(body, odd.ItemList)
    sources, problems = read_items("items", envelope.items, _SOURCE, _source)
    return Batch(FORMAT, sources=tuple(sources), problems=problems)


def parse_entities(body: bytes) -> Batch:
    envelope = read_envelope(body, odd.DataEntityList)
    source_oddrn = _reference(envelope.data_source_oddrn)
    if source_oddrn is None:
        raise Invalid("`data_source_oddrn` cannot be blank.")
    items, problems = read_items("items", envelope.items, _ENTITY, _entity)
    shapes = {item.oddrn: item for item in items if isinstance(item, Shape)}
    suites, runs = {}, []
    for item in items:
        if isinstance(item, RunReport):
            is_failed_test = (
                item.type is AlertType.FAILED_DQ_TEST and item.status is RunStatus.FAILED
            )
            runs.append(
                with_measurement(item, shapes.get(item.job_oddrn)) if is_failed_test else item
            )
    described = []
    for shape in (item for item in items if isinstance(item, Shape)):
        if suite := suite_of(source_oddrn, shape):
            suites[suite.oddrn] = suite
        described.append(replace(shape, group=suite.oddrn) if suite else shape)
    return Batch(
        FORMAT,
        source_oddrn,
        shapes=tuple(described),
        runs=tuple(runs),
        problems=problems,
        implied_shapes=tuple(suites.values()),
    )


def _failed_poll(place: str, alert: odd.CollectorAlert) -> PollReport:
    is_connection = (alert.type or "").upper() == "DATA_SOURCE_CONNECTION_ERROR"
    otherwise = PollFailure.UNREACHABLE if is_connection else PollFailure.COLLECTOR_ERROR
    return PollReport(
        place, checked_oddrn(alert.data_source_oddrn), classify(alert.message, otherwise)
    )


def parse_collector_alerts(body: bytes) -> Batch:
    envelope = read_envelope(body, odd.ItemList)
    polls, problems = read_items("items", envelope.items, _COLLECTOR_ALERT, _failed_poll)
    return Batch(FORMAT, polls=tuple(polls), problems=problems)
