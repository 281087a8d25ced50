"""The events that are in feeds. Each criterion has its SQL and its in-memory form side by side."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from datetime import datetime
from typing import Any

from model.activity import ActivityFilter, RuleSource
from model.entity_sets import EntitySet
from model.events import Event, EventHead
from persistence.alert_criteria import is_member
from persistence.database import Sql
from persistence.rows import Query, cached_query, columns
from persistence.tables.records import COMMON_KINDS, COMMON_SOURCES, IS_UNCOMMON

_CRITERIA: dict[str, tuple[str, Callable[[Any, EventHead], bool]]] = {
    "kinds": ("kinds && CAST(:kinds AS text[])", lambda kinds, e: any(k in kinds for k in e.kinds)),
    "sources": ("source = ANY(:sources)", lambda sources, e: e.source in sources),
    "entity_ids": ("entity_id = ANY(:entity_ids)", lambda ids, e: e.entity_id in ids),
    "actor_ids": ("actor_id = ANY(:actor_ids)", lambda ids, e: e.actor_id in ids),
    "is_bot": (
        "(facts ->> 'is_bot' IS NULL) = :is_bot",
        lambda is_bot, e: e.facts.is_bot == is_bot,
    ),
    "since": ("at >= :since", lambda since, e: e.at >= since),
    "until": ("at < :until", lambda until, e: e.at < until),
}
_VISIBLE = f"""
    kinds <> '{{}}' AND NOT {is_member("entity_id", "hidden")}
    AND NOT {is_member("test_id", "hidden")}
    AND (entity_id IS NOT NULL OR coalesce(
        CAST(facts ->> 'data_source_id' AS integer) <> ALL(:hidden_source_ids), true
    ))
"""
_HEADS = Query(
    EventHead,
    f"""
    SELECT {columns(EventHead)} FROM events
    WHERE position BETWEEN :first AND :last AND source = ANY(:sources) AND at >= :since
    ORDER BY position
    """,
)
_FIRST_FROM = Query(
    EventHead,
    f"SELECT {columns(EventHead)} FROM events WHERE position >= :first ORDER BY position LIMIT 1",
)


def _given(wanted: ActivityFilter) -> dict[str, Any]:
    return {name: value for name in _CRITERIA if (value := getattr(wanted, name)) not in (None, ())}


def _is_only_uncommon(wanted: ActivityFilter) -> bool:
    return any(
        given and not any(each in common for each in given)
        for given, common in ((wanted.kinds, COMMON_KINDS), (wanted.sources, COMMON_SOURCES))
    )


def as_test(wanted: ActivityFilter) -> Callable[[EventHead], bool]:
    checks = [(_CRITERIA[name][1], value) for name, value in _given(wanted).items()]
    return lambda event: bool(event.kinds) and all(holds(value, event) for holds, value in checks)


async def page(
    sql: Sql,
    wanted: ActivityFilter,
    hidden: tuple[EntitySet, Sequence[int]],
    before: int,
    limit: int,
    for_each: Sequence[int] | None = None,
) -> list[Event]:
    """`hidden` is entities, then data sources. `for_each` asks for a page of each of these."""
    parameters = _given(wanted)
    conditions = [*(_CRITERIA[name][0] for name in parameters), _VISIBLE, "position < :before"]
    if _is_only_uncommon(wanted):
        # It changes no result, and lets the planner use the index of such events.
        conditions.append(IS_UNCOMMON)
    parameters |= {"hidden": hidden[0].bits, "hidden_source_ids": hidden[1], "before": before}
    select = "SELECT * FROM events WHERE {} ORDER BY position DESC LIMIT :limit"
    if for_each is None:
        select = select.format(" AND ".join(conditions))
    else:
        one = select.format(" AND ".join(["entity_id = wanted.id", *conditions]))
        each = "unnest(CAST(:for_each AS integer[])) AS wanted (id)"
        select, parameters["for_each"] = (
            f"SELECT event.* FROM {each}, LATERAL ({one}) AS event",
            for_each,
        )
    return await cached_query(Event, select).all(sql, **parameters, limit=limit)


async def heads(
    sql: Sql, sources: Collection[RuleSource], starts: range, since: datetime
) -> AsyncIterator[list[EventHead]]:
    """In chunks that begin at these positions. Postgres reads the next while one is used."""

    def fetch(first: int) -> asyncio.Future[list[EventHead]]:
        last = min(first + starts.step, starts.stop) - 1
        wanted = {"sources": list(sources), "first": first, "last": last, "since": since}
        return asyncio.ensure_future(_HEADS.all(sql, **wanted))

    coming = deque(map(fetch, starts[:2]))
    try:
        for later in range(2, len(starts) + 2):
            found = await coming.popleft()
            coming.extend(map(fetch, starts[later : later + 1]))
            yield found
    finally:
        for each in coming:
            each.cancel()


async def first_from(sql: Sql, position: int) -> EventHead | None:
    return await _FIRST_FROM.first(sql, first=position)
