"""Why an alert is in its incident, and what happened there, as far as a viewer may see."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from domain.access.visibility import Sight
from domain.alerts.wording import short_name
from domain.incidents.search import Search
from model.alerts import Alert
from model.catalog import Entity
from model.incidents import Fault, FoldReason, TimelineEntry, TimelineKind
from model.paging import BigInteger, Instant, Page, PageRequest
from model.values import END_OF_TIME, Value
from persistence import faults as stored
from persistence import incidents

HIDDEN = "something upstream"
_OTHER_CAUSES = 3
_LINKS_LOOKED_AT, _ENTITIES_VISITED = 200, 20_000
_REASONS = {
    FoldReason.UPSTREAM: "{cause} went bad upstream {when}, and this has not run well since.",
    FoldReason.SAME_ENTITY: "{cause} went wrong first, {when}, and this has not run well since.",
    FoldReason.SAME_RUN: "It failed in the same run as {cause}.",
    FoldReason.FAILED_CHILD: "Its run failed with that of its part {cause}.",
    FoldReason.FLAPPING: "It is an earlier opening of a problem that is flapping.",
    FoldReason.BY_HAND: "A person put it with {cause}.",
}
_ENTRIES = {
    TimelineKind.ALERT_OPENED: "{alert}",
    TimelineKind.ALERT_CLOSED: "Closed: {alert}",
    TimelineKind.ROOT_CHANGED: "The cause is now: {alert}",
    TimelineKind.MERGED: "Another incident was merged into this one.",
    TimelineKind.SPLIT: "Split off: {alert}",
    TimelineKind.PROMOTED: "Still failing after its cause was resolved: {alert}",
    TimelineKind.FLAPPING: "It began to flap.",
    TimelineKind.SETTLED: "It stopped flapping.",
    TimelineKind.ACKNOWLEDGED: "Acknowledged.",
    TimelineKind.UNACKNOWLEDGED: "No longer acknowledged.",
    TimelineKind.WORSENED: "It got worse, and is no longer acknowledged.",
    TimelineKind.REMINDED: "Still open a day after it was acknowledged.",
    TimelineKind.ESCALATED: "Not acknowledged in time, and escalated to {channel}.",
    TimelineKind.ASSIGNED: "Assigned to {user}.",
    TimelineKind.COMMENTED: "{text}",
    TimelineKind.COMMENT_EDITED: "A comment was edited.",
}


class Fold(Value, frozen=True):
    fault: Fault
    # None when it is hidden, or has aged out.
    cause: Fault | None


async def visible_faults(sight: Sight, ids: Sequence[int]) -> list[Fault | None]:
    known = {each: fault for each in ids if (fault := sight.store.mirror.faults.get(each))}
    rest = await stored.by_id(sight.store.database.readers, set(ids) - known.keys())
    known.update((fault.id, fault) for fault in rest)
    return [
        fault if (fault := known.get(each)) and sight.sees_all(fault.entity_ids) else None
        for each in ids
    ]


async def folds_of(sight: Sight, alert_ids: Sequence[int]) -> list[Fold | None]:
    """None for one without a cause."""
    own = await visible_faults(sight, alert_ids)
    causes = await visible_faults(sight, [(fault and fault.cause_id) or 0 for fault in own])
    return [
        Fold(f, cause) if f and f.cause_id else None for f, cause in zip(own, causes, strict=True)
    ]


def name_of(sight: Sight, fault: Fault) -> str:
    entity, *tests = map(short_name, sight.store.mirror.records.entities.each(fault.entity_ids))
    return f"{tests[0]} on {entity}" if tests and fault.test_id != fault.entity_id else entity


def explanation(sight: Sight, fold: Fold) -> str:
    if fold.cause is None or fold.fault.reason is None:
        return f"It follows {HIDDEN}."
    since, by = (f"{each:%Y-%m-%d %H:%M}" for each in (fold.cause.bad_since, fold.cause.bad_by))
    when = f"at {by} UTC" if since == by else f"between {since} and {by} UTC"
    return _REASONS[fold.fault.reason].format(cause=name_of(sight, fold.cause), when=when)


def path(sight: Sight, fold: Fold) -> list[Entity]:
    """From the cause's entity to the alert's, by lineage as it is now."""
    own, cause = fold.fault.entity_id, fold.cause
    if cause is None or cause.entity_id == own:
        return sight.entities([own])
    ids = sight.store.mirror.lineage.between(cause.entity_id, own)
    return sight.entities(ids or [cause.entity_id, own])


async def other_cause_ids(sight: Sight, faults: Sequence[Fault]) -> list[list[int]]:
    search = Search(sight.store.mirror, sight.store.mirror.faults, _ENTITIES_VISITED)
    return [_other_cause_ids(sight, search, fault) for fault in faults]


def _other_cause_ids(sight: Sight, search: Search, fault: Fault) -> list[int]:
    """The nearest that it could have followed in each other incident."""
    mirror, found = sight.store.mirror, dict[int, int]()
    if mirror.faults.get(fault.id):
        search.begin_again(fault, _ENTITIES_VISITED)
        for cause, _, _ in islice(search.links(fault), _LINKS_LOOKED_AT):
            if (
                cause.incident_id != fault.incident_id
                and sight.sees_all(cause.entity_ids)
                and not cause.is_held
            ):
                found.setdefault(cause.incident_id, cause.id)
    return list(found.values())[:_OTHER_CAUSES]


async def timelines(
    sight: Sight, ids: Sequence[int], request: PageRequest
) -> list[Page[TimelineEntry]]:
    before = request.start(tuple[Instant, BigInteger]) or (END_OF_TIME, 0)
    sql, found = sight.store.database.readers, defaultdict(list)
    for entry in await incidents.timelines(sql, ids, sight.hidden, before, request.limit):
        found[entry.incident_id].append(entry)
    return [Page(request, found[each], lambda entry: (entry.at, entry.number)) for each in ids]


def describe(sight: Sight, entry: TimelineEntry, alert: Alert | None) -> str:
    records = sight.store.mirror.records
    channel, users = records.channels.get(entry.channel_id), records.users.each(entry.user_ids)
    return _ENTRIES[entry.kind].format(
        alert=alert.summary if alert else f"{HIDDEN}.",
        channel=channel.name if channel else None,
        user=users[0].name if users else "nobody",
        text=entry.text,
    )
