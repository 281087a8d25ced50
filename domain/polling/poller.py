"""Leases each poll that is due, reads Airflow outside any transaction, and reports what it read."""

import asyncio
import logging
import secrets
import traceback
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta

from msgspec.structs import replace

from channels.airflow import AirflowApi
from channels.outbound import Outbound
from domain.access.session import Session
from domain.ingestion.intake import Intake
from domain.notifications.vault import Vault
from domain.polling import batches
from domain.state.store import Store
from model.airflow import (
    POLL_SECONDS,
    AirflowPoll,
    Credentials,
    PollFailed,
    PollProgress,
    PollSecrets,
)
from model.errors import Invalid, Unauthenticated, Unavailable
from model.health import PollFailure
from model.reports import Batch
from persistence import airflow_polls

logger = logging.getLogger("tocsin.poller")

MOST_RUNS = 10_000
LEASE = timedelta(minutes=6)
# Airflow stamps a change before it commits it, and by the clock of any of its machines.
OVERLAP = timedelta(minutes=5)

_SHORTEST_SPAN = timedelta(seconds=1)
_RELEASE_SECONDS = 2


class Poller:
    def __init__(self, store: Store, intake: Intake, outbound: Outbound, vault: Vault) -> None:
        self._store, self._intake, self._outbound, self._vault = store, intake, outbound, vault
        self._leasing = asyncio.Lock()
        self._polling: dict[asyncio.Task[None], int] = {}

    def _secrets_of(self, poll: AirflowPoll) -> PollSecrets | None:
        found: PollSecrets | None = self._vault.unseal(poll.sealed_secrets, PollSecrets)
        return found

    async def begin_due(self) -> None:
        """Each has a task of its own, so that a slow Airflow holds up no other."""
        store = self._store
        source_ids = [it.id for it in store.mirror.records.airflow_polls if self._secrets_of(it)]
        if not source_ids:
            return
        async with self._leasing:
            lease, now = secrets.randbits(63), store.clock()
            async with store.database.loop_transaction() as sql:
                leased = await airflow_polls.lease_due(sql, source_ids, lease, now, now + LEASE)
            for progress in leased:
                task = asyncio.create_task(self._serve(progress))
                self._polling[task] = progress.source_id
                task.add_done_callback(self._polling.pop)

    async def run_once(self, source_ids: Collection[int] | None = None) -> None:
        """Waits for the polls of these sources, or of all, that are due or under way here."""
        # One that is under way may keep the next from its lease.
        for _ in range(2):
            await self.begin_due()
            polling = self._polling.items()
            if tasks := [task for task, it in polling if source_ids is None or it in source_ids]:
                await asyncio.wait(tasks)

    async def stop(self) -> None:
        tasks = list(self._polling)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _serve(self, progress: PollProgress) -> None:
        # One that is cut short, by a stop or by the database, is due again at once.
        outcome = replace(progress, due_at=self._store.clock())
        try:
            outcome = await self._poll(progress)
        except Unavailable:
            pass
        except Unauthenticated:
            error = "Its ingestion token was revoked. Set the poll again."
            outcome = replace(progress, polled_at=self._store.clock(), error=error)
        finally:
            with suppress(Unavailable, TimeoutError):
                async with (
                    asyncio.timeout(_RELEASE_SECONDS),
                    self._store.database.loop_transaction() as sql,
                ):
                    await airflow_polls.finish(sql, outcome)

    async def _poll(self, progress: PollProgress) -> PollProgress:
        store = self._store
        await store.catch_up()
        poll = store.mirror.records.airflow_polls[progress.source_id]
        if (its_secrets := self._secrets_of(poll)) is None:
            return progress
        session = Session(store, its_secrets.ingestion_secret)
        try:
            batch, advanced = await self._read(poll, its_secrets.credentials, progress)
            await self._report(poll, session, batch)
            return replace(advanced, polled_at=store.clock(), error=None)
        except (Unavailable, Unauthenticated):
            raise
        except Exception as error:
            failed = _classified(error)
        source = store.mirror.records.sources[poll.id]
        await self._report(poll, session, batches.of_failure(source.oddrn, failed.failure))
        return replace(progress, polled_at=store.clock(), error=failed.message)

    async def _report(self, poll: AirflowPoll, session: Session, batch: Batch) -> None:
        """Not if the poll was changed or removed meanwhile, which also ended its lease."""
        await self._store.catch_up()
        if self._store.mirror.records.airflow_polls[poll.id] == poll:
            await self._intake.ingest(session, batch)

    async def _read(
        self, poll: AirflowPoll, credentials: Credentials, progress: PollProgress
    ) -> tuple[Batch, PollProgress]:
        """All or nothing: a part would count as a good poll, and hide that the rest fails."""
        # Again, since the operator's setting may have changed since the poll was set up.
        self._outbound.guard.check(poll.url)
        api, now = AirflowApi(self._outbound.http, poll.url, credentials), self._store.clock()
        since = progress.read_until
        async with asyncio.timeout(POLL_SECONDS):
            began_at = min(await api.sign_in() or now, now)
            until = await _end_of_span(api, since, began_at)
            runs = await api.runs(since, until)
            dags = await api.dags()
        source = self._store.mirror.records.sources[poll.id]
        batch = await asyncio.to_thread(
            batches.of_lists, poll, source.oddrn, dags, runs, api.link_to
        )
        return batch, replace(
            progress,
            due_at=now if until else progress.due_at,
            read_until=until or max(since, max(began_at, since) - OVERLAP),
            version=api.version,
            dag_count=len(dags),
            run_count=len(batch.runs),
        )


async def _end_of_span(api: AirflowApi, since: datetime, now: datetime) -> datetime | None:
    """None if one poll can read all that has changed. Else a time up to which it can."""
    until, settled_at = None, max(now, since) - OVERLAP
    while (until or settled_at) - since > _SHORTEST_SPAN:
        if await api.count_runs(since, until) <= MOST_RUNS:
            break
        until = since + ((until or settled_at) - since) / 2
    return until


def _classified(error: Exception) -> PollFailed:
    match error:
        case PollFailed():
            return error
        case Invalid():
            return PollFailed(PollFailure.UNREACHABLE, error.message)
        case TimeoutError():
            return PollFailed(PollFailure.TIMED_OUT, "Airflow took too long to list its runs.")
    # Without the exception's own text, which may quote a header or a reply.
    stack = "".join(traceback.format_tb(error.__traceback__))
    logger.error("%s while polling Airflow\n%s", type(error).__name__, stack)
    return PollFailed(PollFailure.COLLECTOR_ERROR, "Tocsin failed to poll. Its log has the cause.")
