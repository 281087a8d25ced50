"""Gives each event of a change its source, its kinds, and the facts that rules read."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from domain.activity import remarks
from domain.activity.entity_facts import EntityFacts
from domain.activity.sources import OF_RESULTS, source_of
from domain.alerts.run_rules import could_not_execute
from domain.incidents.dating_rules import EACH_IS_NEW
from domain.state.mirror import Mirror
from domain.state.records import Records
from model.access import User
from model.activity import BROKEN, ActivityKind, Aspect, RuleSource
from model.alerts import AlertType, RunStatus, StatusReason
from model.catalog import DataSource, EntityKind
from model.environments import environment_of
from model.events import (
    AlertChange,
    AlertEventKind,
    EntityChange,
    EntityEventKind,
    Event,
    FailureHeld,
    PollRecorded,
    Remarked,
    RunRecorded,
    SchemaBreak,
)
from model.halts import HaltConfig, MaintenanceWindow
from model.incidents import IncidentEvent, TimelineKind
from model.quality import QualityDrop
from model.runs import Run
from model.severity import Severity, worst
from model.suites import SuiteRun

_FIXED = (StatusReason.RECOVERED, StatusReason.RESOLVED_BY_HAND)
_DECISIVE = (RunStatus.SUCCESS, RunStatus.FAILED)
_UNTOLD = (AlertEventKind.UPDATED, AlertEventKind.DELETED)
_RECURRENCES = (AlertEventKind.RECURRED, AlertEventKind.ESCALATED)
_OF_USERS = {
    Aspect.NAME: "name",
    Aspect.ROLE: "role",
    Aspect.EMAIL: "email",
    Aspect.OWNERS: "owner_ids",
}
_WORKED = {
    TimelineKind.ACKNOWLEDGED: ActivityKind.INCIDENT_ACKNOWLEDGED,
    TimelineKind.ASSIGNED: ActivityKind.INCIDENT_ASSIGNED,
}


class _Meaning(NamedTuple):
    source: RuleSource | None
    kinds: tuple[ActivityKind, ...]
    facts: dict[str, Any]


def _end_of_run_behind(change: AlertChange, runs: Sequence[Run]) -> datetime | None:
    """`runs` came in the same commit. Without one, the cause is another, such as a halt's end."""
    alert = change.alert
    if alert.status_reason is StatusReason.RECOVERED:
        behind = [run for run in runs if run.status is RunStatus.SUCCESS]
    else:
        behind = [run for run in runs if run.is_failure and run.ran_at == alert.last_occurred_at]
    return max((run.ended_at for run in behind if run.ended_at), default=None)


def _unheard(change: AlertChange) -> tuple[datetime, datetime] | None:
    alert, earlier = change.alert, change.earlier
    if earlier and change.kind in _RECURRENCES and alert.type in OF_RESULTS:
        span = (earlier.last_occurred_at, min(alert.created_at, alert.last_occurred_at))
        return span if span[0] < span[1] and not change.is_history else None
    return None


def _of_alert(change: AlertChange, runs: Sequence[Run]) -> _Meaning:
    alert, kinds = change.alert, [ActivityKind[f"ALERT_{change.kind}"]]
    if change.ends_incident:
        is_fixed = alert.status_reason in _FIXED
        kinds.append(ActivityKind.TASK_RESOLVED if is_fixed else ActivityKind.TASK_CLOSED)
    is_repeat = change.kind is AlertEventKind.RECURRED and alert.type not in EACH_IS_NEW
    is_untold = change.kind in _UNTOLD or alert.type is AlertType.QUALITY_DROP
    facts = {
        "severity": alert.severity,
        "environment": alert.environment,
        "alert_type": alert.type,
        "alert_id": alert.id,
        "incident_id": alert.incident_id,
        "is_news": alert.is_open and not (is_repeat or change.is_history),
        "is_late": change.is_history or change.is_old,
        "ended_at": _end_of_run_behind(change, runs),
        "unheard": _unheard(change),
        "assignee_id": change.assignee_id,
    }
    return _Meaning(None if is_untold else RuleSource.ALERT, tuple(kinds), facts)


