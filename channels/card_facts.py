"""The named facts on a card. Those without a value are left out later."""

from channels.phrases import lasted, listed, moment
from model.alerts import AlertType
from model.catalog import EntityKind
from model.messages import AlertFacts, EntityFacts, EventFacts, IncidentFacts, Notice, NoticeKind
from model.text import counted

_FLAPPING = "It keeps failing and recovering. The next message comes when it settles."
_MAY_BE_INCOMPLETE = "May be incomplete: a data source is not reporting"


def facts_of(notice: Notice, width: int) -> list[tuple[str, str | None]]:
    about = _entity_facts(notice.entity, width)
    if notice.alert and notice.alert.type is AlertType.SOURCE_UNHEALTHY:
        # Its entity only stands in for the source, and its sentence is the warning.
        about = [each for each in about if each[0] not in ("Entity", "Lineage")]
    return [
        *_incident_facts(notice.incident, width),
        *about,
        *_alert_facts(notice.alert, notice.kind),
        *_event_facts(notice.event),
    ]


def _incident_facts(incident: IncidentFacts | None, width: int) -> list[tuple[str, str | None]]:
    if incident is None:
        return []
    facts: list[tuple[str, str | None]] = []
    if not incident.is_root:
        cause = incident.cause
        facts.append(("Cause", cause.sentence if cause else "Something upstream"))
        facts.append(("Cause's owners", listed(cause.owners, 0, width) if cause else None))
    if incident.has_followers:
        count = incident.open_count
        facts.append(
            ("Incident", counted(count, "open alert") if count else "All its alerts are over")
        )
    return [
        *facts,
        ("Flapping", _FLAPPING if incident.is_flapping else None),
        ("Assigned to", incident.assignee),
        ("Acknowledged by", incident.acknowledged_by),
    ]


def _entity_facts(entity: EntityFacts | None, width: int) -> list[tuple[str, str | None]]:
    if entity is None:
        return []
    return [
        ("Suite" if entity.kind is EntityKind.TEST_SUITE else "Entity", entity.name),
        ("Data source", entity.data_source),
        ("Namespace", entity.namespace),
        ("Owners", listed(entity.owners, 0, width)),
        ("Downstream", listed(entity.downstream, entity.downstream_count, width)),
        ("Lineage", _MAY_BE_INCOMPLETE if entity.may_lack_downstream else None),
    ]


def _alert_facts(alert: AlertFacts | None, kind: NoticeKind) -> list[tuple[str, str | None]]:
    if alert is None:
        return []
    return [
        ("Contract" if alert.type is AlertType.CONTRACT_VIOLATION else "Test", alert.test_name),
        ("Suite", alert.suite_name),
        ("Opened", moment(alert.opened_at)),
        ("Lasted" if kind.ends_an_alert else "Failing for", lasted(alert.failing_for)),
        ("Seen", counted(alert.occurrence_count, "time") if alert.occurrence_count > 1 else None),
        ("Triggered by", alert.trigger),
    ]


def _event_facts(event: EventFacts | None) -> list[tuple[str, str | None]]:
    if event is None:
        return []
    streak = event.failures_in_a_row or 0
    return [
        ("Run", event.run_name),
        ("Ended", moment(event.ended_at) if event.ended_at else None),
        ("Failures in a row", f"{streak:,}" if streak > 1 else None),
        ("By", None if event.statuses else event.actor),
        ("Rule", event.rule_name),
    ]
