"""Whether an entity is safe to read, or a job to run, and if not, why."""

from collections.abc import Collection, Iterator
from datetime import date, datetime, timedelta
from heapq import nsmallest
from typing import NamedTuple

from pyroaring import AbstractBitMap, BitMap

from domain.alerts.heads import target_ids
from domain.alerts.wording import short_name
from domain.catalog.names import meant_by
from domain.catalog.relations import Relations
from domain.impact.askers import sight_of
from domain.impact.budget import Budget
from domain.impact.columns import below
from domain.impact.reruns import reruns_after
from domain.impact.spell_rules import DATA_TYPES, JOB_TYPES, TEST_TYPES
from domain.incidents.explanations import HIDDEN
from domain.incidents.faults import REMEMBERED
from domain.state.store import Store
from model.access import Token
from model.alerts import AlertType
from model.catalog import Direction, Entity, EntityKind
from model.environments import environment_of, in_environment, split_environment, unless_production
from model.impact import Gate, GatePurpose, GateReason, GateReasonKind, RerunReason, instant_of
from model.incidents import Fault
from model.severity import Severity
from persistence import impact as stored
from persistence import runs

MOST_REASONS = 20
# Over a week. After that, a job that never ran again is taken to be retired.
RERUNS_AWAITED = timedelta(days=8)
_CLOCK_SKEW = timedelta(hours=1)
# What its statements cost, however little lies upstream.
_LEAST_EFFORT = 5_000
_ALWAYS = (*JOB_TYPES, *TEST_TYPES)
_RUNNABLE = (EntityKind.JOB, EntityKind.DAG, EntityKind.TEST, EntityKind.ML_MODEL_TRAINING)
_SUMMARIES = {
    GateReasonKind.FAILED_JOB: "The latest run of {entity} failed.",
    GateReasonKind.FAILED_TEST: "The latest result of {test} on {entity} is a failure.",
    GateReasonKind.OVERDUE: "{entity} is overdue.",
    GateReasonKind.OTHER_ALERT: "{entity} has an open problem: {type}.",
    GateReasonKind.AWAITS_RERUN: "{entity} ran on bad or stale input, and waits for a rerun.",
}
_RANKS = {kind: rank for rank, kind in enumerate(GateReasonKind)}


class _Block(NamedTuple):
    kind: GateReasonKind
    entity_id: int
    at: datetime | None = None
    test_id: int | None = None
    type: AlertType | None = None