def _of_incident(event: IncidentEvent) -> _Meaning:
    entry = event.entry
    facts = {
        "incident_id": entry.incident_id,
        "assignee_id": event.assignee_id,
        "mentioned_ids": entry.user_ids,
    }
    if entry.kind is TimelineKind.COMMENTED:
        thread = (
            ActivityKind.THREAD_CREATED if event.is_first_comment else ActivityKind.THREAD_UPDATED
        )
        return _Meaning(RuleSource.CONVERSATION, (ActivityKind.POST_CREATED, thread), facts)
    if entry.kind is TimelineKind.COMMENT_EDITED:
        return _Meaning(RuleSource.CONVERSATION, (ActivityKind.POST_UPDATED,), facts)
    if entry.kind in _WORKED:
        return _Meaning(RuleSource.TASK, (_WORKED[entry.kind],), facts)
    return _Meaning(None, (ActivityKind.INCIDENT_UPDATED,), facts)


def _of_suite_run(run: SuiteRun) -> _Meaning:
    """Halted checks do not count."""
    results = [each for each in run.results if not each.is_halted] or run.results
    statuses = {RunStatus.FAILED if each.severity else RunStatus.SUCCESS for each in results}
    statuses.update(RunStatus.ABORTED for each in results if each.could_not_execute)
    facts = {
        "statuses": tuple(sorted(statuses)),
        "ended_at": max(each.at for each in run.results),
        "streak": run.streak,
        "severity": worst(each.severity for each in results),
        "is_held": all(each.is_halted for each in results),
    }
    return _Meaning(
        RuleSource.TEST_SUITE, (ActivityKind.SUITE_RAN, ActivityKind.RESULT_REPORTED), facts
    )


