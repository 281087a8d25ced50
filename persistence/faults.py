"""Faults, and the run times that they are dated from."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from datetime import datetime
from itertools import starmap

import msgspec
from msgspec.structs import astuple
from sqlalchemy import text

from model.alerts import AlertType
from model.incidents import Fault, FaultRow
from model.values import Ids, Value
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes, columns, to_json


class StreakWanted(Value, frozen=True):
    id: int
    job_id: int
    type: AlertType
    at: datetime
    writer_ids: Ids


class Streak(Value, frozen=True):
    """A job's or test's last success, its first failure since, and the last write before that."""

    id: int
    good_began_at: datetime | None
    good_ended_at: datetime | None
    began_at: datetime | None
    ended_at: datetime | None
    is_freshness: bool | None = None
    write_began_at: datetime | None = None
    write_ended_at: datetime | None = None
    # Only for a test of freshness: the last good write that it passed.
    passed_write_began_at: datetime | None = None
    # Only for one that has no success.
    last_failed_at: datetime | None = None


class Rhythm(Value, frozen=True):
    """A job's or test's latest successes and failures, newest first."""

    job_id: int
    began: list[datetime]
    ended: list[datetime]


class _Row(Fault, frozen=True, omit_defaults=False):
    """An event leaves the defaults out, but a column that is left out would be null."""


_CHUNK = 5_000
# Rows are arrays, since keys would cost Postgres a third more and their reader twice as much.
_LIVE = text(
    f"""
    SELECT CAST(json_agg(json_build_array({columns(Fault)})) AS text) FROM (
        SELECT * FROM faults
        WHERE id > :after AND (ended_at IS NULL OR ended_at > :since OR review_at IS NOT NULL)
        ORDER BY id LIMIT {_CHUNK}
    ) AS found
    """
)
_read_rows = msgspec.json.Decoder(list[FaultRow]).decode
_BY_ID = Query(Fault, "SELECT * FROM faults WHERE id = ANY(:ids)")
_MEMBERS = """
    SELECT * FROM faults WHERE incident_id = ANY(:ids) AND incident_id <> id
    UNION ALL
    SELECT * FROM faults WHERE id = ANY(:ids) AND incident_id = id
"""
_OF_INCIDENTS = Query(Fault, _MEMBERS)
_ENDED_IN = Query(Fault, f"SELECT * FROM ({_MEMBERS}) AS members WHERE ended_at IS NOT NULL")
_EARLIER = Query(
    Fault,
    """
    SELECT faults.* FROM json_to_recordset(CAST(:wanted AS json))
        AS wanted (entity_id integer, type text, subject text), LATERAL (
        SELECT id FROM alerts
        WHERE entity_id = wanted.entity_id AND type = wanted.type AND subject = wanted.subject
        ORDER BY id + 0 DESC LIMIT :limit
    ) AS alert JOIN faults USING (id)
    """,
)
_DUE = text(
    "SELECT ARRAY(SELECT id FROM faults WHERE review_at <= :now ORDER BY review_at LIMIT :limit)"
)
_TIMES = "coalesce(started_at, ran_at) AS began_at, ran_at AS ended_at"
# Told by the result, or else by the expectation that ODD's clients declare.
_IS_FRESHNESS = """
    wanted.type <> 'FAILED_JOB' AND (measurement ->> 'kind' = 'FRESHNESS' OR (
        SELECT bool_or(
            shape -> 'expectation' ->> 'category' = 'FRESHNESS_ANOMALY'
            OR shape -> 'expectation' ->> 'type' ~* 'freshness|recency'
        ) FROM shapes WHERE entity_id = wanted.job_id
    ))
