"""What ODD's webhook body holds beyond a notice. As in ODD, it is read at each attempt."""

from itertools import chain, islice

from domain.access.occurrences import description_seen
from domain.alerts import lists
from domain.notifications.notices import Reader, bare_facts
from model import odd
from model.alerts import Alert
from model.catalog import Direction, Entity
from model.ids import parse_id
from model.messages import Notice, NoticeKind, OddFacts
from persistence import alerts

MAX_DOWNSTREAM = 100


async def _actor(reader: Reader, alert_id: int, notice: Notice) -> str | None:
    """From the history, since the alert may have changed again while this waited."""
    if notice.kind not in (NoticeKind.RESOLVED, NoticeKind.REOPENED) or not reader.shows_owners:
        return None
    store, status = reader.sight.store, notice.alert and notice.alert.status
    history = await alerts.status_changes(store.database.readers, [alert_id])
    until_then = [each for each in history if each.at <= notice.at and each.status is status]
    actor = store.mirror.records.actor(until_then[-1].actor_id) if until_then else None
    return actor.name if actor else None


def _downstream(reader: Reader, entity_id: int) -> list[Entity]:
    mirror = reader.sight.store.mirror
    walk = mirror.lineage.walk(Direction.DOWNSTREAM, [entity_id], reader.sight.hidden.ids)
    ids = chain.from_iterable(islice(walk, 1, reader.downstream_depth + 1))
    found = (mirror.records.entities[each] for each in ids)
    return list(islice((each for each in found if not each.is_placeholder), MAX_DOWNSTREAM))


async def gather(reader: Reader, notice: Notice) -> OddFacts | None:
    """None where the format has no form for the notice."""
    if not (notice.alert and notice.entity and odd.has_form_for(notice)):
        return None
    store, alert_id = reader.sight.store, parse_id(Alert, notice.alert.id)
    stored = await lists.excerpts(store, await alerts.by_id(store.database.readers, [alert_id]))
    chunks = tuple(
        (each.occurred_at, description_seen(reader.sight, each)) for each in chain(*stored)
    )
    updated_by = await _actor(reader, alert_id, notice)
    downstream = _downstream(reader, parse_id(Entity, notice.entity.id))
    return OddFacts(
        alert_id=alert_id,
        alert_type=notice.alert.type,
        # Only a chunk gives the alert's id, and retention may have removed them all.
        chunks=chunks or ((notice.alert.opened_at, notice.alert.summary),),
        entity=notice.entity,
        downstream=tuple(bare_facts(each, reader) for each in downstream),
        updated_by=updated_by,
    )
