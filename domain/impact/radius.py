"""Everything downstream of an entity, an alert or an incident, as far as a viewer may see."""

import asyncio
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import nsmallest
from itertools import chain, islice

from pyroaring import BitMap

from domain.access.visibility import Sight
from domain.impact.budget import Budget
from domain.impact.columns import below, narrowed
from domain.impact.members import faults_of_incidents
from domain.incidents.explanations import visible_faults
from model.alerts import Alert
from model.catalog import DataSource, Direction, EntityKind, Owner
from model.impact import Affected
from model.incidents import Fault, Incident
from model.paging import Page, PageRequest, page_by_name

# Whether it is no dashboard, its distance, its name and its id.
_Place = tuple[bool, int, str, int]


def _place(affected: Affected) -> _Place:
    entity = affected.entity
    is_other = entity.kind is not EntityKind.DASHBOARD
    return is_other, affected.distance, entity.name.casefold(), entity.id


class BlastRadius:
    def __init__(
        self, sight: Sight, origins: BitMap, layers: Sequence[BitMap], is_narrowed: bool = False
    ) -> None:
        self._sight, self._records = sight, sight.store.mirror.records
        self._origins, self._layers = origins, layers
        self._ids = BitMap.union(BitMap(), *layers)
        self.total_count = len(self._ids)
        self.is_narrowed = is_narrowed

    @cached_property
    def _dashboards(self) -> BitMap:
        entities = self._records.entities.each(self._ids)
        return BitMap([each.id for each in entities if each.kind is EntityKind.DASHBOARD])

    @property
    def dashboard_count(self) -> int:
        return len(self._dashboards)

    @cached_property
    def unhealthy_sources(self) -> list[DataSource]:
        return self._sight.unhealthy_sources_of(self._origins | self._ids)

    @cached_property
    def _owners(self) -> list[Owner]:
        entities = self._records.entities.each(self._ids)
        return self._records.owners.each({owner for each in entities for owner in each.owner_ids})

    def owners(self, request: PageRequest) -> Page[Owner]:
        return page_by_name(self._owners, request, lambda it: (it.name.casefold(), it.id))

    def _after(self, start: _Place | None, limit: int) -> Iterator[Affected]:
        """Only the layers that the page touches are sorted."""
        for is_other in (False, True):
            for distance, layer in enumerate(self._layers, 1):
                if start is None or (is_other, distance) >= start[:2]:
                    ids = layer - self._dashboards if is_other else layer & self._dashboards
                    found = (Affected(each, distance) for each in self._records.entities.each(ids))
                    later = (each for each in found if start is None or _place(each) > start)
                    yield from nsmallest(limit, later, key=_place)

    def entities(self, request: PageRequest) -> Page[Affected]:
        rows = islice(self._after(request.start(_Place), request.limit), request.limit)
        return Page(request, list(rows), _place)


def _layers(
    sight: Sight, origins: BitMap, within: BitMap | None, environments: Container[str | None]
) -> list[BitMap]:
    """Nearest first. A hidden entity is passed through, and adds nothing to the distance."""
    mirror, hidden = sight.store.mirror, sight.hidden.ids
    foreign = mirror.index.of_other_environments(environments)
    seen, layers = origins | mirror.index.deleted | foreign, []

    def step(ids: BitMap) -> BitMap:
        near = (mirror.lineage.neighbours(each, Direction.DOWNSTREAM) for each in ids)
        fresh = BitMap(list(chain.from_iterable(near))) - seen
        fresh = fresh if within is None else fresh & within
        seen.update(fresh)
        return fresh

    layer = origins - mirror.index.deleted
    while layer := step(layer):
        passed = layer & hidden
        while passed:
            layer |= (beyond := step(passed))
            passed = beyond & hidden
        if layer := layer - hidden:
            layers.append(layer)
    return layers


def of_entity(sight: Sight, entity_id: int, budget: Budget) -> BlastRadius:
    records = sight.store.mirror.records
    entity = records.entities.get(entity_id)
    return _whole(sight, entity_id, {records.environment_of(entity) if entity else None}, budget)


def _whole(
    sight: Sight, entity_id: int, environments: Container[str | None], budget: Budget
) -> BlastRadius:
    origins = BitMap([entity_id])
    radius = BlastRadius(sight, origins, _layers(sight, origins, None, environments))
    budget.spend(radius.total_count)
    return radius


def _of_faults(
    sight: Sight, faults: Sequence[Fault], reaches: Mapping[int, BitMap], budget: Budget
) -> BlastRadius:
    """Distances count from the first fault, and from any other that lies beneath none."""
    mirror, faulted = sight.store.mirror, BitMap(fault.entity_id for fault in faults)
    environments = {fault.environment for fault in faults}
    if len(faulted) == 1 and any(fault.id not in reaches for fault in faults):
        return _whole(sight, faults[0].entity_id, environments, budget)
    everything = affected = below(mirror, faulted)
    budget.spend(len(everything))
    if narrow := [reaches[fault.id] for fault in faults if fault.id in reaches]:
        affected = below(mirror, (f.entity_id for f in faults if f.id not in reaches))
        affected = affected.union(*narrow)
    origins = (faulted - affected) | BitMap(fault.entity_id for fault in faults[:1])
    layers = _layers(sight, origins, affected, environments)
    # Faults on a cycle lie beneath one another.
    if unreached := faulted.difference(origins, mirror.index.deleted, *layers):
        origins |= unreached
        layers = _layers(sight, origins, affected, environments)
    is_narrowed = bool(everything.difference(affected, origins) - sight.hidden.ids)
    return BlastRadius(sight, origins, layers, is_narrowed)


async def _of_each(
    sight: Sight, groups: Sequence[Sequence[Fault]], budget: Budget
) -> list[BlastRadius]:
    reaches, found = await narrowed(sight.store, chain.from_iterable(groups), budget), []
    for faults in groups:
        found.append(_of_faults(sight, faults, reaches, budget))
        await asyncio.sleep(0)
    return found


async def of_alerts(sight: Sight, alerts: Sequence[Alert], budget: Budget) -> list[BlastRadius]:
    faults = await visible_faults(sight, [alert.id for alert in alerts])
    groups = [[fault or Fault.of_history(a)] for a, fault in zip(alerts, faults, strict=True)]
    return await _of_each(sight, groups, budget)


async def of_incidents(
    sight: Sight, incidents: Sequence[Incident], budget: Budget
) -> list[BlastRadius]:
    groups = await faults_of_incidents(sight.store, incidents)
    visible = [[f for f in faults if sight.sees_all(f.entity_ids)] for faults in groups]
    return await _of_each(sight, visible, budget)
