from types import SimpleNamespace

from msgspec.structs import asdict

from domain.polling import editing
from model.airflow import PollEdit
from model.catalog import DataSource
from model.ids import parse_id
from resolvers.context import Context


async def of_source(context: Context, source: DataSource) -> SimpleNamespace | None:
    poll = context.records.live_poll(source.id)
    if poll is None or not context.viewer.is_admin:
        return None
    progress = await context.load(editing.progress_of, source.id)
    return SimpleNamespace(**asdict(poll), **asdict(progress))


async def set_poll(context: Context, edit: PollEdit) -> DataSource:
    return await editing.set_poll(context.session, context.service.post, edit)


async def poll_now(context: Context, source_id: str) -> DataSource:
    poller = context.service.poller
    return await editing.poll_now(context.session, poller, parse_id(DataSource, source_id))


async def remove(context: Context, source_id: str) -> DataSource:
    return await editing.remove_poll(context.session, parse_id(DataSource, source_id))
