"""The environments that have reported, and pausing them."""

from msgspec.structs import replace

from domain.access.session import Session
from domain.access.visibility import Sight
from model.environments import PRODUCTION, Environment, environment_named
from model.errors import Invalid
from persistence.alert_criteria import Criteria


def known_environments(sight: Sight) -> list[Environment]:
    mirror = sight.store.mirror
    records, hidden = mirror.records, sight.hidden
    alerted = (
        name
        for name in mirror.tallies.environments
        if name and mirror.tallies.count(Criteria(environments=(name,), hidden=hidden))
    )
    names = {
        *(each.environment for each in records.sources if sight.sees(each)),
        *alerted,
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
