"""What admins set for the whole installation."""

from collections.abc import Mapping

from msgspec.structs import replace

from domain.access.session import Session
from domain.quality.watch_settings import check_tuning
from model.access import Preferences
from model.errors import Invalid
from model.text import http_link


async def set_preferences(session: Session, wanted: Mapping[str, object]) -> Preferences:
    """By field name. None leaves a field as it is."""
    async with session.change() as (change, viewer):
        viewer.require_admin("change settings")
        given = {name: value for name, value in wanted.items() if value is not None}
        new = replace(change.records.preferences, **given)
        if "base_url" in given:
            typed = (new.base_url or "").strip().rstrip("/")
            if typed and (not http_link(typed) or {"?", "#"} & set(typed)):
                raise Invalid(
                    "Give an address such as https://tocsin.example.com.", "input", "baseUrl"
                )
            new = replace(new, base_url=typed or None)
        if new.source_failure_threshold < 0:
            raise Invalid("This cannot be negative.", "input", "sourceFailureThreshold")
        check_tuning(
            new.duration_deviations,
            new.overdue_margin_percent,
            "durationDeviations",
            "overdueMarginPercent",
        )
        return change.save(new)