"""
_STREAKS = Query(
    Streak,
    f"""
    SELECT wanted.id, good.began_at AS good_began_at, good.ended_at AS good_ended_at, first.*,
        write.began_at AS write_began_at, write.ended_at AS write_ended_at,
        CASE WHEN first.is_freshness THEN (
            SELECT max(latest.began_at) FROM unnest(wanted.writer_ids) AS writer (id), LATERAL (
                SELECT {_TIMES} FROM runs
                WHERE job_id = writer.id AND type = 'FAILED_JOB' AND ran_at <= good.began_at
                    AND status IN ('SUCCESS', 'PARTIAL_SUCCESS')
                ORDER BY ran_at DESC LIMIT 1
            ) AS latest
        ) END AS passed_write_began_at,
        CASE WHEN good.ended_at IS NULL THEN (
            SELECT ran_at FROM runs
            WHERE job_id = wanted.job_id AND type = wanted.type AND status = 'FAILED'
            ORDER BY ran_at DESC LIMIT 1
        ) END AS last_failed_at
    FROM json_to_recordset(CAST(:wanted AS json))
        AS wanted (id bigint, job_id integer, type text, at timestamptz, writer_ids integer[])
    LEFT JOIN LATERAL (
        SELECT {_TIMES} FROM runs
        WHERE job_id = wanted.job_id AND type = wanted.type AND status = 'SUCCESS'
            AND ran_at <= wanted.at
        ORDER BY ran_at DESC LIMIT 1
    ) AS good ON true
    LEFT JOIN LATERAL (
        SELECT {_TIMES}, {_IS_FRESHNESS} AS is_freshness FROM runs
        WHERE job_id = wanted.job_id AND type = wanted.type AND status = 'FAILED'
            AND ran_at >= coalesce(good.ended_at, '-infinity')
        ORDER BY ran_at LIMIT 1
    ) AS first ON true
    LEFT JOIN LATERAL (
        SELECT latest.* FROM unnest(wanted.writer_ids) AS writer (id), LATERAL (
            SELECT {_TIMES} FROM runs
            WHERE job_id = writer.id AND type = 'FAILED_JOB' AND ran_at <= first.ended_at
                AND status IN ('SUCCESS', 'PARTIAL_SUCCESS', 'FAILED', 'ABORTED')
            ORDER BY ran_at DESC LIMIT 1
        ) AS latest
        ORDER BY ended_at DESC LIMIT 1
    ) AS write ON true
    """,
)
_RHYTHMS = Query(
    Rhythm,
    f"""
    SELECT wanted.id AS job_id, array_agg(began_at ORDER BY ended_at DESC) AS began,
        array_agg(ended_at ORDER BY ended_at DESC) AS ended
    FROM unnest(CAST(:job_ids AS integer[])) AS wanted (id), LATERAL (
        SELECT {_TIMES} FROM runs WHERE job_id = wanted.id AND status IN ('SUCCESS', 'FAILED')
        ORDER BY ran_at DESC LIMIT :limit
    ) AS run
    GROUP BY wanted.id
    """,
)


def put(writes: Writes, fault: Fault) -> None:
    writes.put(tables.faults, fault.id, _Row(*astuple(fault)))


async def read_live(snapshot: Sql, ended_since: datetime) -> AsyncIterator[list[Fault]]:
    """Postgres reads each chunk while the caller takes in the one before."""
    found = await snapshot.scalar(_LIVE, {"after": 0, "since": ended_since})
    while found:
        chunk = list(starmap(Fault, _read_rows(found)))
        wanted = {"after": chunk[-1].id, "since": ended_since}
        reading = asyncio.ensure_future(snapshot.scalar(_LIVE, wanted))
        try:
            # The statement must be on its way before the caller holds up the loop.
            await asyncio.sleep(0.001)
            yield chunk
            found = await reading
        finally:
            reading.cancel()


async def by_id(sql: Sql, ids: Collection[int]) -> list[Fault]:
    return await _BY_ID.all(sql, ids=list(ids)) if ids else []


async def of_incidents(sql: Sql, ids: Collection[int]) -> list[Fault]:
    return await _OF_INCIDENTS.all(sql, ids=list(ids)) if ids else []


async def ended_in(sql: Sql, incident_ids: Collection[int]) -> list[Fault]:
    return await _ENDED_IN.all(sql, ids=list(incident_ids)) if incident_ids else []


async def earlier(sql: Sql, faults: Sequence[Fault], limit: int) -> list[Fault]:
    """Of the latest stored alerts for the same problems."""
    return await _EARLIER.all(sql, wanted=to_json(faults), limit=limit) if faults else []


async def due_for_review(sql: Sql, now: datetime, limit: int) -> list[int]:
    ids: list[int] = await sql.scalar(_DUE, {"now": now, "limit": limit})
    return ids


async def streaks(sql: Sql, wanted: Sequence[StreakWanted]) -> list[Streak]:
    return await _STREAKS.all(sql, wanted=to_json(wanted)) if wanted else []


async def rhythms(sql: Sql, job_ids: Collection[int], limit: int) -> dict[int, Rhythm]:
    found = await _RHYTHMS.all(sql, job_ids=list(job_ids), limit=limit) if job_ids else []
    return {each.job_id: each for each in found}
