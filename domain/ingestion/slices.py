"""Cuts a batch into slices that can each be stored in one short transaction.

What is costly and needs no lock is done here: ordering, digests, and masking credentials.
"""

import secrets
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from domain.alerts.run_rules import accumulated, supersedes
from domain.catalog.patch_rules import undone
from domain.ingestion.paths import without_surplus_paths
from domain.ingestion.scoping import scoped
from model.alerts import AlertType, Label, RunStatus
from model.catalog import Entity
from model.masking import mask_credentials, masked, masked_label
from model.reports import (
    AlertOutcome,
    AnomalyReport,
    Batch,
    CatalogEvent,
    ColumnLineageReport,
    Deletion,
    Inventory,
    MetricsReport,
    PollReport,
    Problem,
    RunReport,
    SourceReport,
)
from model.shapes import Patch, Shape
from model.suites import Execution
from model.values import digest

SLICE_WEIGHT = 1_000
MOST_PROBLEMS_LISTED = 1_000
_QUICK_ITEMS, _QUICK_TEXT = 100, 20_000


@dataclass(slots=True)
class Slice:
    format: str
    source_oddrn: str | None
    execution: Execution
    # None in production.
    environment: str | None = None
    # Whether it holds all of its execution.
    is_whole: bool = False
    sources: list[SourceReport] = field(default_factory=list)
    # Each with its digest.
    shapes: list[tuple[Shape, int]] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    # Each with whether a later run in the batch succeeded.
    runs: list[tuple[RunReport, bool]] = field(default_factory=list)
    anomalies: list[AnomalyReport] = field(default_factory=list)
    polls: list[PollReport] = field(default_factory=list)
    column_lineage: list[ColumnLineageReport] = field(default_factory=list)
    metrics: list[MetricsReport] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)
    inventory: Inventory | None = None
    # Only in the first slice of its batch.
    catalog_event: CatalogEvent | None = None
    problems: list[Problem] = field(default_factory=list)
    weight: float = 0
    # Set each time that it is stored.
    outcomes: tuple[AlertOutcome, ...] = ()

    def undo(self, failed_keys: Container[int]) -> None:
        """Spark can follow a failure with a success that lists what it meant to write."""
        self.patches = [undone(it) if it.run_key in failed_keys else it for it in self.patches]
        self.deletions = [each for each in self.deletions if each.run_key not in failed_keys]


def _weight(shape: Shape) -> float:
    links = (
        len(shape.upstream)
        + len(shape.targets or ())
        + len(shape.datasets or ())
        + len(shape.members)
    )
    return 1 + len(shape.fields or ()) / 50 + links / 10


def is_quick_to_cut(batch: Batch) -> bool:
    texts = (*(run.reason for run in batch.runs), *(each.description for each in batch.anomalies))
    size = max(batch.size, len(batch.runs))
    return size <= _QUICK_ITEMS and sum(map(len, filter(None, texts))) <= _QUICK_TEXT


def _masked_run(run: RunReport) -> RunReport:
    if given := run.measurement:
        measurement = replace(
            given,
            expected=masked(given.expected),
            observed=masked(given.observed),
            examples=tuple(map(mask_credentials, given.examples)),
        )
        run = replace(run, measurement=measurement)
    if run.reason is None and run.log_url is None:
        return run
    return replace(run, reason=masked(run.reason), log_url=masked(run.log_url))


def _masked_anomaly(anomaly: AnomalyReport) -> AnomalyReport:
    given = anomaly.details
    details = replace(
        given,
        summary=masked(given.summary),
        labels=tuple(
            Label(each.name, masked_label(each.name, each.value)) for each in given.labels
        ),
        url=masked(given.url),
        runbook_url=masked(given.runbook_url),
    )
    return replace(anomaly, description=masked(anomaly.description), details=details)


