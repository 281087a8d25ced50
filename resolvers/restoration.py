from domain.operations import restoration
from domain.operations.restoration import Restoration
from resolvers.context import Context


def current(context: Context, _: object) -> Restoration | None:
    return restoration.restoration_of(context.viewer.store)


async def waiting_count(context: Context, _: Restoration) -> int | None:
    viewer = context.viewer
    return await restoration.count_waiting(viewer.store) if viewer.is_admin else None


async def resume(context: Context, is_discarding: bool) -> int:
    return await restoration.resume(context.session, context.service.router, is_discarding)
