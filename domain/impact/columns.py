"""Storing column lineage, and narrowing schema changes by it."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pyroaring import BitMap

from domain.catalog.homes import refer_to
from domain.impact.budget import Budget
from domain.impact.column_rules import ColumnGraph, Columns
from domain.state.change import Change
from domain.state.mirror import Mirror
from domain.state.store import Store
from model.alerts import OCCURRENCES_KEPT_AT_EACH_END, AlertType, Occurrence, SchemaChangeDetails
from model.catalog import Direction
from model.column_lineage import ColumnLineage
from model.incidents import Fault
from model.reports import ColumnLineageReport
from model.shapes import FindingKind
from persistence import alerts, column_lineage

_OF_FIELDS = (FindingKind.FIELD_DROPPED, FindingKind.FIELD_RETYPED, FindingKind.FIELD_MADE_NULLABLE)
_KEPT = 2 * OCCURRENCES_KEPT_AT_EACH_END


def statement_of(change: Change, source_id: int, report: ColumnLineageReport) -> ColumnLineage:
    """Entities that are not known yet become placeholders."""
    named = dict.fromkeys((report.oddrn, *(read.input_oddrn for read in report.reads)))
    ids = {oddrn: refer_to(change, oddrn, source_id).id for oddrn in named}
    reads = dict.fromkeys(
        (
            ids[read.input_oddrn],
            read.input_column.casefold(),
            read.output_column.casefold() if read.output_column else None,
        )
        for read in report.reads
    )
    return ColumnLineage(ids[report.oddrn], source_id, tuple(reads))


def below(mirror: Mirror, entity_ids: Iterable[int]) -> BitMap:
    """All that lies downstream of any of these."""
    lineage, way = mirror.lineage, Direction.DOWNSTREAM
    live = BitMap(entity_ids) - mirror.index.deleted
    readers = [reader for each in live for reader in lineage.neighbours(each, way)]
    return BitMap.union(BitMap(), *lineage.walk(way, readers))


def _changed_columns(fault: Fault, occurrences: Sequence[Occurrence]) -> Columns | None:
    """None if more than columns changed, or a halt or thinning has lost some of the findings."""
    findings = [
        finding
        for each in occurrences
        if isinstance(each.details, SchemaChangeDetails)
        for finding in each.details.findings
    ]
    is_whole = (
        findings
        and max(each.number for each in occurrences) == len(occurrences)
        and min(each.occurred_at for each in occurrences) <= fault.seen_at
    )
    if is_whole and all(finding.kind in _OF_FIELDS for finding in findings):
        return frozenset(finding.name.casefold() for finding in findings)
    return None


async def narrowed(store: Store, faults: Iterable[Fault], budget: Budget) -> dict[int, BitMap]:
    """By fault id, what each schema change reaches, where column lineage rules anything out."""
    changes = {f.id: f for f in faults if f.type is AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA}
    if not changes:
        return {}
    sql, mirror, occurrences = store.database.readers, store.mirror, defaultdict(list)
    for occurrence in await alerts.occurrences(sql, list(changes), 2**31 - 1, _KEPT):
        occurrences[occurrence.alert_id].append(occurrence)
    changed = {
        fault: columns
        for fault in changes.values()
        if (columns := _changed_columns(fault, occurrences[fault.id]))
    }
    region = below(mirror, (fault.entity_id for fault in changed))
    budget.spend(len(region))
    statements = await column_lineage.of_entities(sql, list(region))
    graph, found = ColumnGraph(mirror, statements), {}
    for fault, columns in changed.items() if statements else ():
        everything = below(mirror, [fault.entity_id])
        budget.spend(len(everything))
        affected = BitMap()
        for layer in graph.affected_by(fault.entity_id, columns):
            affected |= layer
            await asyncio.sleep(0)
        if everything - affected:
            found[fault.id] = affected
    return found
