"""Who may say that two names are one entity: an admin, a prefix mapping, or a symlink."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from domain.access.session import Session, producer_token
from domain.catalog.handmade import is_handmade
from domain.catalog.homes import add_names
from domain.catalog.merging import merge
from domain.catalog.names import aliases_left_to, meant_by
from domain.catalog.sources import is_anothers, may_describe
from domain.state.records import Records
from model.access import Preferences, Token
from model.catalog import Entity, PrefixMapping
from model.environments import environment_of
from model.errors import Invalid
from model.shapes import Patch
from model.table_names import lacks_host
from model.text import checked_oddrn

MAX_PREFIX_MAPPINGS = 200


def _refusal(records: Records, survivor: Entity, absorbed: Entity) -> str | None:
    pair = (survivor, absorbed)
    if survivor.id == absorbed.id:
        return "These are one entity already."
    if any(is_handmade(records, each) or records.sources.find(each.oddrn) for each in pair):
        return "An entity that was made by hand, or that stands for a data source, is not merged."
    if len({None if lacks_host(each.oddrn) else environment_of(each.oddrn) for each in pair}) > 1:
        return "These are of different environments."
    return None


async def merge_entities(session: Session, survivor_id: int, absorbed_id: int) -> Entity:
    async with session.change() as (change, viewer):
        viewer.require_admin("merge entities")
        survivor = viewer.find(Entity, survivor_id, "intoId")
        absorbed = viewer.find(Entity, absorbed_id, "id")
        if refusal := _refusal(change.records, survivor, absorbed):
            raise Invalid(refusal, "id")
        return await merge(change, survivor, absorbed)


async def map_prefix(session: Session, prefix: str, replacement: str | None) -> Preferences:
    """None removes the mapping, and leaves the aliases that it gave.

    Each pair is merged in a commit of its own, so that reports do not wait. If that breaks off,
    the same mapping again does the rest.
    """
    prefix, pairs = checked_oddrn(prefix, "prefix"), []
    async with session.change() as (change, viewer):
        viewer.require_admin("map prefixes")
        records = change.records
        mappings = [each for each in records.preferences.prefix_mappings if each.prefix != prefix]
        if replacement is not None:
            if checked_oddrn(replacement, "replacement").startswith(prefix):
                raise Invalid("The replacement cannot begin with the prefix.", "replacement")
            mappings.append(PrefixMapping(prefix, replacement))
        if len(mappings) > MAX_PREFIX_MAPPINGS:
            raise Invalid(f"There can be at most {MAX_PREFIX_MAPPINGS} mappings.", "prefix")
        saved = change.save(replace(records.preferences, prefix_mappings=tuple(mappings)))
        for entity in list(records.entities) if replacement else ():
            name = next((each for each in entity.names if each.startswith(prefix)), None)
            if name is None or entity.merged_into_id:
                continue
            if other := meant_by(records, name, records.environment_of(entity), besides=entity.id):
                pairs.append((other.id, entity.id))
            else:
                add_names(change, entity, [name])
    for pair in pairs:
        async with session.change() as (change, viewer):
            survivor, absorbed = (viewer.find(Entity, each) for each in pair)
            if not _refusal(change.records, survivor, absorbed):
                await merge(change, survivor, absorbed)
    return saved


def _named_together(
    records: Records, token: Token, patch: Patch, environment: str | None
) -> tuple[Entity, Entity] | None:
    """The survivor, and one to be merged into it. A token gives up only entities of its own."""
    names = (patch.shape.oddrn, *aliases_left_to(records, patch, environment))
    found = (meant_by(records, name, environment) for name in names)
    entities = {each.id: each for each in found if each}.values()
    if len(entities) < 2 or not all(may_describe(records, token, e.oddrn) for e in entities):
        return None
    survivor, *rest = sorted(
        entities, key=lambda e: (not is_anothers(records, token, e.oddrn), e.id)
    )
    for absorbed in rest:
        is_its_own = records.environment_of(absorbed) == environment and not is_anothers(
            records, token, absorbed.oddrn
        )
        if is_its_own and not _refusal(records, survivor, absorbed):
            return survivor, absorbed
    return None


async def merge_named_together(
    session: Session, patches: Iterable[Patch], environment: str | None
) -> None:
    """Before the patches are stored. Two that no namespace could hold together stay apart."""
    store = session.store
    for patch in (each for each in patches if each.aliases):
        with suppress(Invalid):
            while _named_together(store.mirror.records, session.token(), patch, environment):
                async with store.change() as change:
                    token = producer_token(change.records, session.secret_hash, change.now)
                    change.actor_id = token.user_id or token.id
                    if pair := _named_together(change.records, token, patch, environment):
                        await merge(change, *pair)
