"""The one use case behind every inbound format."""

import dataclasses
from collections.abc import Sequence

from domain.access.session import producer_token
from domain.alerts import tries
from domain.alerts.reconciler import Reconciler
from domain.catalog import sources
from domain.catalog.declarations import Declarations, Undeclared
from domain.catalog.homes import home_of, recognise, refer_to, refer_to_job
from domain.catalog.metrics import by_entity
from domain.catalog.patching import Patching
from domain.catalog.sources import is_anothers, may_describe
from domain.impact.columns import statement_of
from domain.ingestion.catalog_events import CatalogEvents
from domain.ingestion.confining import confine
from domain.ingestion.names import described_names, names_in, patched_names
from domain.ingestion.outcomes import outcomes_of
from domain.ingestion.repeats import Repeats
from domain.ingestion.slices import Slice
from domain.quality.source_health import record_poll, record_reported_poll
from domain.state.change import Change
from model.access import Token
from model.alerts import RunStatus
from model.catalog import DataSource
from model.column_lineage import ColumnLineage
from model.environments import labelled, split_environment
from model.errors import Invalid
from model.events import Remarked
from model.reports import CatalogEvent, IngestionProblem, Problem, SourceReport
from model.text import MAX_NAME, clean
from model.values import digest
from persistence import column_lineage, problems, shapes


