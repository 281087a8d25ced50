"""Reading and setting who follows an entity."""

from collections.abc import Sequence

from domain.access.session import Session, Viewer
from domain.notifications.recipient_draft import RecipientDraft, save_drafts
from domain.notifications.recipient_rules import MAX_RECIPIENTS, WantedRow, live_rows
from domain.state.records import Records
from domain.state.store import Store
from model.access import User
from model.catalog import Entity
from model.errors import Invalid, Refusal, StaleVersion
from model.recipients import Recipient, RecipientConfig
from model.values import Value

_ROWS = ("input", "recipients")


class ListedRecipient(Value, frozen=True):
    """A row, with what a person knows it by."""

    entity: Entity
    row: Recipient
    name: str
    address: str | None


class RowsRefused(Exception):
    def __init__(self, refusals: Sequence[Refusal]) -> None:
        super().__init__()
        self.refusals = refusals


def _listed(records: Records, entity: Entity, row: Recipient) -> ListedRecipient:
    if row.user_id is not None:
        user = records.users[row.user_id]
        return ListedRecipient(entity, row, user.name, user.email)
    if row.channel_id is not None:
        return ListedRecipient(entity, row, records.channels[row.channel_id].name, None)
    return ListedRecipient(entity, row, row.email or "", row.email)


def rows_shown(viewer: Viewer, config: RecipientConfig) -> list[ListedRecipient]:
    """All of them to one who may work the entity, and to anyone else their own."""
    records, sees_all = viewer.store.mirror.records, viewer.may_work(config.id)
    return [
        _listed(records, records.entities[config.id], row)
        for row in live_rows(records, config)
        if sees_all or row.user_id == viewer.user.id
    ]


def _configs_in_sight(viewer: Viewer) -> list[RecipientConfig]:
    hidden = viewer.sight.hidden.ids
    return [each for each in viewer.store.mirror.records.recipient_configs if each.id not in hidden]


def all_rows_shown(viewer: Viewer) -> list[ListedRecipient]:
    return [row for config in _configs_in_sight(viewer) for row in rows_shown(viewer, config)]


def own_rows(viewer: Viewer) -> list[ListedRecipient]:
    records = viewer.store.mirror.records
    return [
        _listed(records, records.entities[config.id], row)
        for config in _configs_in_sight(viewer)
        for row in config.recipients
        if row.user_id == viewer.user.id
    ]


def everyones_rows(viewer: Viewer) -> list[ListedRecipient]:
    viewer.require_admin("list everyone's alerts")
    return all_rows_shown(viewer)


def users_to_add(viewer: Viewer) -> list[User]:
    """A viewer who acts for no owner can work no entity, and so has nobody to add."""
    if not viewer.user.owner_ids:
        viewer.require_editor("search for users")
    return [user for user in viewer.store.mirror.records.users if user.is_active]


async def set_recipients(
    session: Session, entity_id: int, expected_version: int, rows: Sequence[WantedRow]
) -> RecipientConfig:
    async with session.change() as (change, viewer):
        entity = viewer.find(Entity, entity_id, "entityId")
        version = change.records.recipient_config(entity.id).version
        if version != expected_version:
            raise StaleVersion(
                f"The recipients have changed since you read them, and are at version {version}.",
                "input",
                "expectedVersion",
            )
        if len(rows) > MAX_RECIPIENTS:
            raise Invalid(f"Give at most {MAX_RECIPIENTS:,} recipients.", *_ROWS)
        draft, refusals = RecipientDraft(viewer, entity), []
        for n, row in enumerate(rows):
            try:
                draft.put(row)
            except Refusal as refusal:
                refusal.field = (*_ROWS, str(n), *(refusal.field or ()))
                refusals.append(refusal)
        if refusals:
            raise RowsRefused(refusals)
        draft.remove_the_rest()
        draft.check_size(*_ROWS)
        await save_drafts(change, [draft])
        return change.records.recipient_config(entity.id)


async def unsubscribe(store: Store, address: str, entity_id: int | None) -> None:
    """Remove a custom address from one entity or, with None, from all."""
    address = address.lower()
    async with store.change() as change:
        records = change.records
        configs = (
            list(records.recipient_configs)
            if entity_id is None
            else [records.recipient_config(entity_id)]
        )
        for config in configs:
            kept = tuple(row for row in config.recipients if row.email != address)
            if len(kept) < len(config.recipients):
                change.save(RecipientConfig(config.id, config.version + 1, kept))
