"""An occurrence's text, as one reader may have it."""

from domain.access.visibility import Sight
from domain.alerts.wording import with_dropped_links
from model.alerts import Occurrence, SchemaChangeDetails


def description_seen(sight: Sight, occurrence: Occurrence) -> str:
    if isinstance(occurrence.details, SchemaChangeDetails):
        return with_dropped_links(
            occurrence.description, sight.findings(occurrence.details.findings)
        )
    return occurrence.description
