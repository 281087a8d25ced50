"""Whether a halt or a maintenance window holds a failure back."""

from pyroaring import BitMap, FrozenBitMap

from domain.access.visibility import barred_for, hidden_entities
from domain.state.change import Change
from model.alerts import AlertType
from model.catalog import Direction, Entity
from model.environments import environment_of
from model.halts import MaintenanceWindow


class Holds:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._windows = [each for each in change.records.windows if each.is_in_force(change.now)]
        self._downstream: dict[tuple[int, str | None], BitMap] = {}

    def forget_lineage(self) -> None:
        self._downstream.clear()

    def is_held(self, alert_type: AlertType, *entities: Entity) -> bool:
        """For a failed test, pass both the dataset and the test: a halt on either holds it.

        So does one on a suite of the test.
        """
        change, ids = self._change, [entity.id for entity in entities]
        if alert_type is AlertType.FAILED_DQ_TEST:
            index, test = change.mirror.index, entities[-1]
            groups = (*test.group_ids, *index.groups_by_member.having([test.id]))
            ids += (each for each in groups if each in index.suites)
        for entity_id in ids:
            config = change.records.halt_configs.get(entity_id)
            if config and any(halt.type is alert_type for halt in config.in_force(change.now)):
                return True
        return bool(self._windows) and any(
            alert_type in window.types
            and any(self._covers(window, entity) for entity in entities)
            and self._was_set_in_sight_of(window, entities)
            for window in self._windows
        )

    def _was_set_in_sight_of(self, window: MaintenanceWindow, entities: tuple[Entity, ...]) -> bool:
        """Nobody can silence what they may not see."""
        records = self._change.records
        barred = barred_for(records, records.users[window.set_by_id])
        hidden = hidden_entities(self._change.mirror, barred).ids
        return not any(entity.id in hidden for entity in entities)

    def _covers(self, window: MaintenanceWindow, entity: Entity) -> bool:
        target = window.target
        if target.root_id is not None:
            return entity.id in self._downstream_of(target.root_id, environment_of(entity.oddrn))
        if target.tag_id is not None:
            return target.tag_id in entity.tag_ids
        return target.source_id == entity.home_id

    def _downstream_of(self, root_id: int, environment: str | None) -> BitMap:
        """The root and all below it, by the stored edges and those that this change adds."""
        if (root_id, environment) not in self._downstream:
            mirror, edited = self._change.mirror, self._change.records.entities.drafted
            lineage, way = mirror.lineage, Direction.DOWNSTREAM
            foreign = mirror.index.of_other_environments({environment}, edited)
            covered = BitMap(lineage.reach(way, FrozenBitMap([root_id])))
            if covered.intersect(foreign):
                covered = BitMap.union(BitMap(), *lineage.walk(way, [root_id], foreign), BitMap())
            drafted = [edge for each in edited for edge in each.edges if edge[1] not in foreign]
            while fresh := BitMap(to for source, to in drafted if source in covered) - covered:
                covered = covered.union(fresh, *lineage.walk(way, fresh, covered | foreign))
            self._downstream[root_id, environment] = covered
        return self._downstream[root_id, environment]
