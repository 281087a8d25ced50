"""A restored Tocsin holds its messages: it may be a copy, or repeat what was sent since its backup.

It still routes, so that an alert which opens meanwhile is told once an admin resumes sending.
"""

import logging
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from domain.access.session import Session
from domain.notifications.post import Post
from domain.notifications.router import Router
from domain.state.store import Store
from model.errors import Invalid
from persistence import restoring

logger = logging.getLogger("tocsin.restoration")


class Restoration(NamedTuple):
    restored_at: datetime


def restoration_of(store: Store) -> Restoration | None:
    restored_at = store.mirror.records.preferences.restored_at
    return Restoration(restored_at) if restored_at else None


async def count_waiting(store: Store) -> int:
    return await restoring.count_waiting(store.database.readers, store.clock())


async def warn_while_held(store: Store, post: Post) -> None:
    if restoration_of(store):
        logger.warning("%s Messages waiting: %s.", post.why_silent, await count_waiting(store))


async def resume(session: Session, router: Router, is_discarding: bool) -> int:
    """Returns how many deliveries were discarded."""
    session.viewer().require_admin("resume sending")
    # What is not routed yet would escape the discarding.
    await router.run_once()
    async with session.change() as (change, viewer):
        viewer.require_admin("resume sending")
        preferences = change.records.preferences
        if preferences.restored_at is None:
            raise Invalid("This Tocsin is not holding its messages after a restore.")
        change.save(replace(preferences, restored_at=None))
        discarded = await restoring.discard_waiting(change.sql, change.now) if is_discarding else 0
    logger.info("user_%s resumed sending, and discarded %s deliveries", viewer.user.id, discarded)
    return discarded
