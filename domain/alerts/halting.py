"""Setting and ending halts and maintenance windows, and opening what they held."""

from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace
from pyroaring import FrozenBitMap

from domain.access.session import Session, Standpoint
from domain.access.visibility import Sight
from domain.alerts.reconciler import Reconciler
from domain.state.store import Store
from model.alerts import AlertType
from model.catalog import DataSource, Direction, Entity, Tag
from model.errors import Invalid, StaleVersion
from model.halts import Halt, HaltConfig, HaltEnd, MaintenanceWindow, WindowTarget
from model.text import MAX_NOTE, typed_text
from persistence import runs

_SLICE = 1_000


def _end_of(until: HaltEnd, start: datetime, now: datetime, *field: str) -> datetime:
    try:
        ends_at = start + until if isinstance(until, timedelta) else until
    except OverflowError:
        raise Invalid("This lies too far ahead.", *field) from None
    if ends_at <= max(start, now):
        raise Invalid("The end must lie in the future, and after the start.", *field)
    return ends_at


async def update_halts(
    session: Session,
    entity_id: int,
    expected_version: int | None,
    halts: Sequence[tuple[AlertType, HaltEnd]],
    cleared: Sequence[AlertType],
) -> HaltConfig:
    """Without an expected version, the last writer wins."""
    async with session.change() as (change, viewer):
        entity, now = viewer.entity_to_work(entity_id, "entityId"), change.now
        config = change.records.halt_config(entity.id)
        if expected_version not in (None, config.version):
            raise StaleVersion(
                f"The halts have changed since you read them, and are at version {config.version}.",
                "input",
                "expectedVersion",
            )
        named = [*(alert_type for alert_type, _ in halts), *set(cleared)]
        if len(set(named)) < len(named):
            raise Invalid("Name each alert type once, to halt it or to clear it.", "input", "halts")
        kept = [halt for halt in config.in_force(now) if halt.type not in named]
        for n, (alert_type, until) in enumerate(halts):
            ends_at = _end_of(until, now, now, "input", "halts", str(n), "until")
            kept.append(Halt(entity.id, alert_type, ends_at, now, viewer.user.id))
        if kept == config.in_force(now):
            return config
        config = change.save(HaltConfig(entity.id, config.version + 1, tuple(kept)))
        async with Reconciler(change) as reconciler:
            await reconciler.review([entity.id])
        return config


async def create_window(
    session: Session,
    target: WindowTarget,
    types: Sequence[AlertType] | None,
    starts_at: datetime | None,
    until: HaltEnd,
    reason: str,
) -> MaintenanceWindow:
    async with session.change() as (change, viewer):
        viewer.require_editor("set a maintenance window")
        if target.source_id is not None:
            viewer.find(DataSource, target.source_id, "input", "target", "dataSourceId")
        if target.tag_id is not None:
            viewer.find(Tag, target.tag_id, "input", "target", "tagId")
        if target.root_id is not None:
            viewer.find(Entity, target.root_id, "input", "target", "downstreamOfEntityId")
        if types is not None and not types:
            raise Invalid("Name an alert type, or leave this out for all.", "input", "types")
        starts_at = starts_at or change.now
        return change.save(
            MaintenanceWindow(
                id=change.new_record_id(),
                target=target,
                types=tuple(dict.fromkeys(types or AlertType)),
                starts_at=starts_at,
                ends_at=_end_of(until, starts_at, change.now, "input", "until"),
                reason=typed_text(reason, MAX_NOTE, "input", "reason"),
                set_at=change.now,
                set_by_id=viewer.user.id,
            )
        )


async def end_window(session: Session, window_id: int) -> MaintenanceWindow:
    """End it now, or cancel it if it has not begun."""
    async with session.change() as (change, viewer):
        window = viewer.find(MaintenanceWindow, window_id, "id")
        viewer.require_editor("end a maintenance window")
        ends_at = min(window.ends_at, change.now)
        window = replace(window, starts_at=min(window.starts_at, ends_at), ends_at=ends_at)
        change.save(window)
    await release_held(session.store)
    return window


def halts_in_force(sight: Sight) -> list[Halt | MaintenanceWindow]:
    records, now, hidden = sight.store.mirror.records, sight.store.clock(), sight.hidden.ids
    configs = (config for config in records.halt_configs if config.id not in hidden)
    return [
        *(halt for config in configs for halt in config.in_force(now)),
        *(each for each in windows_to_come(sight) if each.is_in_force(now)),
    ]


def windows_to_come(sight: Sight) -> list[MaintenanceWindow]:
    """Those in force, and those yet to begin."""
    windows, now = sight.store.mirror.records.windows, sight.store.clock()
    return [each for each in windows if now < each.ends_at and sight.sees(each)]


def windows_over(sight: Sight, entity: Entity) -> list[MaintenanceWindow]:
    """Those in force or yet to begin whose target it belongs to now."""
    mirror = sight.store.mirror

    def covers(window: MaintenanceWindow) -> bool:
        target, setter = window.target, mirror.records.users[window.set_by_id]
        if not Standpoint(sight.store, setter).sight.sees(entity):
            return False
        if target.root_id is not None:
            root = FrozenBitMap([target.root_id])
            return entity.id in mirror.lineage.reach(Direction.DOWNSTREAM, root)
        if target.tag_id is not None:
            return target.tag_id in entity.tag_ids
        return target.source_id == entity.home_id

    return list(filter(covers, windows_to_come(sight)))


async def release_held(store: Store) -> None:
    """Open what is still failing and no longer held."""
    # Read under the lock, so that no writer who began before a halt's end has yet to commit.
    async with store.change() as change:
        held_ids = await runs.held_ids(change.sql)
    for start in range(0, len(held_ids), _SLICE):
        async with store.change() as change, Reconciler(change) as reconciler:
            await reconciler.review_reporters(held_ids[start : start + _SLICE])


class HaltWatch:
    """Notices when a halt may have let go of something. It touches the database only then."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._seen: Hashable = None

    async def run_once(self) -> None:
        mirror = self._store.mirror
        in_force = frozenset(halts_in_force(Sight(self._store, frozenset())))
        # A halt can come and go between two looks, and what a window covers moves with the catalog.
        has_window = any(isinstance(each, MaintenanceWindow) for each in in_force)
        state = (in_force, mirror.halts_changed_at, has_window and mirror.version)
        if state != self._seen:
            await release_held(self._store)
            self._seen = state
