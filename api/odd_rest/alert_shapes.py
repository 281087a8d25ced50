"""An alert as ODD writes it."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Annotated, Literal

from msgspec import Meta, Struct

from domain.access.occurrences import description_seen
from domain.access.session import Viewer
from domain.alerts import lists
from model import alerts, odd
from model.alerts import AlertStatus, StatusReason
from model.catalog import HANDMADE_SOURCE_ODDRN, Entity, EntityKind

_BY_HAND = (StatusReason.RESOLVED_BY_HAND, StatusReason.REOPENED_BY_HAND)
_CLASSES = {
    (1, "DATA_SET"): (
        "TABLE FILE FEATURE_GROUP KAFKA_TOPIC VIEW GRAPH_NODE VECTOR_STORE LOOKUP_TABLE"
    ),
    (2, "DATA_TRANSFORMER"): "JOB ML_MODEL_TRAINING ML_MODEL_INSTANCE VIEW MICROSERVICE",
    (4, "DATA_QUALITY_TEST"): "TEST",
    (6, "DATA_CONSUMER"): "DASHBOARD ML_MODEL_ARTIFACT",
    (7, "DATA_INPUT"): "API_CALL",
    (8, "DATA_ENTITY_GROUP"): "ML_EXPERIMENT DAG DATABASE_SERVICE API_SERVICE KAFKA_SERVICE DOMAIN",
    (9, "DATA_RELATIONSHIP"): "ENTITY_RELATIONSHIP GRAPH_RELATIONSHIP",
}


class Ref(Struct):
    id: int
    name: str


class EntityClass(Ref):
    types: list[Ref]


class EntityStatus(Struct):
    status: Literal["UNASSIGNED", "DELETED"]
    status_switch_time: None


class DataEntityRef(Struct):
    id: int
    oddrn: str
    external_name: str | None
    internal_name: None
    entity_classes: list[EntityClass]
    url: None
    has_alerts: bool
    manually_created: bool
    is_stale: bool
    status: EntityStatus


class Identity(Struct):
    username: str


class AssociatedOwner(Struct):
    identity: Identity
    owner: Ref | None


class AlertChunk(Struct):
    created_at: datetime
    description: str


class Alert(Struct):
    id: int
    type: Annotated[str, Meta(extra_json_schema={"enum": list(odd.ALERT_TYPES)})]
    status: AlertStatus
    data_entity: DataEntityRef
    alert_chunk_list: list[AlertChunk]
    last_created_at: datetime
    status_updated_at: datetime
    status_updated_by: AssociatedOwner | None


@cache
def _classes_of(kind: EntityKind) -> list[EntityClass]:
    def types(kinds: str) -> list[Ref]:
        named = (odd.EntityType[odd.type_name(EntityKind[each])] for each in kinds.split())
        return [Ref(each.value, each.name) for each in named]

    return [
        EntityClass(*key, types(kinds)) for key, kinds in _CLASSES.items() if kind in kinds.split()
    ]


def _entity(viewer: Viewer, entity: Entity) -> DataEntityRef:
    home = viewer.store.mirror.records.sources.get(entity.home_id)
    return DataEntityRef(
        id=entity.id,
        oddrn=entity.oddrn,
        external_name=None if entity.is_placeholder else entity.name,
        internal_name=None,
        entity_classes=_classes_of(entity.kind),
        url=None,
        has_alerts=True,
        manually_created=home is not None and home.oddrn == HANDMADE_SOURCE_ODDRN,
        is_stale=False,
        status=EntityStatus("DELETED" if entity.is_deleted else "UNASSIGNED", None),
    )


def _updated_by(viewer: Viewer, alert: alerts.Alert) -> AssociatedOwner | None:
    """ODD links a user to one owner, so this gives their first."""
    records = viewer.store.mirror.records
    user = records.users.get(alert.status_updated_by_id)
    if user is None or alert.status_reason not in _BY_HAND:
        return None
    owners = records.owners.each(user.owner_ids)
    first = next((Ref(each.id, each.name) for each in owners if viewer.sight.sees(each)), None)
    return AssociatedOwner(Identity(user.name), first)


async def in_odd_shape(viewer: Viewer, found: Sequence[alerts.Alert]) -> list[Alert]:
    entities = viewer.store.mirror.records.entities
    return [
        Alert(
            id=alert.id,
            type=alert.type,
            status=alert.status,
            data_entity=_entity(viewer, entities[alert.entity_id]),
            alert_chunk_list=[
                AlertChunk(each.occurred_at, description_seen(viewer.sight, each)) for each in seen
            ],
            last_created_at=alert.last_occurred_at,
            status_updated_at=alert.status_updated_at,
            status_updated_by=_updated_by(viewer, alert),
        )
        for alert, seen in zip(found, await lists.excerpts(viewer.store, found), strict=True)
    ]