class _Storing:
    def __init__(self, change: Change, reconciler: Reconciler) -> None:
        self._change = change
        self._reconciler = reconciler
        self._declarations = Declarations(change)
        self._patching = Patching(change, self._declarations)
        self._repeats = Repeats(change)
        self._catalog = CatalogEvents(change, reconciler, self._declarations, self._patching)
        self._refused: list[Problem] = []
        self.column_lineage: dict[tuple[int, int], ColumnLineage] = {}

    def _recognise(self, part: Slice) -> None:
        self._change.environment = part.environment
        for name in described_names(part):
            recognise(self._change, name)

    async def load(self, tokens: Sequence[Token], slices: Sequence[Slice]) -> None:
        """Read all that the slices can touch, in a fixed number of statements."""
        for token, part in zip(tokens, slices, strict=True):
            self._recognise(part)
            confine(self._change.records, token, part)
        find = self._change.records.entities.find
        run_keys = [
            (job.id, run.key)
            for part in slices
            for run, _ in part.runs
            if (job := find(run.job_oddrn))
        ]
        await self._reconciler.heads.load((job_id for job_id, _ in run_keys), run_keys)
        await self._reconciler.anomalies.load(
            {
                (entity.id, anomaly.fingerprint)
                for part in slices
                for anomaly in part.anomalies
                if (entity := find(anomaly.entity_oddrn))
            }
        )
        await self._declarations.load(
            (part.source_oddrn, *shape) for part in slices for shape in part.shapes
        )
        await self._declarations.load_measured(each for part in slices for each in part.metrics)
        jobs = {run.job_oddrn for part in slices for run, _ in part.runs if run.is_partial}
        jobs.update(p.shape.oddrn for part in slices for p in part.patches if p.read or p.written)
        named = (name for part in slices for name in patched_names(part))
        await self._patching.load((*named, *jobs), jobs)
        await self._repeats.load(slices)

    def _source(self, token: Token, oddrn: str) -> DataSource:
        """An unknown source is registered. The token must cover it."""
        known = self._change.records.sources
        if not known.find(oddrn):
            name = clean(labelled(*split_environment(oddrn)), MAX_NAME)
            sources.register(self._change, token, [SourceReport("", oddrn, name)])
        source = known.find(oddrn)
        assert source is not None
        return source

    def _refuse(self, place: str, oddrn: str) -> None:
        message = "This token does not cover the data source that this belongs to."
        self._refused.append(Problem(place, message, oddrn, is_forbidden=True))

    def _may_describe(self, token: Token, place: str, *names: str, is_test: bool = False) -> bool:
        records = self._change.records
        for name in names if token.source_oddrns is not None else ():
            if not may_describe(records, token, name, is_test):
                self._refuse(place, name)
                return False
        return True

    async def store(self, token: Token, part: Slice, is_first: bool) -> list[Problem]:
        change, self._refused = self._change, []
        change.actor_id, change.environment = token.user_id or token.id, part.environment
        if not is_first:
            self._recognise(part)
        if part.catalog_event and part.source_oddrn:
            source_id = self._source(token, part.source_oddrn).id
            await self._store_event(token, source_id, part, part.catalog_event)
        else:
            await self._store_items(token, part)
        return self._refused

    async def _store_event(
        self, token: Token, source_id: int, part: Slice, event: CatalogEvent
    ) -> None:
        """All of it, or none."""
        if not all(
            self._may_describe(token, event.place, *names_in(each)) for each in event.background
        ):
            return
        if refused := sources.register(self._change, token, part.sources):
            self._refused += refused
            return
        part = self._repeats.news_in_event(part, event)
        if news := part.catalog_event:
            await self._catalog.fill_in(source_id, news.background)
            self._change.author = news.author
            if news.edge:
                patches = self._catalog.patches_for(source_id, news.place, news.edge)
                part = dataclasses.replace(part, patches=patches)
            await self._store_items(token, part)
            if news.remark:
                about = self._change.records.entities.find(news.about)
                self._change.log(Remarked(source_id, news.remark), about.id if about else None)
            self._change.author = None

    async def _store_items(self, token: Token, part: Slice) -> None:
        change, reconciler = self._change, self._reconciler
        self._refused += sources.register(change, token, part.sources)
        items = (part.shapes, part.patches, part.runs, part.column_lineage, part.deletions)
        if part.source_oddrn and (any(items) or part.inventory):
            source = self._source(token, part.source_oddrn)
            await record_poll(change, reconciler, source.id, token, None)
            if failed_keys := self._failed_earlier(part):
                part.undo(failed_keys)
            await self._describe(token, source.id, part)
            await self._record_runs(token, source.id, part)
            await self._remove(token, source.id, part)
        else:
            await self._record_runs(token, None, part)
        self._measure(token, part)
        await self._record_monitored(token, part)

        await reconciler.follow_edits()
        if part.catalog_event and part.catalog_event.is_final:
            self._catalog.log_as_final(part.deletions)
        reconciler.ledger.tracking.end_batch(part.execution.key)
        entries = reconciler.ledger.end_batch()
        part.outcomes = tuple(outcomes_of(change.records, part, entries))
        reconciler.executions.add(part.execution, entries, part.is_whole)

    def _failed_earlier(self, part: Slice) -> set[int]:
        find, heads = self._change.records.entities.find, self._reconciler.heads
        runs = ((find(run.job_oddrn), run.key) for run, _ in part.runs if run.is_partial)
        return {key for job, key in runs if job and heads.has_failed(job.id, key)}

    async def _describe(self, token: Token, source_id: int, part: Slice) -> None:
        change, reconciler = self._change, self._reconciler
        declared, whole_ids = [], set()
        for patch in part.patches:
            is_test = bool(patch.shape.datasets)
            if self._may_describe(token, patch.place, *names_in(patch), is_test=is_test):
                declared.append(self._patching.apply(source_id, patch))
                if patch.shape.fields_by:
                    whole_ids.add(declared[-1][0].id)
        for shape, its_digest in part.shapes:
            if self._may_describe(token, "items", shape.oddrn, is_test=bool(shape.datasets)):
                declared.append(self._declarations.declare(source_id, shape, its_digest))
                whole_ids.add(declared[-1][0].id)
        if declared:
            reconciler.holds.forget_lineage()
        if broken := [each for each in declared if each[1]]:
            await reconciler.report_breaks(source_id, broken)
        if whole_ids:
            shapes.note_snapshot(change.writes, source_id, sorted(whole_ids), change.now)
        for report in part.column_lineage:
            known = change.records.entities.find(report.oddrn)
            is_foreign = known and self._declarations.is_of_another_environment(known)
            if self._may_describe(token, report.place, report.oddrn) and not is_foreign:
                statement = statement_of(change, source_id, report)
                self.column_lineage[statement.entity_id, source_id] = statement

    async def _record_runs(self, token: Token, source_id: int | None, part: Slice) -> None:
        change, heads = self._change, self._reconciler.heads
        attempts, succeeded = [], {}
        for run, is_history in part.runs:
            if token.source_oddrns is not None and is_anothers(
                change.records, token, run.job_oddrn
            ):
                self._refuse(run.place, run.job_oddrn)
                continue
            job = refer_to_job(change, run.job_oddrn, source_id)
            await heads.record(job, run, is_history)
            if run.attempt:
                attempts.append((job, run))
            if run.is_partial and run.status is RunStatus.SUCCESS:
                succeeded[job.id] = run.claimed_at
        if attempts:
            await tries.settle_reported(change, heads, attempts)
        if source_id and succeeded:
            await self._patching.forget_stale_edges(source_id, succeeded)

    async def _remove(self, token: Token, source_id: int, part: Slice) -> None:
        """A limited token deletes only what is at home in its sources."""
        for deletion in part.deletions:
            if not is_anothers(self._change.records, token, deletion.oddrn):
                await self._patching.drop(source_id, deletion.oddrn, deletion.at)
        if part.inventory:
            await self._patching.keep_only(source_id, part.inventory)

    def _measure(self, token: Token, part: Slice) -> None:
        records = self._change.records
        for oddrn, reports in by_entity(records, part.metrics).items():
            home = home_of(records, oddrn)
            if not sources.may_write_to(token, home.oddrn if home else None):
                for each in reports:
                    self._refuse(each.place, each.oddrn)
                continue
            try:
                self._declarations.measure(oddrn, reports)
            except Invalid as invalid:
                is_undeclared = isinstance(invalid, Undeclared)
                self._refused += (
                    Problem(each.place, invalid.message, each.oddrn, is_undeclared=is_undeclared)
                    for each in reports
                )

    async def _record_monitored(self, token: Token, part: Slice) -> None:
        change, reconciler = self._change, self._reconciler
        for anomaly in part.anomalies:
            is_limited = token.source_oddrns is not None
            home = home_of(change.records, anomaly.entity_oddrn) if is_limited else None
            if not token.covers(home.oddrn if home else None):
                self._refuse(anomaly.place, anomaly.entity_oddrn)
            else:
                reconciler.anomalies.record(refer_to(change, anomaly.entity_oddrn, None), anomaly)
        for poll in part.polls:
            if not sources.may_write_to(token, poll.source_oddrn):
                self._refuse(poll.place, poll.source_oddrn)
            elif news := self._repeats.news_in_poll(poll):
                polled = self._source(token, poll.source_oddrn)
                await record_reported_poll(change, reconciler, polled, token, news)


