from domain.environments import known_environments, set_paused
from model.alerts import Alert
from model.catalog import DataSource, Entity
from model.environments import PRODUCTION, Environment
from resolvers.context import Context


def name_of(context: Context, holder: Alert | DataSource) -> str:
    return holder.environment or PRODUCTION


def of_entity(context: Context, entity: Entity) -> str:
    return context.records.environment_of(entity) or PRODUCTION


def known(context: Context, _: None) -> list[Environment]:
    return known_environments(context.sight)


async def pause(context: Context, name: str, is_paused: bool) -> Environment:
    return await set_paused(context.session, name, is_paused)
