"""The environments that have reported, and pausing them."""

from msgspec.structs import replace

from domain.access.session import Session
from domain.state.mirror import Mirror
from model.environments import PRODUCTION, Environment, environment_named
from model.errors import Invalid


def known_environments(mirror: Mirror) -> list[Environment]:
    records = mirror.records
    names = {
        *(each.environment for each in records.sources),
        *mirror.tallies.environments,
        *records.preferences.paused_environments,
    }
    others = sorted(filter(None, names))
    return [Environment(name, records.is_paused(name)) for name in (PRODUCTION, *others)]


async def set_paused(session: Session, typed: str, is_paused: bool) -> Environment:
    async with session.change() as (change, viewer):
        viewer.require_admin("pause and resume environments")
        name, preferences = environment_named(typed, "name"), change.records.preferences
        if name == PRODUCTION and is_paused:
            raise Invalid("Production cannot be paused. Use a maintenance window.", "name")
        paused = {*preferences.paused_environments, name} - (set() if is_paused else {name})
        change.save(replace(preferences, paused_environments=tuple(sorted(paused))))
        return Environment(name, is_paused)
