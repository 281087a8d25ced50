"""Figures that are reported apart from an entity's shape, and kept in its metadata."""

import msgspec
from msgspec.structs import replace

from domain.state.records import Records
from model.catalog import Entity
from model.errors import Invalid
from model.reports import MetricValues
from model.shapes import Shape

KEY = "tocsin_metrics"
MAX_BYTES = 2**20


def measured_entity(records: Records, oddrn: str) -> Entity | None:
    """The entity with this ODDRN, else the dataset of which it names a column."""
    find = records.entities.find
    return find(oddrn) or find(oddrn.rpartition("/columns/")[0])


def _values_in(shape: Shape | None) -> MetricValues:
    values: MetricValues = shape.metadata.get(KEY, {}) if shape and shape.metadata else {}
    return values


def _holding(shape: Shape, values: MetricValues) -> Shape:
    rest = {key: value for key, value in (shape.metadata or {}).items() if key != KEY}
    return replace(shape, metadata={**rest, KEY: values} if values else rest or None)


def updated(shape: Shape, reported: MetricValues) -> Shape:
    """A figure that is not named stays as it was."""
    known = _values_in(shape)
    changed = {oddrn: known.get(oddrn, {}) | each for oddrn, each in reported.items() if each}
    values = known | changed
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