class _Inspection:
    def __init__(
        self,
        store: Store,
        entity: Entity,
        purpose: GatePurpose,
        requested: Collection[AlertType],
        environment: str | None,
    ) -> None:
        """What fails in production counts everywhere, and the rest in its own environment."""
        self._environments = {None, environment}
        self._store, self._sql, self._requested = store, store.database.readers, requested
        self._mirror = mirror = store.mirror
        self._entities, lineage = mirror.records.entities, mirror.lineage
        members = Relations(mirror).members_of(entity) if entity.kind is EntityKind.DAG else ()
        selves = BitMap([entity.id, *(each.id for each in members)])
        foreign = mirror.index.of_other_environments(self._environments) - selves
        starts = [*selves, *entity.dataset_ids]
        self._layers = list(lineage.walk(Direction.UPSTREAM, starts, foreign))
        self.above = BitMap.union(BitMap(), *self._layers)
        # What the run is meant to put right cannot be what holds it back.
        self._selves = selves if purpose is GatePurpose.RUN else BitMap()
        written = (out for e in self._selves for out in lineage.neighbours(e, Direction.DOWNSTREAM))
        checked = entity.dataset_ids if self._selves else ()
        self._outputs = BitMap([*written, *checked])
        self._judged = self.above - self._selves
        faulted = mirror.faults.entities_since(date.min) & (self._judged | self._sources())
        self._faults = [fault for each in faulted for fault in mirror.faults.on(each)]

    def _sources(self) -> BitMap:
        """A data source's alert is on the entity with its ODDRN."""
        if AlertType.SOURCE_UNHEALTHY not in self._requested:
            return BitMap()
        entities = self._entities.each(self.above)
        ids = {each.source_id for entity in entities for each in entity.declarations}
        ids.update(entity.home_id for entity in entities if entity.home_id)
        found = (self._entities.find(s.oddrn) for s in self._mirror.records.sources.each(ids))
        return BitMap(each.id for each in found if each)

    def _is_its_own(self, entity_id: int, reporter_id: int, alert_type: AlertType) -> bool:
        """Its own failure, a finding on what it writes, or what followed from one round a cycle."""
        if reporter_id in self._selves:
            return True
        if entity_id in self._outputs and alert_type not in JOB_TYPES:
            return True
        faults = self._mirror.faults
        return (
            bool(self._outputs)
            and self._is_on_a_cycle
            and any(
                cause.entity_id in self._selves
                or (cause.test_id and cause.entity_id in self._outputs)
                for fault in faults.on(entity_id)
                if fault.is_open and (fault.reporter_id, fault.type) == (reporter_id, alert_type)
                for cause in faults.above(fault)
            )
        )

    @property
    def _is_on_a_cycle(self) -> bool:
        return self._outputs.intersect(self.above)

    def _counts(self, fault: Fault) -> bool:
        is_grave = fault.type is AlertType.OVERDUE or fault.severity is not Severity.WARN
        is_wanted = is_grave if fault.type in _ALWAYS else fault.type in self._requested
        return (
            is_wanted
            and fault.environment in self._environments
            and not self._is_its_own(fault.entity_id, fault.reporter_id, fault.type)
        )

    async def failures(self) -> list[_Block]:
        """By heads and checks, which neither a halt nor resolving the alert changes."""
        index, found = self._mirror.index, []
        reporters = (self._judged | index.tests_by_dataset.having(self._judged)) - index.deleted
        for head in await stored.failing_heads(self._sql, reporters):
            job, is_job = self._entities[head.job_id], head.type is AlertType.FAILED_JOB
            if environment_of(job.oddrn) not in self._environments:
                continue
            kind = GateReasonKind.FAILED_JOB if is_job else GateReasonKind.FAILED_TEST
            for each in target_ids(job, head.type):
                if each in self._judged and not self._is_its_own(each, job.id, head.type):
                    severity = head.severity or job.severity or self._entities[each].severity
                    if severity is not Severity.WARN:
                        found.append(_Block(kind, each, head.ran_at, None if is_job else job.id))
        still_open = [fault for fault in self._faults if fault.is_open]
        due = {f.entity_id: f.seen_at for f in still_open if f.type is AlertType.OVERDUE}
        for each in await stored.overdue_ids(self._sql, self._judged, due):
            counts = environment_of(self._entities[each].oddrn) in self._environments
            if counts and not self._is_its_own(each, each, AlertType.OVERDUE):
                found.append(_Block(GateReasonKind.OVERDUE, each, due.get(each)))
        others = (f for f in still_open if f.type not in _ALWAYS and self._counts(f))
        kind = GateReasonKind.OTHER_ALERT
        return found + [_Block(kind, f.entity_id, f.seen_at, type=f.type) for f in others]

    async def reruns(self, budget: Budget) -> list[_Block]:
        now, types = self._store.clock(), {*_ALWAYS, *self._requested}.intersection(DATA_TYPES)
        since, until = now - RERUNS_AWAITED, now - REMEMBERED + _CLOCK_SKEW
        older = await stored.ended_faults(self._sql, self._judged, types, since, until)
        faults = {
            fault.id: fault
            for fault in (*older, *self._faults)
            if (fault.ended_at or now) > since and self._counts(fault)
        }
        groups = [list(faults.values())]
        (waiting,) = await reruns_after(self._store, groups, budget, within=self._judged)
        # Jobs on one cycle would wait for one another.
        around = below(self._mirror, self._selves) if self._is_on_a_cycle else BitMap()
        return [
            _Block(GateReasonKind.AWAITS_RERUN, each.job_id, instant_of(each.last_ran_at))
            for each in waiting
            if each.reason in (RerunReason.RAN_ON_BAD_INPUT, RerunReason.FAILED)
            and each.last_ran_at is not None
            and each.job_id not in around
        ]

    def reasons(self, blocks: Collection[_Block]) -> Iterator[GateReason]:
        """By kind, and then the nearest first."""
        ids = BitMap(block.entity_id for block in blocks)
        hops = {each: n for n, layer in enumerate(self._layers) for each in layer & ids}

        def place(block: _Block) -> tuple[int, int, int, int]:
            near = hops.get(block.entity_id, 0)
            return _RANKS[block.kind], near, block.entity_id, block.test_id or 0

        for block in nsmallest(MOST_REASONS, blocks, key=place):
            entity, test = self._entities[block.entity_id], self._entities.get(block.test_id)
            summary = _SUMMARIES[block.kind].format(
                entity=short_name(entity),
                test=test and short_name(test),
                type=block.type and block.type.replace("_", " ").lower(),
            )
            test_oddrn = test.oddrn if test else None
            yield GateReason(block.kind, summary, entity.oddrn, test_oddrn, block.at)


async def _usual_purpose(store: Store, entity: Entity) -> GatePurpose:
    is_runnable = entity.kind in _RUNNABLE or (
        entity.is_placeholder and await runs.heads_of(store.database.readers, [entity.id])
    )
    return GatePurpose.RUN if is_runnable else GatePurpose.READ


def _visible(blocks: Collection[_Block], hidden: AbstractBitMap) -> list[_Block]:
    return [b for b in blocks if b.entity_id not in hidden and (b.test_id or 0) not in hidden]


async def ask(
    store: Store,
    token: Token,
    oddrn: str,
    purpose: GatePurpose | None,
    requested: Collection[AlertType],
    budget: Budget,
) -> Gate | None:
    """None alike for an entity that is unknown, deleted or hidden."""
    records = store.mirror.records
    environment = unless_production(token.environment or environment_of(oddrn))
    entity = meant_by(records, in_environment(oddrn, environment), environment) or meant_by(
        records, split_environment(oddrn)[0], environment
    )
    if entity is None or entity.is_deleted or entity.id in sight_of(store, token)[1]:
        return None
    budget.spend(_LEAST_EFFORT)
    purpose = purpose or await _usual_purpose(store, entity)
    inspection, (sight, hidden) = (
        _Inspection(store, entity, purpose, requested, environment),
        sight_of(store, token),
    )
    budget.spend(len(inspection.above))
    # Reruns are costly to work out, and a failure, which has to be fixed first, settles it.
    blocks = await inspection.failures() or await inspection.reruns(budget)
    shown = _visible(blocks, hidden)
    reasons = list(inspection.reasons(shown))
    if len(shown) < len(blocks):
        # One for all of them: their number and kind would tell of what is hidden.
        reasons.append(GateReason(GateReasonKind.HIDDEN, f"It is held back by {HIDDEN}."))
    unhealthy = sight.unhealthy_sources_of(inspection.above - hidden)
    return Gate(purpose, reasons, len(shown) > MOST_REASONS, [each.oddrn for each in unhealthy])
