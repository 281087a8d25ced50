"""Figures that are reported apart from an entity's shape, and kept in its metadata."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from domain.state.records import Records
from model.errors import Invalid
from model.reports import MetricsReport, MetricValues
from model.shapes import Shape

KEY = "tocsin_metrics"
MAX_BYTES = 2**20


def by_entity(records: Records, reports: Iterable[MetricsReport]) -> dict[str, list[MetricsReport]]:
    """By ODDRN. A column's go with its dataset's, so that a wide table is rewritten only once."""
    find, grouped = records.entities.find, defaultdict(list)
    for report in reports:
        entity = find(report.oddrn) or find(report.oddrn.rpartition("/columns/")[0])
        grouped[entity.oddrn if entity else report.oddrn].append(report)
    return grouped


def _values_in(shape: Shape | None) -> MetricValues:
    values: MetricValues = shape.metadata.get(KEY, {}) if shape and shape.metadata else {}
    return values


def _holding(shape: Shape, values: MetricValues) -> Shape:
    rest = {key: value for key, value in (shape.metadata or {}).items() if key != KEY}
    return replace(shape, metadata={**rest, KEY: values} if values else rest or None)


def updated(shape: Shape, reports: Iterable[MetricsReport]) -> Shape:
    """A figure that is not named stays as it was."""
    values = {oddrn: dict(figures) for oddrn, figures in _values_in(shape).items()}
    for oddrn, figures in (each for report in reports for each in report.values.items()):
        if figures:
            values.setdefault(oddrn, {}).update(figures)
    if len(msgspec.json.encode(values)) > MAX_BYTES:
        raise Invalid(f"An entity holds at most {MAX_BYTES // 2**20} MB of metrics.")
    return _holding(shape, values)


def carried_over(shape: Shape, before: Shape | None) -> Shape:
    """A new shape cannot state them. It keeps the last ones, but for those of dropped fields."""
    known = _values_in(before)
    if not known and KEY not in (shape.metadata or ()):
        return shape
    dropped = {field.oddrn for field in (before.fields if before else None) or ()}
    dropped -= {field.oddrn for field in shape.fields or ()}
    return _holding(shape, {oddrn: each for oddrn, each in known.items() if oddrn not in dropped})
