"""The names that a slice speaks of."""

from collections.abc import Iterator

from domain.ingestion.slices import Slice
from model.shapes import Patch


def described_names(part: Slice) -> Iterator[str]:
    """Those whose entities are checked, or read from the database, before they are stored."""
    yield from (shape.oddrn for shape, _ in part.shapes)
    yield from patched_names(part)
    yield from (anomaly.entity_oddrn for anomaly in part.anomalies)
    yield from (each.oddrn for each in part.column_lineage)
    yield from (each.oddrn for each in part.metrics)
    yield from (run.job_oddrn for run, _ in part.runs)


def names_in(patch: Patch) -> tuple[str, ...]:
    return (patch.shape.oddrn, *patch.aliases, *filter(None, [patch.former_name]))


def patched_names(part: Slice) -> Iterator[str]:
    yield from (name for patch in part.patches for name in names_in(patch))
    yield from (deletion.oddrn for deletion in part.deletions)
    if event := part.catalog_event:
        yield from (name for patch in event.background for name in names_in(patch))
