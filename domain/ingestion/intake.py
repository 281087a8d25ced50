"""The line in which producers take turns.

A request has one slice in the line at a time, and tokens are served in rotation, so neither a large
request nor a flood of them crowds out the rest. Slices that wait together share a commit.
"""

import asyncio
from collections import deque
from collections.abc import Sequence
from functools import partial
from time import monotonic
from typing import NamedTuple

from domain.access.session import Session, Viewer, producer_token
from domain.catalog.sources import may_write_to
from domain.catalog.unifying import merge_named_together
from domain.ingestion.outcomes import net
from domain.ingestion.slices import MOST_PROBLEMS_LISTED, SLICE_WEIGHT, Slice, cut, is_quick_to_cut
from domain.ingestion.storing import store_slices
from domain.ingestion.threads import in_a_thread
from domain.operations import metrics
from domain.quality.source_health import record_refusal
from domain.state.records import Records
from domain.state.store import Store
from model.access import Token
from model.environments import PRODUCTION, Environment, in_environment, unless_production
from model.errors import Forbidden, Unauthenticated, Unavailable
from model.paging import BigInteger, Instant, Page, PageRequest
from model.reports import Batch, IngestionProblem, Problem, Receipt
from model.turns import Busy
from model.values import END_OF_TIME
from persistence import problems

_LONGEST_LINE = 5_000
# ODD's clients never retry, and most give up after 30 seconds.
_PATIENCE_SECONDS = 20.0
_RETRY_SECONDS = 0.25


class _Turn(NamedTuple):
    secret_hash: str
    part: Slice
    deadline: float
    outcome: asyncio.Future[list[Problem]]


class _Line:
    def __init__(self) -> None:
        self._of_token: dict[str, deque[_Turn]] = {}

    def __bool__(self) -> bool:
        return bool(self._of_token)

    def join(self, turn: _Turn, is_repeated: bool = False) -> None:
        waiting = self._of_token.setdefault(turn.secret_hash, deque())
        waiting.insert(0 if is_repeated else len(waiting), turn)

    def next(self) -> _Turn:
        token = next(iter(self._of_token))
        waiting = self._of_token.pop(token)
        if len(waiting) > 1:
            self._of_token[token] = waiting
        return waiting.popleft()


def _refusal_as_polled(
    records: Records, token: Token, batch: Batch, environment: str | None
) -> Problem | None:
    """Pushed runs would double the polled ones, and hide that polls fail."""
    for oddrn in filter(None, {batch.source_oddrn, *(each.source_oddrn for each in batch.polls)}):
        source = records.sources.find(in_environment(oddrn, environment))
        poll = records.live_poll(source.id) if source else None
        if source and poll and poll.token_id != token.id:
            message = (
                "Tocsin polls this data source, and a source is polled or pushed, never both. "
                "Use another namespace, or have an admin call airflowPollRemove."
            )
            return Problem("request", message, source.oddrn, is_forbidden=True)
    return None


class Intake:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._line = _Line()
        self._has_work = asyncio.Event()
        # Requests whose slices are in the line, or being stored.
        self.waiting_count = 0

    async def authenticate(self, session: Session) -> None:
        """A producer that is turned away is a data source that Tocsin no longer hears."""
        try:
            await session.authenticate()
        except Unauthenticated:
            await record_refusal(session)
            raise

    async def admit(self, session: Session) -> Token:
        """Refuse a caller before its body is read. It is checked again under the lock."""
        await self.authenticate(session)
        return producer_token(self._store.mirror.records, session.secret_hash, self._store.clock())

    async def ingest(self, session: Session, batch: Batch) -> Receipt:
        """Returns once all that was valid in the batch is committed."""
        token = await self.admit(session)
        if batch.source_oddrn and not may_write_to(token, batch.source_oddrn):
            raise Forbidden(f"This token may not write to the data source {batch.source_oddrn}.")
        if self.waiting_count >= _LONGEST_LINE:
            raise Busy("reports")
        records = self._store.mirror.records
        environment = token.environment or batch.environment or PRODUCTION
        if refusal := _refusal_as_polled(records, token, batch, unless_production(environment)):
            # A producer may show its reply to nobody, so admins must find this in the log.
            noted = Batch(batch.format, batch.source_oddrn, problems=(refusal,))
            await self._store_slices(session, cut(noted, None, records.entities.find))
            raise Forbidden(refusal.message)
        cutting = partial(cut, batch, unless_production(environment), records.entities.find)
        slices = cutting() if is_quick_to_cut(batch) else await in_a_thread(cutting)
        patches = (each for part in slices for each in part.patches)
        await merge_named_together(session, patches, slices[0].environment)
        refused = await self._store_slices(session, slices)
        rejected = (*batch.problems, *refused)
        # Implied shapes can be refused, and are not in the size.
        accepted_count = max(batch.size - len(refused), 0)
        metrics.count_ingested(batch.format, accepted_count, len(rejected))
        outcomes = net(part.outcomes for part in slices) if batch.wants_outcomes else None
        stored_in = Environment(environment, records.is_paused(environment))
        listed = rejected[:MOST_PROBLEMS_LISTED]
        return Receipt(accepted_count, len(rejected), listed, stored_in, outcomes)

    async def _store_slices(self, session: Session, slices: Sequence[Slice]) -> list[Problem]:
        refused: list[Problem] = []
        for part in slices:
            outcome = asyncio.get_running_loop().create_future()
            deadline = monotonic() + _PATIENCE_SECONDS
            self._line.join(_Turn(session.secret_hash, part, deadline, outcome))
            self._has_work.set()
            self.waiting_count += 1
            try:
                refused += await outcome
            finally:
                self.waiting_count -= 1
        return refused

    async def run_once(self) -> None:
        await self._has_work.wait()
        turns, weight = [], 0.0
        while self._line and weight < SLICE_WEIGHT:
            turns.append(self._line.next())
            weight += turns[-1].part.weight or 1
        if not self._line:
            self._has_work.clear()
        await self._commit(turns)

    async def _commit(self, turns: Sequence[_Turn]) -> None:
        """Repeating a slice is safe, so one whose commit has an unknown outcome is repeated."""
        try:
            async with self._store.change() as change:
                refused = await store_slices(change, [(t.secret_hash, t.part) for t in turns])
        except Unavailable as fault:
            for turn in reversed(turns):
                if monotonic() < turn.deadline:
                    self._line.join(turn, is_repeated=True)
                    self._has_work.set()
                elif not turn.outcome.done():
                    turn.outcome.set_exception(fault)
            await asyncio.sleep(_RETRY_SECONDS)
        except Exception as error:
            if len(turns) > 1:
                for turn in turns:
                    await self._commit([turn])
            elif not turns[0].outcome.done():
                turns[0].outcome.set_exception(error)
        else:
            for turn, its_refused in zip(turns, refused, strict=True):
                if not turn.outcome.done():
                    turn.outcome.set_result(its_refused)


async def problem_page(viewer: Viewer, request: PageRequest) -> Page[IngestionProblem]:
    viewer.require_admin("read ingestion problems")
    before = request.start(tuple[Instant, BigInteger]) or (END_OF_TIME, 0)
    found = await problems.page(viewer.store.database.readers, before, request.limit)
    return Page(request, found, lambda problem: (problem.last_seen_at, problem.id))
