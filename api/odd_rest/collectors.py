"""What a collector asks for: its token, and the members of a group."""

from datetime import datetime

from msgspec import Struct

from api.odd_rest.alert_shapes import Ref
from domain.access import tokens
from domain.access.session import Session
from domain.catalog import editing, memberships
from model import odd
from model.catalog import Namespace
from model.text import MAX_NAME, typed_text


class CollectorForm(Struct):
    name: str
    namespace_name: str | None = None


class CollectorToken(Struct):
    id: int
    value: str
    created_by: str
    created_at: datetime


class Collector(Struct):
    id: int
    name: str
    namespace: Ref | None
    token: CollectorToken


class GroupQuery(Struct):
    oddrn: str


class CompactDataEntity(Struct):
    oddrn: str
    type: str


class CompactDataEntityList(Struct):
    items: list[CompactDataEntity]


async def _namespace(session: Session, name: str | None) -> Namespace | None:
    if not name or name.isspace():
        return None
    known = session.store.mirror.records.namespaces.find(name.strip())
    return known or await editing.create_namespace(session, name)


async def create_collector(session: Session, body: CollectorForm) -> Collector:
    """Makes an ingestion token, and its namespace if that is new. Needs an admin."""
    viewer = session.viewer()
    # Both come first, so that a refusal neither makes a namespace nor tells of one.
    viewer.require_admin("create ingestion tokens")
    name = typed_text(body.name, MAX_NAME, "name")
    namespace = await _namespace(session, body.namespace_name)
    namespace_id = namespace.id if namespace else None
    issued = await tokens.create_ingestion_token(session, name, None, namespace_id, None)
    token = issued.token
    return Collector(
        token.id,
        token.name,
        Ref(namespace.id, namespace.name) if namespace else None,
        CollectorToken(token.id, issued.secret, viewer.user.name, token.created_at),
    )


async def list_group_children(session: Session, query: GroupQuery) -> CompactDataEntityList:
    """The declared members of a group. An unknown group has none."""
    members = memberships.declared_members(session.store, session.token(), query.oddrn)
    return CompactDataEntityList(
        [CompactDataEntity(each.oddrn, odd.type_name(each.kind)) for each in members]
    )
