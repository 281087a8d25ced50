"""A suite can hold tests that a reader may not see. Their results must not tell."""

from msgspec.structs import replace

from domain.access.visibility import Sight
from domain.activity.facts import Annotator
from model.alerts import RunStatus
from model.events import Event
from model.suites import SuiteRun


def as_seen(sight: Sight, event: Event) -> Event | None:
    """A suite's run with only the visible results, or None if there are none. Else the event."""
    if not (sight.barred and isinstance(run := event.body, SuiteRun)):
        return event
    hidden = sight.hidden.ids
    results = tuple(each for each in run.results if each.test_id not in hidden)
    if len(results) in (0, len(run.results)):
        return event if results else None
    event = replace(event, body=replace(run, results=results))
    seen = Annotator(sight.store.mirror).annotated(event).facts
    is_failure_hidden = RunStatus.FAILED in set(event.facts.statuses) - set(seen.statuses)
    facts = replace(
        event.facts,
        statuses=seen.statuses,
        severity=seen.severity,
        is_held=seen.is_held,
        streak=(0, 0) if is_failure_hidden else event.facts.streak,
    )
    return replace(event, facts=facts)
