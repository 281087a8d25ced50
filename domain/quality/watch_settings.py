"""Which jobs are watched, and how."""

from typing import NamedTuple
from zoneinfo import ZoneInfoNotFoundError

from cronsim import CronSimError
from msgspec.structs import replace
from pyroaring import AbstractBitMap, BitMap

from domain.access.session import Session
from domain.quality.timing_rules import cron_times
from domain.state.mirror import Mirror
from model.catalog import Entity, EntityKind
from model.errors import Invalid
from model.text import MAX_NAME, clean_optional
from model.watches import DEFAULT_DEVIATIONS, JobWatch
from persistence import job_checks

_LONGEST_CADENCE_SECONDS = 366 * 86_400


class Watching(NamedTuple):
    """None where the job is not watched for that."""

    deviations: float | None
    margin_percent: float | None


def _followed(mirror: Mirror) -> BitMap:
    records = mirror.records
    acted_for = {each for user in records.users if user.is_active for each in user.owner_ids}
    with_recipients = BitMap(each.id for each in records.recipient_configs if each.recipients)
    return mirror.index.by_owner.having(acted_for) | with_recipients


def candidates(mirror: Mirror) -> AbstractBitMap:
    """At least every entity that is watched. The checks find out which are jobs."""

    def compute() -> BitMap:
        on_request = BitMap(each.id for each in mirror.records.job_watches)
        return (_followed(mirror) | on_request) - mirror.index.deleted

    return mirror.entity_set("watch candidates", compute).ids


def watching(mirror: Mirror, job: Entity) -> Watching:
    """A false alarm costs trust, so unasked only top-level jobs that are followed are watched."""
    records, preferences = mirror.records, mirror.records.preferences
    watch = records.job_watch(job.id)
    groups = records.entities.each(
        {*mirror.index.groups_by_member.having([job.id]), *job.group_ids}
    )
    is_unasked = (
        job.id in mirror.entity_set("followed", lambda: _followed(mirror)).ids
        # A suite's successes may be only its recoveries, which are no cadence.
        and job.kind is not EntityKind.TEST_SUITE
        and all(group.kind is not EntityKind.DAG for group in groups)
    )
    for_duration = watch.watches_duration
    if for_duration is None:
        is_on_for_all = preferences.watches_duration and preferences.duration_deviations > 0
        for_duration = bool(watch.deviations) or (is_unasked and is_on_for_all)
    for_overdue = watch.watches_overdue
    if for_overdue is None:
        is_tuned = watch.has_schedule or watch.margin_percent is not None
        for_overdue = is_tuned or (is_unasked and preferences.watches_overdue)
    margin = (
        preferences.overdue_margin_percent if watch.margin_percent is None else watch.margin_percent
    )
    return Watching(
        (watch.deviations or preferences.duration_deviations or DEFAULT_DEVIATIONS)
        if for_duration and watch.deviations != 0 and not job.is_deleted
        else None,
        margin if for_overdue and not job.is_deleted else None,
    )


def check_tuning(deviations: float | None, margin_percent: float | None, *fields: str) -> None:
    if deviations and not 1 <= deviations <= 100:
        raise Invalid("Give from 1 to 100, or 0 for off.", "input", fields[0])
    if margin_percent is not None and not 0 <= margin_percent <= 1_000:
        raise Invalid("Give from 0 to 1,000.", "input", fields[1])


def _check_schedule(watch: JobWatch) -> None:
    if (
        watch.cadence_seconds is not None
        and not 60 <= watch.cadence_seconds <= _LONGEST_CADENCE_SECONDS
    ):
        raise Invalid("Give from 60 seconds to a year.", "input", "cadenceSeconds")
    if watch.cron and watch.cadence_seconds:
        raise Invalid("Give a cadence or a cron schedule, not both.", "input", "cron")
    try:
        if watch.cron and not cron_times(watch, watch.set_at):
            raise Invalid("This schedule never comes.", "input", "cron")
    except CronSimError as error:
        raise Invalid(f"This is not a cron schedule: {error}.", "input", "cron") from None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Invalid("Name a zone such as Europe/Paris.", "input", "timeZone") from None


async def set_watch(session: Session, wanted: JobWatch) -> Entity:
    async with session.change() as (change, viewer):
        job = viewer.entity_to_work(wanted.id, "entityId")
        cron, time_zone = (
            clean_optional(each, MAX_NAME) for each in (wanted.cron, wanted.time_zone)
        )
        watch = replace(wanted, set_at=change.now, cron=cron, time_zone=time_zone)
        check_tuning(watch.deviations, watch.margin_percent, "deviations", "marginPercent")
        _check_schedule(watch)
        change.save(watch)
        await job_checks.enlist(change.sql, [job.id], change.now)
        return job
