"""How reports of runs combine, whatever their order and however often they come."""

from datetime import datetime, timedelta
from itertools import pairwise

from msgspec.structs import replace

from model.alerts import AlertType, RunStatus
from model.catalog import Entity
from model.reports import RunReport
from model.runs import Head, Run
from model.severity import Severity
from model.values import START_OF_TIME

_OLD = timedelta(days=1)
_FLAPPING_RUNS, _FLAPPING_OPENINGS, _SETTLING_RUNS = 10, 3, 3
_BY_FINALITY = (
    RunStatus.QUEUED,
    RunStatus.RUNNING,
    RunStatus.UNKNOWN,
    RunStatus.SUCCESS,
    RunStatus.PARTIAL_SUCCESS,
    RunStatus.SKIPPED,
    RunStatus.ABORTED,
    RunStatus.RETRIED,
    RunStatus.FAILED,
)


def supersedes(new: RunReport, known: Run | RunReport) -> bool:
    """Finished beats unfinished, then the later end. At the same end, another status corrects."""
    theirs = (known.status.is_finished, known.claimed_at)
    ours = (new.status.is_finished, new.claimed_at)
    return ours > theirs or (ours == theirs and new.status is not known.status)


def as_report(run: Run, job_oddrn: str) -> RunReport:
    same = ("type", "key", "name", "status", "started_at", "reason", "severity", "trigger")
    kept = (*same, "log_url", "measurement", "attempt", "awaited_until")
    return RunReport(
        place="",
        job_oddrn=job_oddrn,
        ended_at=run.claimed_at if run.ended_at else None,
        **{name: getattr(run, name) for name in kept},
    )


def accumulated(new: RunReport, known: RunReport) -> RunReport:
    """Two events of one run. The more final gives its status and end, and the earlier its start."""
    lead, other = sorted((known, new), key=_finality, reverse=True)
    return replace(
        lead,
        place=new.place,
        is_partial=True,
        started_at=min(filter(None, (new.started_at, known.started_at)), default=None),
        **{
            name: getattr(lead, name) or getattr(other, name)
            for name in ("reason", "trigger", "log_url", "attempt")
        },
    )


def _finality(report: RunReport) -> tuple[int, datetime]:
    return _BY_FINALITY.index(report.status), report.ended_at or START_OF_TIME


def is_news(report: RunReport, known: Run | None, head: Head) -> bool:
    if known and report.is_partial:
        return as_run(known.job_id, report, known, known.ran_at) != known
    if known:
        return supersedes(report, known)
    return head.forgotten_until is None or report.claimed_at > head.forgotten_until


def as_run(job_id: int, report: RunReport, known: Run | None, now: datetime) -> Run:
    """A time in the future is replaced, once, by the time at which it was first received."""
    claimed_at = report.claimed_at
    ran_at = known.ran_at if known and known.claimed_at == claimed_at else min(claimed_at, now)
    return Run(
        job_id=job_id,
        key=report.key,
        type=report.type,
        name=report.name,
        status=report.status,
        severity=report.severity,
        reason=report.reason,
        trigger=report.trigger,
        log_url=report.log_url,
        measurement=report.measurement,
        attempt=report.attempt,
        awaited_until=report.awaited_until,
        started_at=min(report.started_at, ran_at) if report.started_at else None,
        ended_at=ran_at if report.ended_at else None,
        claimed_at=claimed_at,
        ran_at=ran_at,
        received_at=known.received_at if known else now,
    )


def with_previous_value(run: Run, leader: Run | None) -> Run:
    """Unless the producer gave one, it is the value of the result before."""
    now, before = run.measurement, leader.measurement if leader else None
    if (
        not (leader and now and before)
        or now.previous_value is not None
        or run.order < leader.order
    ):
        return run
    previous = before.previous_value if leader.key == run.key else before.value
    return replace(run, measurement=replace(now, previous_value=previous))


def severity_on(run: Run, job: Entity, target: Entity) -> Severity:
    return run.severity or job.severity or target.severity or Severity.FAIL


def could_not_execute(run: Run) -> bool:
    return run.is_failure and run.measurement is not None and run.measurement.could_not_execute


def breaks_more(run: Run, before: Run | None) -> bool:
    """Whether a contract fails a clause that it met. Its reason's first line lists them."""
    if run.type is not AlertType.CONTRACT_VIOLATION or before is None:
        return False
    now, earlier = ({*(it.reason or "").partition("\n")[0].split(", ")} for it in (run, before))
    return not now <= earlier


def is_old(run: Run) -> bool:
    return run.received_at - run.ran_at > _OLD


def led_by(head: Head, run: Run) -> Head:
    """Three openings within ten runs is flapping, until three results in a row are equal."""
    # One more than the ten, to know whether the first of them opened anything.
    recent = (*(head.recent or (False,)), run.is_failure)[-_FLAPPING_RUNS - 1 :]
    is_flapping = head.is_flapping
    if is_flapping and len(set(recent[-_SETTLING_RUNS:])) == 1:
        is_flapping, recent = False, (run.is_failure,)
    elif recent[-2:] == (False, True):
        openings = sum(now and not before for before, now in pairwise(recent))
        is_flapping = is_flapping or openings >= _FLAPPING_OPENINGS
    return replace(
        head,
        run_key=run.key,
        settled_ids=(),
        recent=recent,
        is_flapping=is_flapping,
        failure_count=head.failure_count + 1 if run.is_failure else 0,
    )
