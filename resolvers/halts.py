from collections.abc import Sequence
from datetime import datetime

from domain.alerts import halting
from model.access import User
from model.alerts import AlertType
from model.catalog import DataSource, Entity, Tag
from model.halts import Halt, HaltConfig, HaltEnd, MaintenanceWindow, WindowTarget
from model.ids import parse_id
from model.paging import Page, PageRequest, page_by_name
from resolvers.context import Context
from resolvers.nodes import optional_id


def config_of(context: Context, entity: Entity) -> HaltConfig:
    return context.records.halt_config(entity.id)


def config_id(context: Context, config: HaltConfig) -> str:
    return f"halts_{config.id}"


def halts(context: Context, config: HaltConfig) -> list[Halt]:
    return config.in_force(context.sight.store.clock())


def entity_of_config(context: Context, config: HaltConfig) -> Entity:
    return context.records.entities[config.id]


def entity_of_halt(context: Context, halt: Halt) -> Entity:
    return context.records.entities[halt.entity_id]


def set_by(context: Context, halt: Halt | MaintenanceWindow) -> User:
    return context.records.users[halt.set_by_id]


def window_source(context: Context, window: MaintenanceWindow) -> DataSource | None:
    return context.records.sources.get(window.target.source_id)


def window_tag(context: Context, window: MaintenanceWindow) -> Tag | None:
    return context.records.tags.get(window.target.tag_id)


def window_root(context: Context, window: MaintenanceWindow) -> Entity | None:
    return context.records.entities.get(window.target.root_id)


def is_window_in_force(context: Context, window: MaintenanceWindow) -> bool:
    return window.is_in_force(context.sight.store.clock())


def _by_end(halt: Halt | MaintenanceWindow) -> tuple[str, int]:
    ends_at = halt.ends_at.isoformat(timespec="microseconds")
    if isinstance(halt, Halt):
        return f"{ends_at} {halt.type}", halt.entity_id
    return ends_at, halt.id


def in_force(context: Context, _: None, request: PageRequest) -> Page[Halt | MaintenanceWindow]:
    return page_by_name(halting.halts_in_force(context.sight), request, _by_end)


def windows(context: Context, _: None, request: PageRequest) -> Page[MaintenanceWindow]:
    return page_by_name(halting.windows_to_come(context.sight), request, _by_end)


def windows_over(context: Context, entity: Entity, request: PageRequest) -> Page[MaintenanceWindow]:
    return page_by_name(halting.windows_over(context.sight, entity), request, _by_end)


async def update(
    context: Context,
    entity_id: str,
    expected_version: int,
    new_halts: Sequence[tuple[AlertType, HaltEnd]],
    cleared: Sequence[AlertType],
) -> HaltConfig:
    number = parse_id(Entity, entity_id)
    return await halting.update_halts(context.session, number, expected_version, new_halts, cleared)


def window_target(source_id: str | None, tag_id: str | None, root_id: str | None) -> WindowTarget:
    return WindowTarget(
        optional_id(DataSource, source_id), optional_id(Tag, tag_id), optional_id(Entity, root_id)
    )


async def create_window(
    context: Context,
    target: WindowTarget,
    types: Sequence[AlertType] | None,
    starts_at: datetime | None,
    until: HaltEnd,
    reason: str,
) -> MaintenanceWindow:
    return await halting.create_window(context.session, target, types, starts_at, until, reason)


async def end_window(context: Context, window_id: str) -> MaintenanceWindow:
    return await halting.end_window(context.session, parse_id(MaintenanceWindow, window_id))
