from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim

from model.rules import DigestSchedule


def next_digest(schedule: DigestSchedule, after: datetime) -> datetime:
    local = after.astimezone(ZoneInfo(schedule.time_zone))
    return next(CronSim(schedule.cron, local)).astimezone(UTC)
