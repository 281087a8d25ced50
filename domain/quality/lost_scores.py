"""Closes the QUALITY_DROP alert of what has lost its tests, since no execution ever will."""

from collections.abc import Iterator

from domain.alerts.ledger import Ledger
from domain.catalog.relations import Relations
from domain.quality.scores import measure
from domain.state.change import Change
from model.alerts import AlertType, StatusReason
from model.catalog import EntityKind

_TYPE = AlertType.QUALITY_DROP


def _losing_a_test(change: Change, relations: Relations) -> Iterator[int]:
    for entity_id, before in change.edited.items():
        if before is None:
            continue
        after = change.records.entities[entity_id]
        if after.is_deleted and not before.is_deleted:
            yield from before.dataset_ids
            yield from (rule.id for rule in relations.groups_of(after, EntityKind.BUSINESS_RULE))
        elif after.dataset_ids != before.dataset_ids:
            yield from before.dataset_ids
        elif after.kind is EntityKind.BUSINESS_RULE and after.member_ids != before.member_ids:
            yield entity_id


async def close_unscored(change: Change, ledger: Ledger) -> None:
    """Before the change's edits are logged."""
    relations = Relations(change.mirror, change.records)
    entity_ids = sorted(set(_losing_a_test(change, relations)))
    if not entity_ids:
        return
    await ledger.load(entity_ids)
    alerted = change.records.entities.each(i for i in entity_ids if ledger.open_alerts(i, _TYPE))
    for entity, now in zip(alerted, await measure(change.sql, relations, alerted), strict=True):
        if now.score is None:
            ledger.close_open(entity.id, _TYPE, StatusReason.TURNED_OFF)
