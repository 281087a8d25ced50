"""The one use case behind every inbound format."""

from collections.abc import Sequence

from domain.access.session import producer_token
from domain.alerts.reconciler import Reconciler
from domain.catalog import sources
from domain.catalog.declarations import Declarations
from domain.catalog.homes import home_of, refer_to, refer_to_job
from domain.catalog.metrics import by_entity
from domain.impact.columns import statement_of
from domain.ingestion.outcomes import outcomes_of
from domain.ingestion.slices import Slice
from domain.quality.source_health import record_poll, record_reported_poll
from domain.state.change import Change
from domain.state.records import Records
from model.access import Token
from model.catalog import DataSource, Entity
from model.column_lineage import ColumnLineage
from model.errors import Invalid
from model.reports import IngestionProblem, Problem, SourceReport
from model.text import MAX_NAME, clean
from model.values import digest
from persistence import column_lineage, problems, shapes


def _is_anothers(records: Records, token: Token, oddrn: str) -> bool:
    home = home_of(records, oddrn)
    return home is not None and not token.covers(home.oddrn)


def _may_describe(records: Records, token: Token, oddrn: str, is_test: bool = False) -> bool:
    """Another source's table may be described, unless it is restricted. Its tests may not be."""
    if not _is_anothers(records, token, oddrn):
        return True
    entity, home = records.entities.find(oddrn), home_of(records, oddrn)
    namespace = records.namespace_of(entity or Entity(0, oddrn, home.id if home else None))
    return not (is_test or (namespace and namespace.is_restricted))


class _Storing:
    def __init__(self, change: Change, reconciler: Reconciler) -> None:
        self._change = change
        self._reconciler = reconciler
        self._declarations = Declarations(change)
        self.column_lineage: dict[tuple[int, int], ColumnLineage] = {}

    async def load(self, slices: Sequence[Slice]) -> None:
        """Read all that the slices can touch, in a fixed number of statements."""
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

    def _source(self, token: Token, oddrn: str) -> DataSource:
        """An unknown source is registered. The token must cover it."""
        known = self._change.records.sources
        if not known.find(oddrn):
            sources.register(self._change, token, [SourceReport("", oddrn, clean(oddrn, MAX_NAME))])
        source = known.find(oddrn)
        assert source is not None
        return source

    async def store(self, token: Token, part: Slice) -> list[Problem]:
        change, reconciler = self._change, self._reconciler
        change.actor_id = token.user_id or token.id
        refused = sources.register(change, token, part.sources)
        source = None
        if part.source_oddrn and (part.shapes or part.runs or part.column_lineage):
            source = self._source(token, part.source_oddrn)
            await record_poll(change, reconciler, source.id, token, None)
        records, is_limited = change.records, token.source_oddrns is not None

        def refuse(place: str, oddrn: str) -> None:
            message = "This token does not cover the data source that this belongs to."
            refused.append(Problem(place, message, oddrn, is_forbidden=True))

        declared = []
        for shape, its_digest in part.shapes:
            if source is None or (
                is_limited and not _may_describe(records, token, shape.oddrn, bool(shape.datasets))
            ):
                refuse("items", shape.oddrn)
            else:
                declared.append(self._declarations.declare(source.id, shape, its_digest))
        if source and declared:
            reconciler.holds.forget_lineage()
            if broken := [each for each in declared if each[1]]:
                await reconciler.report_breaks(source.id, broken)
            entity_ids = sorted(entity.id for entity, _ in declared)
            shapes.note_snapshot(change.writes, source.id, entity_ids, change.now)

        for report in part.column_lineage:
            if source is None or (is_limited and not _may_describe(records, token, report.oddrn)):
                refuse(report.place, report.oddrn)
            else:
                statement = statement_of(change, source.id, report)
                self.column_lineage[statement.entity_id, source.id] = statement

        for oddrn, reports in by_entity(records, part.metrics).items():
            home = home_of(records, oddrn)
            if not sources.may_write_to(token, home.oddrn if home else None):
                for each in reports:
                    refuse(each.place, each.oddrn)
                continue
            try:
                self._declarations.measure(oddrn, reports)
            except Invalid as invalid:
                refused += (Problem(each.place, invalid.message, each.oddrn) for each in reports)

        for run, is_history in part.runs:
            if is_limited and _is_anothers(records, token, run.job_oddrn):
                refuse(run.place, run.job_oddrn)
            else:
                job = refer_to_job(change, run.job_oddrn, source.id if source else None)
                await reconciler.heads.record(job, run, is_history)

        for anomaly in part.anomalies:
            home = home_of(records, anomaly.entity_oddrn) if is_limited else None
            if not token.covers(home.oddrn if home else None):
                refuse(anomaly.place, anomaly.entity_oddrn)
            else:
                reconciler.anomalies.record(refer_to(change, anomaly.entity_oddrn, None), anomaly)

        for poll in part.polls:
            if sources.may_write_to(token, poll.source_oddrn):
                polled = self._source(token, poll.source_oddrn)
                await record_reported_poll(change, reconciler, polled, token, poll)
            else:
                refuse(poll.place, poll.source_oddrn)

        await reconciler.follow_edits()
        reconciler.ledger.tracking.end_batch(part.execution.key)
        entries = reconciler.ledger.end_batch()
        part.outcomes = tuple(outcomes_of(records, (run for run, _ in part.runs), entries))
        reconciler.executions.add(part.execution, entries, part.is_whole)
        return refused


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
    refused, entries = [], {}
    async with Reconciler(change) as reconciler:
        storing = _Storing(change, reconciler)
        await storing.load([part for _, part in slices])
        for secret_hash, part in slices:
            token = producer_token(change.records, secret_hash, change.now)
            refused.append(await storing.store(token, part))
            for problem in (*part.problems, *refused[-1]):
                entry = _log_entry(change, token, part, problem)
                entries[entry.id] = entry
    await column_lineage.replace(change.sql, storing.column_lineage.values())
    await problems.note(change.sql, entries.values())
    return refused
