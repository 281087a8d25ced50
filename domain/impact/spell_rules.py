"""From when until when a fault made data bad or stale, and whose rerun ends that. Pure rules.

Runs say when it was fixed. The alert does not: a person may resolve one that is still failing.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from model.alerts import AlertType
from model.impact import Moment, RerunReason, RunTimes, moment_of
from model.incidents import Fault

UNFIXED: Moment = 2**62
TEST_TYPES = (AlertType.FAILED_DQ_TEST, AlertType.CONTRACT_VIOLATION)
JOB_TYPES = (AlertType.FAILED_JOB, AlertType.OVERDUE)
# The others, such as an unusual duration, say nothing against what was written.
DATA_TYPES = (
    *JOB_TYPES,
    *TEST_TYPES,
    AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA,
    AlertType.DISTRIBUTION_ANOMALY,
)

Histories = Mapping[tuple[int, AlertType], RunTimes]


class Spell(NamedTuple):
    entity_id: int
    since: Moment
    until: Moment
    # The job whose rerun is the fix.
    fixer_id: int | None = None
    reason: RerunReason = RerunReason.FAILED


def bad_since(fault: Fault) -> Moment:
    """A fault that recurs is dated by its latest sighting, and the earlier ones still count."""
    is_schema = fault.type is AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA
    return moment_of(min(fault.bad_since, (is_schema and fault.good_at) or fault.seen_at))


def _by_the_alert(fault: Fault) -> Spell:
    until = moment_of(fault.ended_at) if fault.ended_at else UNFIXED
    return Spell(fault.entity_id, bad_since(fault), until)


def _is_beyond(runs: RunTimes, fault: Fault) -> bool:
    """Its fix is older than the runs at hand."""
    return runs.is_cut and fault.ended_at is not None and moment_of(fault.ended_at) < runs.ended[0]


def _of_job(fault: Fault, runs: RunTimes | None, is_overdue: bool) -> Spell | None:
    job_id, since, is_late = fault.entity_id, bad_since(fault), fault.type is AlertType.OVERDUE
    reason = RerunReason.OVERDUE if is_late else RerunReason.FAILED
    if runs and _is_beyond(runs, fault):
        return _by_the_alert(fault)
    if runs and (fix := runs.first_success(since + 1)) is not None:
        # Unless the failure has since been corrected to something else.
        is_real = is_late or runs.is_cut or _has_failed(runs, since, fix)
        return Spell(job_id, since, runs.ended[fix], job_id, reason) if is_real else None
    if is_overdue if is_late else runs and _has_failed(runs, since, len(runs.ended)):
        return Spell(job_id, since, UNFIXED, job_id, reason)
    return _by_the_alert(fault) if is_late and fault.ended_at else None


def _has_failed(runs: RunTimes, since: Moment, before_index: int) -> bool:
    return any(runs.outcomes[n] == "F" and runs.ended[n] >= since for n in range(before_index))


def _writer(candidates: Sequence[RunTimes], dataset_id: int, by: Moment) -> RunTimes | None:
    """The dataset itself if it has runs, as a dbt model does, else the last to write by then."""

    def claim(runs: RunTimes) -> tuple[bool, Moment]:
        return runs.job_id == dataset_id, max((at for at in runs.ended if at <= by), default=0)

    return max(candidates, key=claim, default=None)


def _of_test(fault: Fault, results: RunTimes | None, writers: Sequence[RunTimes]) -> Spell | None:
    """It lasts until the first write after the last failure, or until the test passes without."""
    if results is None or _is_beyond(results, fault):
        return _by_the_alert(fault)
    seen_at = moment_of(fault.seen_at)
    passed = results.first_success(seen_at + 1)
    failed = results.outcomes.rfind("F", 0, passed)
    if failed < 0 or results.ended[failed] < seen_at:
        return _by_the_alert(fault) if results.is_cut else None
    failed_at = results.ended[failed]
    until = UNFIXED if passed is None else results.began[passed]
    writer = _writer(writers, fault.entity_id, failed_at)
    if writer and (fix := writer.first_success(failed_at + 1)) is not None:
        until = min(until, writer.ended[fix])
    fixer_id = writer.job_id if writer else None
    return Spell(fault.entity_id, bad_since(fault), until, fixer_id, RerunReason.WROTE_BAD_DATA)


def spell_of(
    fault: Fault, histories: Histories, writer_ids: Sequence[int], overdue_ids: Collection[int]
) -> Spell | None:
    if fault.type in JOB_TYPES:
        runs = histories.get((fault.entity_id, AlertType.FAILED_JOB))
        return _of_job(fault, runs, fault.entity_id in overdue_ids)
    if fault.type in TEST_TYPES:
        writers = [w for each in writer_ids if (w := histories.get((each, AlertType.FAILED_JOB)))]
        return _of_test(fault, histories.get((fault.reporter_id, fault.type)), writers)
    return _by_the_alert(fault)
