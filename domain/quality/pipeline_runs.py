"""Whether the run behind a failed test took its usual time: a short one often loaded too little."""

from collections.abc import Sequence

from domain.access.visibility import Sight
from domain.quality import timing_rules
from domain.quality.watch_settings import watching
from model.alerts import Alert
from model.catalog import Direction
from model.watches import DEFAULT_DEVIATIONS, PipelineRun
from persistence import pipeline_runs
from persistence.pipeline_runs import Wanted


async def behind_each(sight: Sight, alerts: Sequence[Alert]) -> list[PipelineRun | None]:
    mirror = sight.store.mirror
    wanted = [
        Wanted(
            alert.id,
            alert.entity_id,
            (alert.entity_id, *mirror.lineage.neighbours(alert.entity_id, Direction.UPSTREAM)),
            alert.last_occurred_at,
        )
        for alert in alerts
        if alert.test_id
    ]
    sql, behind = sight.store.database.readers, {}
    for found in await pipeline_runs.last_writes(sql, wanted, timing_rules.BASELINE_RUNS):
        if job := sight.only(mirror.records.entities[found.run.job_id]):
            limit = (
                watching(mirror, job).deviations
                or mirror.records.preferences.duration_deviations
                or DEFAULT_DEVIATIONS
            )
            comparison = timing_rules.compared(found.run, found.earlier, limit)
            behind[found.id] = PipelineRun(found.run, *comparison)
    return [behind.get(alert.id) for alert in alerts]
