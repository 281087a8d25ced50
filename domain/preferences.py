"""What admins set for the whole installation."""

from collections.abc import Mapping

from msgspec.structs import replace

from domain.access.session import Session
from domain.quality.watch_settings import check_tuning
from model.access import Preferences
from model.errors import Invalid


async def set_preferences(session: Session, wanted: Mapping[str, object]) -> Preferences:
    """By field name. None leaves a field as it is."""
    async with session.change() as (change, viewer):
        viewer.require_admin("change settings")
        given = {name: value for name, value in wanted.items() if value is not None}
        new = replace(change.records.preferences, **given)
        if new.source_failure_threshold < 0:
            raise Invalid("This cannot be negative.", "input", "sourceFailureThreshold")
        check_tuning(
            new.duration_deviations,
            new.overdue_margin_percent,
            "durationDeviations",
            "overdueMarginPercent",
        )
        return change.save(new)
