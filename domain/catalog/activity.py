"""An entity's events, as a person reads them."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from domain.access.visibility import Sight
from domain.alerts.wording import describe_findings
from domain.quality.check_wording import number, tally
from model.events import (
    Activity,
    ActivityKind,
    AlertChange,
    EntityChange,
    Event,
    FailureHeld,
    SchemaBreak,
)
from model.halts import HaltConfig
from model.paging import BigInteger, Page, PageRequest
from model.quality import QualityDrop
from model.suites import SuiteRun
from model.text import MAX_SUMMARY, one_line
from persistence import log


def _describe_halts(config: HaltConfig) -> str:
    halts = [f"{halt.type} until {halt.ends_at:%Y-%m-%d %H:%M} UTC" for halt in config.halts]
    return f"Halted {', '.join(halts)}." if halts else "Cleared all halts."


def _read(sight: Sight, event: Event) -> Activity:
    common = (event.at, event.actor_id)
    match event.body:
        case AlertChange(kind=kind, alert=alert):
            what = ActivityKind[f"ALERT_{kind}"]
            return Activity(event.position, what, *common, alert.summary, alert_id=alert.id)
        case EntityChange(kind=entity_kind, aspects=aspects):
            changed = f": {', '.join(aspects).lower()}" if aspects else ""
            summary = f"{entity_kind.capitalize()}{changed}."
            return Activity(event.position, ActivityKind[f"ENTITY_{entity_kind}"], *common, summary)
        case SchemaBreak(findings=findings, is_held=is_held):
            seen = sight.findings(findings)
            summary = one_line(f"Changed incompatibly: {describe_findings(seen)}", MAX_SUMMARY)
            what = ActivityKind.SCHEMA_BROKEN
            return Activity(event.position, what, *common, summary, None, seen, is_held)
        case FailureHeld(summary=summary, alert_id=alert_id):
            what = ActivityKind.FAILURE_HELD
            return Activity(event.position, what, *common, summary, alert_id, is_held=True)
        case SuiteRun(results=results):
            hidden = sight.hidden.ids
            failed = [each.severity is not None for each in results if each.test_id not in hidden]
            summary = f"{tally(sum(failed), len(failed)).capitalize()}."
            return Activity(event.position, ActivityKind.SUITE_RAN, *common, summary)
        case QualityDrop() as drop:
            what, summary = ActivityKind.QUALITY_DROPPED, f"Quality fell to {number(drop.score)}%."
            return Activity(event.position, what, *common, summary, drop.alert_id, (), drop.is_held)
        case HaltConfig() as config:
            what = ActivityKind.HALTS_CHANGED
            return Activity(event.position, what, *common, _describe_halts(config))
    raise TypeError(f"{type(event.body).__name__} is not an event of an entity")


async def pages_of(
    sight: Sight, entity_ids: Sequence[int], request: PageRequest
) -> list[Page[Activity]]:
    store = sight.store
    beyond_the_end = store.mirror.end.position + 1
    before = min(request.start(BigInteger) or beyond_the_end, beyond_the_end)
    found = defaultdict(list)
    for event in await log.of_entities(
        store.database.readers, entity_ids, sight.hidden, before, request.limit
    ):
        found[event.entity_id].append(_read(sight, event))
    return [Page(request, found[each], attrgetter("position")) for each in entity_ids]