def _runs_by_job(batch: Batch) -> dict[str, list[tuple[RunReport, bool]]]:
    """Each run once, in the order in which they ran."""
    merged: dict[tuple[str, int], RunReport] = {}
    for run in batch.runs:
        known = merged.get((run.job_oddrn, run.key))
        if known and run.is_partial:
            merged[run.job_oddrn, run.key] = accumulated(run, known)
        elif known is None or supersedes(run, known):
            merged[run.job_oddrn, run.key] = run
    ordered = sorted(merged.values(), key=lambda r: (r.claimed_at, r.status is RunStatus.FAILED))
    last_success: dict[tuple[str, AlertType], datetime] = {
        (run.job_oddrn, run.type): run.claimed_at
        for run in ordered
        if run.status is RunStatus.SUCCESS
    }
    by_job = defaultdict(list)
    for run in ordered:
        recovered_at = last_success.get((run.job_oddrn, run.type), run.claimed_at)
        by_job[run.job_oddrn].append((_masked_run(run), recovered_at > run.claimed_at))
    return by_job


def cut(
    batch: Batch, environment: str | None, find_entity: Callable[[str], Entity | None]
) -> list[Slice]:
    """A job's shape comes in the slice of its first runs, and after the shapes of the rest.

    A run weighs as much as the alerts that it can change: one for each dataset of a test.
    """
    if environment:
        batch = scoped(batch, environment, find_entity)
    batch = without_surplus_paths(batch, find_entity)
    execution = batch.execution or Execution(secrets.randbits(63))
    unfinished = replace(execution, is_finished=False)
    slices = [Slice(batch.format, batch.source_oddrn, unfinished, environment)]
    slices[0].problems += batch.problems[:MOST_PROBLEMS_LISTED]

    def slice_for(weight: float, may_begin_one: bool = True) -> Slice:
        if may_begin_one and slices[-1].weight >= SLICE_WEIGHT:
            slices.append(Slice(batch.format, batch.source_oddrn, unfinished, environment))
        slices[-1].weight += weight
        return slices[-1]

    def add(shape: Shape) -> None:
        slice_for(_weight(shape)).shapes.append((shape, digest(shape)))

    for source in batch.sources:
        slice_for(1).sources.append(source)
    for patch in batch.patches:
        links = len(patch.read) + len(patch.written)
        slice_for(_weight(patch.shape) + links / 10).patches.append(patch)
    shapes = {shape.oddrn: shape for shape in (*batch.implied_shapes, *batch.shapes)}
    runs = _runs_by_job(batch)
    for shape in shapes.values():
        if shape.oddrn not in runs:
            add(shape)
    for job_oddrn, job_runs in runs.items():
        known, its_shape = find_entity(job_oddrn), shapes.get(job_oddrn)
        weight = max(1, len(known.dataset_ids) if known else 0)
        if its_shape:
            weight = max(weight, len(its_shape.datasets or ()))
            add(its_shape)
        for n, run in enumerate(job_runs):
            slice_for(weight, may_begin_one=n > 0 or not its_shape).runs.append(run)
    for anomaly in _in_order(batch):
        slice_for(1).anomalies.append(_masked_anomaly(anomaly))
    for poll in batch.polls:
        slice_for(1).polls.append(poll)
    for report in batch.column_lineage:
        slice_for(1 + len(report.reads) / 50).column_lineage.append(report)
    for measured in batch.metrics:
        slice_for(1 + sum(map(len, measured.values.values())) / 50).metrics.append(measured)
    for deletion in batch.deletions:
        slice_for(1).deletions.append(deletion)
    if event := batch.catalog_event:
        remark = event.remark and replace(event.remark, text=masked(event.remark.text))
        slices[0].catalog_event = replace(event, remark=remark)
        slices[0].weight += len(event.background)
    if failed_keys := {run.key for run in batch.runs if run.status is RunStatus.FAILED}:
        for part in slices:
            part.undo(failed_keys)
    slices[-1].inventory = batch.inventory
    slices[-1].execution = execution
    slices[-1].is_whole = batch.execution is None and len(slices) == 1
    return slices


def _in_order(batch: Batch) -> Iterator[AnomalyReport]:
    """By start. Of an episode that both fires and ends in the batch, only its end counts."""
    episodes: dict[tuple[str, str, datetime], AnomalyReport] = {}
    for anomaly in sorted(batch.anomalies, key=lambda a: (a.started_at, a.ended_at is not None)):
        episodes[anomaly.entity_oddrn, anomaly.fingerprint, anomaly.started_at] = anomaly
    return iter(episodes.values())