def _log_entry(change: Change, token: Token, part: Slice, problem: Problem) -> IngestionProblem:
    return IngestionProblem(
        id=digest((token.id, part.format, part.source_oddrn, problem)),
        format=part.format,
        source_oddrn=part.source_oddrn,
        token_id=token.id,
        place=problem.place,
        oddrn=problem.oddrn,
        message=problem.message,
        count=1,
        first_seen_at=change.now,
        last_seen_at=change.now,
    )


async def store_slices(change: Change, slices: Sequence[tuple[str, Slice]]) -> list[list[Problem]]:
    """Store each slice as the token with that hash. Returns the items refused in each."""
    refused: list[list[Problem]] = []
    entries = {}
    async with Reconciler(change) as reconciler:
        storing = _Storing(change, reconciler)
        tokens = [producer_token(change.records, its_hash, change.now) for its_hash, _ in slices]
        await storing.load(tokens, [part for _, part in slices])
        for token, (_, part) in zip(tokens, slices, strict=True):
            refused.append(await storing.store(token, part, is_first=not refused))
            for problem in (*part.problems, *refused[-1]):
                entry = _log_entry(change, token, part, problem)
                entries[entry.id] = entry
    await column_lineage.replace(change.sql, storing.column_lineage.values())
    await problems.note(change.sql, entries.values())
    return refused
