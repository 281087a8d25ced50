"""Loads what the rerun rules need, for any number of questions in a fixed number of statements."""

import asyncio
from collections.abc import Collection, Container, Mapping, Sequence

from pyroaring import AbstractBitMap, BitMap

from domain.alerts.heads import target_ids
from domain.impact.budget import Budget
from domain.impact.columns import narrowed
from domain.impact.ordering import in_dependency_order
from domain.impact.rerun_rules import Spread, in_steps
from domain.impact.spell_rules import DATA_TYPES, TEST_TYPES, Histories, bad_since, spell_of
from domain.state.mirror import Mirror
from domain.state.store import Store
from model.alerts import AlertType
from model.catalog import Direction, EntityKind
from model.entity_sets import NO_ENTITIES
from model.impact import Rerun, instant_of
from model.incidents import Fault
from persistence import impact as stored

# How many runs one request may load, and the fewest and most of one job.
_RUNS_LOADED, _FEWEST_RUNS, _MOST_RUNS = 400_000, 10, 2_000
# Following runs through an entity costs about this many times as much as walking past it.
_EFFORT = 4


def _still_applies(mirror: Mirror, fault: Fault) -> bool:
    entities = mirror.records.entities
    if fault.type not in DATA_TYPES or any(e.is_deleted for e in entities.each(fault.entity_ids)):
        return False
    is_of_test = fault.type in TEST_TYPES
    return not is_of_test or fault.entity_id in target_ids(entities[fault.reporter_id], fault.type)


class _Question:
    """Some faults, and a copy of the lineage beneath them, so that a thread can answer it."""

    def __init__(
        self, mirror: Mirror, faults: Sequence[Fault], within: AbstractBitMap | None
    ) -> None:
        lineage, up, down = mirror.lineage, Direction.UPSTREAM, Direction.DOWNSTREAM
        self.faults = [fault for fault in faults if _still_applies(mirror, fault)]
        deleted = mirror.index.deleted
        self._writer_ids = {
            f.entity_id: (f.entity_id, *BitMap(lineage.neighbours(f.entity_id, up)) - deleted)
            for f in self.faults
            if f.type in TEST_TYPES
        }
        writers = BitMap(each for ids in self._writer_ids.values() for each in ids)
        self.involved = writers | BitMap(fault.reporter_id for fault in self.faults)
        outside = None
        if within is not None:
            outside = BitMap(range(mirror.end.last_entity_id + 1)) - within
            writers &= within
        if elsewhere := mirror.index.of_other_environments({f.environment for f in faults}):
            outside, writers = elsewhere | (outside or BitMap()), writers - elsewhere
        layers = lineage.walk(down, (fault.entity_id for fault in self.faults), outside)
        self.region = BitMap.union(writers, *layers, BitMap())
        self._inputs, self._readers = (lineage.copy_of(self.region, way) for way in (up, down))

    def answer(
        self,
        histories: Histories,
        view_ids: Container[int],
        overdue_ids: Collection[int],
        reaches: Mapping[int, BitMap],
        hidden: AbstractBitMap,
    ) -> list[Rerun]:
        spells = {
            f.id: spell
            for f in self.faults
            if (spell := spell_of(f, histories, self._writer_ids.get(f.entity_id, ()), overdue_ids))
        }
        # A view shows its inputs as they are now, whenever it was last defined.
        runs = {
            each: found
            for each in self.region
            if (found := histories.get((each, AlertType.FAILED_JOB))) and each not in view_ids
        }
        # What neither runs nor is read, such as a dashboard, has no bearing on the plan.
        fixer_ids = {spell.fixer_id for spell in spells.values()}
        inputs = {
            each: its_inputs
            for each, its_inputs in self._inputs.items()
            if self._readers[each] or each in runs or each in fixer_ids
        }
        earliest = sorted(spells.values(), key=lambda spell: (spell.since, spell.entity_id))
        entries = (spell.fixer_id or spell.entity_id for spell in earliest)
        order = list(in_dependency_order(inputs, self._readers, entries))
        whole = (spell for fault_id, spell in spells.items() if fault_id not in reaches)
        waiting = Spread(inputs, runs, whole).waiting(order)
        for fault_id in sorted(spells.keys() & reaches.keys()):
            reach = reaches[fault_id] | BitMap([spells[fault_id].entity_id])
            part = ([each for each in group if each in reach] for group in order)
            for job_id, rerun in Spread(inputs, runs, [spells[fault_id]]).waiting(part).items():
                if job_id not in waiting or not rerun.is_ready:
                    waiting[job_id] = rerun
        return in_steps(waiting, order, inputs, hidden)


async def reruns_after(
    store: Store,
    groups: Sequence[Sequence[Fault]],
    budget: Budget,
    hidden: AbstractBitMap = NO_ENTITIES.ids,
    within: AbstractBitMap | None = None,
) -> list[list[Rerun]]:
    """For each group of faults, the jobs that wait for a rerun because of them."""
    sql, mirror, questions = store.database.readers, store.mirror, []
    for group in groups:
        questions.append(_Question(mirror, group, within))
        budget.spend(_EFFORT * len(questions[-1].region))
        await asyncio.sleep(0)
    faults = [fault for each in questions for fault in each.faults]
    if not faults:
        return [[] for _ in groups]

    involved = BitMap.union(BitMap(), *(each.involved for each in questions))
    rest = BitMap.union(BitMap(), *(each.region for each in questions)) - involved
    limit = min(max(_RUNS_LOADED // (len(rest) + len(involved)), _FEWEST_RUNS), _MOST_RUNS)
    since = instant_of(min(map(bad_since, faults)))
    loaded = await stored.run_times(sql, rest, involved, since, limit)
    histories = {(each.job_id, each.type): each for each in loaded}
    ran = filter(None, (mirror.records.entities.get(each.job_id) for each in loaded))
    view_ids = {each.id for each in ran if each.kind is EntityKind.VIEW}
    late = [fault for fault in faults if fault.type is AlertType.OVERDUE]
    late_ids, open_ids = {f.entity_id for f in late}, {f.entity_id for f in late if f.is_open}
    overdue_ids = set(await stored.overdue_ids(sql, late_ids, open_ids))
    reaches = await narrowed(store, faults, budget)
    return await asyncio.to_thread(
        lambda: [q.answer(histories, view_ids, overdue_ids, reaches, hidden) for q in questions]
    )
