"""OpenDataDiscovery's dataset statistics and metric sets."""

from typing import Any

import msgspec

from api.ingestion import odd_payloads
from api.ingestion.odd import FORMAT
from api.ingestion.parsing import check_nesting, read_envelope, read_items
from model.errors import Invalid
from model.masking import masked_label
from model.reports import Batch, MetricsReport
from model.text import MAX_NAME, checked_oddrn, clean

_Figures = dict[str, int | float | str | None] | None


class FieldStatistics(msgspec.Struct, gc=False):
    complex_stats: _Figures = None
    boolean_stats: _Figures = None
    integer_stats: _Figures = None
    number_stats: _Figures = None
    string_stats: _Figures = None
    binary_stats: _Figures = None
    datetime_stats: _Figures = None


class Statistics(msgspec.Struct, gc=False):
    dataset_oddrn: str
    fields: dict[str, FieldStatistics]


class Label(msgspec.Struct, gc=False):
    name: str
    value: str


class MetricPoint(msgspec.Struct, gc=False):
    timestamp: float | None = None
    unknown_value: dict[str, Any] | None = None
    gauge_value: dict[str, Any] | None = None
    counter_value: dict[str, Any] | None = None
    histogram_value: dict[str, Any] | None = None
    state_set_value: dict[str, Any] | None = None
    info_value: dict[str, Any] | None = None
    summary_value: dict[str, Any] | None = None


class Metric(msgspec.Struct, gc=False):
    metric_points: list[MetricPoint]
    labels: list[Label] | None = None


class MetricFamily(msgspec.Struct, gc=False):
    name: str
    metrics: list[Metric]
    type: str | None = None
    unit: str | None = None


class MetricSet(msgspec.Struct, gc=False):
    oddrn: str
    metric_families: list[MetricFamily]


_STATISTICS = msgspec.json.Decoder(Statistics)
_METRIC_SET = msgspec.json.Decoder(MetricSet)


def _stated(part: FieldStatistics | MetricPoint) -> dict[str, Any]:
    """The figures of whichever block is set."""
    blocks = (each for each in msgspec.structs.astuple(part) if isinstance(each, dict))
    return {name: value for block in blocks for name, value in block.items() if value is not None}


def _statistics(place: str, item: Statistics) -> MetricsReport:
    values = {checked_oddrn(oddrn): _stated(field) for oddrn, field in item.fields.items()}
    return MetricsReport(place, checked_oddrn(item.dataset_oddrn), values)


def _series(family: MetricFamily, metric: Metric) -> dict[str, Any]:
    """Its latest point, without the time: the same figure measured again is no update."""
    figures = _stated(max(reversed(metric.metric_points), key=lambda it: it.timestamp or 0))
    check_nesting(figures, "metric_points")
    labels = {each.name: masked_label(each.name, each.value) for each in metric.labels or ()}
    return {**figures, "type": family.type, "unit": family.unit, "labels": labels}


def _metric_set(place: str, item: MetricSet) -> MetricsReport:
    families: dict[str, list[dict[str, Any]]] = {}
    for family in item.metric_families:
        if not family.name.strip():
            raise Invalid("A metric family's name cannot be blank.")
        series = families.setdefault(clean(family.name, MAX_NAME), [])
        series += (_series(family, each) for each in family.metrics if each.metric_points)
    for series in families.values():
        series.sort(key=lambda each: sorted(each["labels"].items()))
    return MetricsReport(place, checked_oddrn(item.oddrn), {item.oddrn: families})


def parse_statistics(body: bytes) -> Batch:
    items = read_envelope(body, odd_payloads.ItemList).items
    reports, problems = read_items("items", items, _STATISTICS, _statistics)
    return Batch(FORMAT, metrics=tuple(reports), problems=problems)


def parse_metrics(body: bytes) -> Batch:
    items = read_envelope(body, odd_payloads.ItemList).items
    reports, problems = read_items("items", items, _METRIC_SET, _metric_set)
    return Batch(FORMAT, metrics=tuple(reports), problems=problems)
