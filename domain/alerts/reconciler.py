"""Everything that decides alerts within one change, so that no way in can skip a part."""

from collections.abc import Collection, Sequence
from types import TracebackType
from typing import Self

from msgspec.structs import replace

from domain.access.visibility import hidden_entities, restricted_namespaces
from domain.alerts import wording
from domain.alerts.anomalies import Anomalies
from domain.alerts.heads import Heads
from domain.alerts.holds import Holds
from domain.alerts.ledger import Ledger
from domain.catalog.relations import Relations
from domain.incidents.dating_rules import OLDEST_SNAPSHOT
from domain.incidents.folding import Folding
from domain.quality.executions import Executions
from domain.quality.lost_scores import close_unscored
from domain.state.change import Change
from model.alerts import Alert, AlertType, StatusReason
from model.catalog import Entity
from model.events import SchemaBreak
from model.shapes import Finding
from persistence import job_checks, shapes


class Reconciler:
    def __init__(self, change: Change) -> None:
        self._change = change
        self.ledger = Ledger(change)
        self.holds = Holds(change)
        self.heads = Heads(change, self.ledger, self.holds)
        self.anomalies = Anomalies(change, self.ledger, self.holds)
        self.executions = Executions(change, self.ledger, self.holds, self.heads)
        self.folding = Folding(change, self.ledger)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if error is None:
            await self.executions.judge()
            await self.folding.fold()
            await self.ledger.finish()
            self.executions.log()
            self.folding.log()
            await job_checks.hurry(self._change.sql, self.heads.retimed_ids, self._change.now)

    async def report_breaks(
        self, source_id: int, broken: Sequence[tuple[Entity, list[Finding]]]
    ) -> None:
        """A break that is held is logged on its entity, and does not open when the halt ends."""
        change = self._change
        await self.ledger.load(entity.id for entity, _ in broken)
        last_good = await shapes.last_snapshots(change.sql, source_id, [e.id for e, _ in broken])
        oldest = change.now - OLDEST_SNAPSHOT
        environment = change.records.sources[source_id].environment
        for entity, findings in broken:
            is_held = self.holds.is_held(AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA, entity)
            change.log(SchemaBreak(tuple(findings), is_held), entity.id)
            nameable = [each for each in findings if self._may_name(each.entity_id, entity)]
            seen = wording.broken_schema(entity, findings, nameable, change.now, environment)
            seen = replace(seen, bad_since=max(last_good.get(entity.id, oldest), oldest))
            (self.ledger.hold if is_held else self.ledger.observe)(seen)

    def _may_name(self, other_id: int | None, entity: Entity) -> bool:
        """Whether all who can see the entity can see the other too."""
        if other_id is None:
            return True
        mirror = self._change.mirror
        is_unjudged = other_id > mirror.end.last_entity_id
        for namespace_id in restricted_namespaces(mirror.records):
            hidden = hidden_entities(mirror, frozenset({namespace_id})).ids
            if (is_unjudged or other_id in hidden) and entity.id not in hidden:
                return False
        return True

    async def follow_edits(self) -> None:
        """Reconcile the entities that were just deleted or restored, or linked to others."""
        toggled, relinked = set(), set()
        for entity_id, before in self._change.edited.items():
            after = self._change.records.entities[entity_id]
            if before and before.is_deleted != after.is_deleted:
                toggled.add(entity_id)
            elif before and before.dataset_ids != after.dataset_ids:
                relinked.add(entity_id)
        await self.heads.load(relinked)
        for test_id in sorted(relinked):
            self.heads.review(test_id)
        if toggled:
            await self.review(toggled)
            await self._close_on_deleted(toggled)
        await close_unscored(self._change, self.ledger)

    async def review(self, entity_ids: Collection[int]) -> None:
        """Bring what fails on these entities, their tests included, in line with halts."""
        change = self._change
        wanted = set(entity_ids)
        relations, suites = Relations(change.mirror), change.mirror.index.suites
        its_suites = change.records.entities.each(each for each in wanted if each in suites)
        reporters = wanted.union(
            (test.id for suite in its_suites for test in relations.members_of(suite)),
            change.mirror.index.tests_by_dataset.having(wanted),
            (e.id for e in change.records.entities.drafted if not wanted.isdisjoint(e.dataset_ids)),
        )
        await self.review_reporters(reporters)

    async def review_reporters(self, reporter_ids: Collection[int]) -> None:
        await self.heads.load(reporter_ids)
        for reporter_id in sorted(reporter_ids):
            self.heads.review(reporter_id)
        await self.anomalies.release(reporter_ids)

    async def _close_on_deleted(self, entity_ids: Collection[int]) -> None:
        deleted = [
            each for each in self._change.records.entities.each(entity_ids) if each.is_deleted
        ]
        faults = (
            fault for entity in deleted for fault in self.ledger.tracking.faults.on(entity.id)
        )
        await self.ledger.load_anomalies((f.entity_id, f.subject) for f in faults if f.is_open)
        left = [alert for entity in deleted for alert in self.ledger.open_alerts(entity.id)]
        await self._load_anomalies_of(left)
        for alert in left:
            self.ledger.set_status(alert, StatusReason.ENTITY_DELETED)
            self.anomalies.set_held(alert, True)
        for held in (each for entity in deleted for each in self.ledger.tracking.held(entity.id)):
            self.ledger.tracking.end(held.id)

    async def resolve_by_hand(self, alerts: Sequence[Alert], note: str | None) -> list[Alert]:
        await self.heads.load(alert.test_id or alert.entity_id for alert in alerts)
        await self._load_anomalies_of(alerts)
        resolved = [
            self.ledger.set_status(alert, StatusReason.RESOLVED_BY_HAND, note) for alert in alerts
        ]
        self.heads.dismiss(alerts)
        for alert in alerts:
            self.anomalies.set_held(alert, False)
        return resolved

    async def _load_anomalies_of(self, alerts: Sequence[Alert]) -> None:
        anomalous = [alert for alert in alerts if alert.type is AlertType.DISTRIBUTION_ANOMALY]
        await self.anomalies.load([(alert.entity_id, alert.subject) for alert in anomalous])
