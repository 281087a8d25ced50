"""Makes two entities one. Alerts, runs, lineage, recipients and halts follow."""

from itertools import chain

from msgspec.structs import replace

from domain.access.visibility import restricting
from domain.alerts.reconciler import Reconciler
from domain.notifications.recipient_rules import target_of
from domain.state.change import Change
from model.catalog import Declaration, Direction, Entity
from model.errors import Invalid
from model.halts import HaltConfig
from model.recipients import RecipientConfig
from model.suites import SuitePolicy
from model.values import Ids
from model.watches import JobWatch
from persistence import column_lineage, merging

_LINKS = ("input_ids", "output_ids", "dataset_ids", "member_ids", "group_ids")


def _joined(*groups: Ids) -> Ids:
    return tuple(dict.fromkeys(chain(*groups)))


def stricter_namespace_id(change: Change, *entities: Entity) -> int | None:
    """The restricted namespace that lets in nobody whom any of the entities is hidden from."""
    ids = {each for entity in entities for each in restricting(change.mirror, entity.id)}
    found = change.records.namespaces.each(sorted(ids))
    for namespace in found:
        if all(set(namespace.owner_ids) <= set(other.owner_ids) for other in found):
            return namespace.id
    if found:
        names = " and ".join(each.name for each in found)
        raise Invalid(f"Neither of the namespaces {names} is the stricter. Move one entity first.")
    return None


class _Merge:
    def __init__(self, change: Change, survivor: Entity, absorbed: Entity) -> None:
        self._change, self._survivor, self._absorbed = change, survivor, absorbed

    def _id(self, entity_id: int) -> int:
        return self._survivor.id if entity_id == self._absorbed.id else entity_id

    def _relinked(self, entity_id: int, declaration: Declaration) -> Declaration:
        links = {
            name: tuple(it for it in _joined(tuple(map(self._id, ids))) if it != entity_id)
            for name in _LINKS
            if (ids := getattr(declaration, name))
        }
        return replace(declaration, **links)

    def entities(self) -> None:
        change, ours, theirs = self._change, self._survivor, self._absorbed
        namespace_id = stricter_namespace_id(change, ours, theirs)
        index, lineage = change.mirror.index, change.mirror.lineage
        groupings = (index.tests_by_dataset, index.groups_by_member, index.members_by_group)
        near = chain(
            *(lineage.neighbours(theirs.id, way) for way in Direction),
            *(grouping.of(theirs.id) for grouping in groupings),
        )
        for other in change.records.entities.each(sorted(set(near) - {ours.id, theirs.id})):
            relinked = (self._relinked(other.id, each) for each in other.declarations)
            change.edit(other, declarations=tuple(relinked))
        for earlier in change.records.entities.each(index.by_survivor.of(theirs.id)):
            change.edit(earlier, merged_into_id=ours.id)

        new = (each for each in theirs.declarations if not ours.declaration_by(each.source_id))
        home_id = ours.home_id or theirs.home_id
        merged = replace(
            ours,
            aliases=(*ours.aliases, *theirs.names),
            declarations=tuple(self._relinked(ours.id, d) for d in (*ours.declarations, *new)),
            home_id=home_id,
            referrer_ids=() if home_id else _joined(ours.referrer_ids, theirs.referrer_ids),
            assigned_namespace_id=ours.assigned_namespace_id or theirs.assigned_namespace_id,
            assigned_owner_ids=_joined(ours.assigned_owner_ids, theirs.assigned_owner_ids),
            assigned_tag_ids=_joined(ours.assigned_tag_ids, theirs.assigned_tag_ids),
            deleted_at=theirs.deleted_at and ours.deleted_at,
            runbook_url=ours.runbook_url or theirs.runbook_url,
            severity=ours.severity or theirs.severity,
        )
        now_in = change.records.namespace_of(merged)
        if namespace_id and not (now_in and now_in.id == namespace_id):
            merged = replace(merged, assigned_namespace_id=namespace_id)
        change.edit(Entity(theirs.id, theirs.oddrn, deleted_at=change.now, merged_into_id=ours.id))
        change.edit(merged)

    def settings(self) -> None:
        """Before the entities are merged, while each still has its own."""
        change, records, ours = self._change, self._change.records, self._survivor.id
        theirs = self._absorbed.id
        kept, given = records.recipient_config(ours), records.recipient_config(theirs)
        if given.recipients:
            rows = {target_of(row): row for row in kept.recipients}
            for row in given.recipients:
                same = rows.setdefault(target_of(row), row)
                scopes = tuple(dict.fromkeys((*same.scopes, *row.scopes)))
                rows[target_of(row)] = replace(same, scopes=scopes)
            change.save(RecipientConfig(ours, kept.version + 1, tuple(rows.values())))
            change.save(RecipientConfig(theirs, given.version + 1))
        if halts := records.halt_config(theirs).in_force(change.now):
            config = records.halt_config(ours)
            by_end = sorted((*config.halts, *halts), key=lambda halt: halt.ends_at)
            latest = {halt.type: replace(halt, entity_id=ours) for halt in by_end}
            change.save(HaltConfig(ours, config.version + 1, tuple(latest.values())))
            change.save(HaltConfig(theirs, records.halt_config(theirs).version + 1))
        for window in [each for each in records.windows if each.target.root_id == theirs]:
            change.save(replace(window, target=replace(window.target, root_id=ours)))
        for registry in (records.of(JobWatch), records.of(SuitePolicy)):
            if (setting := registry.get(theirs)) and not registry.get(ours):
                change.save(replace(setting, id=ours))

    async def column_reads(self) -> None:
        """A job's reading is stated on what it writes, two hops down."""
        lineage, way = self._change.mirror.lineage, Direction.DOWNSTREAM
        readers = lineage.neighbours(self._absorbed.id, way)
        near = {*readers, *(each for reader in readers for each in lineage.neighbours(reader, way))}
        stated = await column_lineage.of_entities(self._change.sql, near)
        renamed = [
            replace(each, reads=tuple((self._id(read[0]), *read[1:]) for read in each.reads))
            for each in stated
        ]
        await column_lineage.replace(self._change.sql, renamed)


async def merge(change: Change, survivor: Entity, absorbed: Entity) -> Entity:
    """It must be all that the change does, since it goes by the mirror's indexes."""
    merger, tests_of = _Merge(change, survivor, absorbed), change.mirror.index.tests_by_dataset
    reporter_ids = {survivor.id, *tests_of.having([survivor.id, absorbed.id])} - {absorbed.id}
    merger.settings()
    merger.entities()
    await merger.column_reads()
    async with Reconciler(change) as reconciler:
        alerts = await merging.alerts_of(change.sql, absorbed.id)
        await merging.move(
            change.sql, absorbed.id, survivor.id, reporter_ids, [each.id for each in alerts]
        )
        await reconciler.heads.load({*reporter_ids, absorbed.id})
        await reconciler.ledger.move(alerts, absorbed.id, survivor.id)
        reconciler.heads.follow_merge(survivor.id)
        await reconciler.follow_edits()
        await reconciler.review([survivor.id])
    return change.records.entities[survivor.id]