class Annotator:
    """Make it after the last edit."""

    def __init__(self, mirror: Mirror, draft: Records | None = None) -> None:
        self._before, self._records = mirror.records, draft or mirror.records
        self._entity_facts = EntityFacts(mirror, draft)
        self._held_breaks: set[int | None] = set()
        self._runs: defaultdict[tuple[int, AlertType], list[Run]] = defaultdict(list)

    def _of_result(self, recorded: RunRecorded) -> _Meaning:
        run, entities = recorded.run, self._records.entities
        job = entities[run.job_id]
        self._runs[job.id, run.type].append(run)
        is_broken = run.type is AlertType.FAILED_DQ_TEST and could_not_execute(run)
        settings = [each.severity or Severity.FAIL for each in entities.each(job.dataset_ids)]
        facts = {
            "environment": environment_of(job.oddrn),
            "statuses": BROKEN if is_broken else (run.status,),
            "ended_at": run.ended_at,
            "streak": recorded.streak,
            "is_late": recorded.is_late,
            "is_held": recorded.is_held,
            "severity": (run.severity or job.severity or worst(settings) or Severity.FAIL)
            if run.is_failure
            else None,
        }
        is_suite = job.kind is EntityKind.TEST_SUITE
        # A suite's own success says only that it ran. Its results follow as its run.
        source = (
            (RuleSource.TEST_SUITE if run.is_failure else None)
            if is_suite
            else OF_RESULTS[run.type]
        )
        return _Meaning(source, (ActivityKind.RESULT_REPORTED,), facts)

    def _of_source(self, source_id: int, kind: ActivityKind, **facts: object) -> _Meaning:
        """Its owners and domains are those of the entity with its ODDRN, if there is one."""
        source = self._records.sources[source_id]
        entity = self._records.entities.find(source.oddrn)
        own = self._entity_facts.of_ids((entity.id,) if entity else ())
        facts |= {name: getattr(own, name) for name in ("owner_ids", "tag_ids", "domains")}
        facts |= {"name": source.name, "data_source_id": source.id}
        facts["environment"] = source.environment
        return _Meaning(RuleSource.INGESTION_PIPELINE, (kind,), facts)

    def _of_user(self, user: User) -> _Meaning:
        before = self._before.users.get(user.id)
        kind = ActivityKind.ENTITY_UPDATED if before else ActivityKind.ENTITY_CREATED
        if before and before.is_active != user.is_active:
            kind = (
                ActivityKind.ENTITY_RESTORED if user.is_active else ActivityKind.ENTITY_SOFT_DELETED
            )
        aspects = tuple(
            aspect
            for aspect, field in _OF_USERS.items()
            if kind is ActivityKind.ENTITY_UPDATED
            and getattr(before, field) != getattr(user, field)
        )
        return _Meaning(RuleSource.USER, (kind,), {"name": user.name, "aspects": aspects})

    def _meaning(self, event: Event) -> _Meaning | None:
        facts: dict[str, object]
        match event.body:
            case RunRecorded() as recorded:
                return self._of_result(recorded)
            case AlertChange(alert=alert) as change:
                reporter_id = alert.test_id or alert.entity_id
                return _of_alert(change, self._runs.get((reporter_id, alert.type), ()))
            case EntityChange(kind=EntityEventKind.PURGED, kinds=kinds, entity=entity):
                before = self._before.entities[entity.id]
                return _Meaning(source_of(before), kinds, asdict(self._entity_facts.of(before)))
            case EntityChange(kinds=kinds, aspects=aspects, entity=entity) if kinds:
                is_held = entity.id in self._held_breaks and Aspect.COLUMNS in aspects
                changed = aspects if kinds[0] is ActivityKind.ENTITY_UPDATED else ()
                return _Meaning(source_of(entity), kinds, {"aspects": changed, "is_held": is_held})
            case SuiteRun() as run:
                return _of_suite_run(run)
            case IncidentEvent() as worked if event.entity_id:
                return _of_incident(worked)
            case PollRecorded() as poll:
                facts = {"statuses": (poll.status,), "streak": poll.streak, "is_held": poll.is_held}
                facts["is_late"] = poll.status in _DECISIVE and poll.streak is None
                return self._of_source(poll.source_id, ActivityKind.RESULT_REPORTED, **facts)
            case Remarked(source_id=source_id, remark=remark):
                facts = remarks.facts_of(self._records, remark)
                environment = self._records.sources[source_id].environment
                facts |= {"data_source_id": source_id, "environment": environment}
                return _Meaning(remark.source, remark.kinds, facts)
            case DataSource(id=source_id, oddrn=oddrn, description=description):
                entity_of = self._records.entities.find(oddrn)
                if entity_of and entity_of.kind is EntityKind.INGESTION_PIPELINE:
                    # That entity's events say it.
                    return None
                known = self._before.sources.get(source_id)
                kind = ActivityKind.ENTITY_UPDATED if known else ActivityKind.ENTITY_CREATED
                is_described = known and known.description != description
                aspects = (Aspect.DESCRIPTION,) if is_described else ()
                return self._of_source(source_id, kind, aspects=aspects)
            case User() as user:
                return self._of_user(user)
            case SchemaBreak(is_held=is_held):
                self._held_breaks.update([event.entity_id] * is_held)
                return _Meaning(None, (ActivityKind.SCHEMA_BROKEN,), {"is_held": is_held})
            case FailureHeld(alert_id=alert_id):
                return _Meaning(
                    None, (ActivityKind.FAILURE_HELD,), {"is_held": True, "alert_id": alert_id}
                )
            case QualityDrop(is_held=is_held, alert_id=alert_id):
                facts = {"is_held": is_held, "alert_id": alert_id, "environment": None}
                return _Meaning(RuleSource.ALL, (ActivityKind.QUALITY_DROPPED,), facts)
            case HaltConfig():
                return _Meaning(RuleSource.ALL, (ActivityKind.HALTS_CHANGED,), {})
            case MaintenanceWindow(target=target):
                facts = {"data_source_id": target.source_id} if target.source_id else {}
                return _Meaning(RuleSource.ALL, (ActivityKind.HALTS_CHANGED,), facts)
        return None

    def annotated(self, event: Event) -> Event:
        meaning = self._meaning(event)
        if meaning is None:
            return event
        author = event.facts.author
        is_bot = event.facts.is_bot if author else self._records.users.get(event.actor_id) is None
        meaning.facts.update(is_bot=is_bot, author=author)
        facts = replace(self._entity_facts.of_ids(event.entity_ids), **meaning.facts)
        return replace(event, source=meaning.source, kinds=meaning.kinds, facts=facts)
