"""A generic webhook: one notice as versioned JSON, signed as Standard Webhooks describes."""

import base64
import re
import secrets
from datetime import UTC, timedelta

import msgspec
from standardwebhooks import Webhook

from channels import webhook_body as body
from channels.guard import Guard
from channels.http import Http
from channels.replies import by_status
from model.errors import Invalid
from model.messages import (
    AlertFacts,
    CheckFacts,
    EntityFacts,
    EventFacts,
    Figures,
    IncidentFacts,
    Message,
    NoticeKind,
    Pace,
    QualityFacts,
    SendOutcome,
    SuiteFacts,
    WebhookTarget,
)
from model.values import utc_now

PACE = Pace(timedelta(0), burst=100, takes_digests=False)
VERSION = 1

_TYPES = {
    NoticeKind.RULE_MATCHED: "rule.matched",
    NoticeKind.SUITE_FAILED: "suite.failed",
    NoticeKind.SUITE_PASSED: "suite.passed",
    NoticeKind.QUALITY_DROPPED: "quality.dropped",
    NoticeKind.ENTITY_CHANGED: "entity.changed",
    NoticeKind.ENTITY_DELETED: "entity.deleted",
    NoticeKind.CHANNEL_FAILING: "channel.failing",
    NoticeKind.TOKEN_EXPIRING: "token.expiring",
    NoticeKind.TEST: "channel.test",
}
# The base64 of 24 to 64 bytes.
_SECRET = re.compile(r"whsec_([A-Za-z0-9+/]{4}){8,21}([A-Za-z0-9+/]{2,3}={0,2})?")


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def check(target: WebhookTarget, guard: Guard) -> None:
    guard.check(target.url)
    if not target.secrets or not all(map(_SECRET.fullmatch, target.secrets)):
        raise Invalid("A signing secret is whsec_ and then 24 to 64 bytes in base64.")


async def send(target: WebhookTarget, message: Message, http: Http) -> SendOutcome:
    content, now = render(message), utc_now()
    signatures = (
        Webhook(secret).sign(message.id, now, content.decode()) for secret in target.secrets
    )
    headers = {
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    return by_status("The receiver", await http.post(target.url, content, headers))


def type_of(kind: NoticeKind) -> str:
    return _TYPES.get(kind, f"alert.{kind.lower()}")


def render(message: Message) -> bytes:
    """Fields are spelled out, so that a change to the model cannot change the public format."""
    (notice,) = message.notices
    checks = notice.checks[: body.MAX_CHECKS] if notice.suite else notice.checks
    data: body.Data = {
        "id": message.id,
        "thread_key": message.thread_key,
        "sentence": notice.sentence,
        "note": notice.note,
        "alert": _alert(notice.alert) if notice.alert else None,
        "entity": _entity(notice.entity) if notice.entity else None,
        "incident": _incident(notice.incident) if notice.incident else None,
        "event": _event(notice.event) if notice.event else None,
        "suite": _suite(notice.suite, len(notice.checks) - len(checks)) if notice.suite else None,
        "quality": _quality(notice.quality) if notice.quality else None,
        "checks": [_check(check) for check in checks],
        "links": [{"name": link.name, "url": link.url} for link in notice.links],
    }
    kind, at = type_of(notice.kind), notice.at.astimezone(UTC)
    return msgspec.json.encode(body.Body(type=kind, version=VERSION, timestamp=at, data=data))


def _alert(alert: AlertFacts) -> body.Alert:
    return {
        "id": alert.id,
        "type": alert.type,
        "status": alert.status,
        "severity": alert.severity,
        "summary": alert.summary,
        "occurrence_count": alert.occurrence_count,
        "opened_at": alert.opened_at.astimezone(UTC),
        "failing_for_seconds": round(alert.failing_for.total_seconds()),
        "test_name": alert.test_name,
        "trigger": alert.trigger,
        "error_lines": alert.error_lines,
        "figures": _figures(alert.figures) if alert.figures else None,
    }


def _incident(incident: IncidentFacts) -> body.Incident:
    cause = incident.cause
    return {
        "id": incident.id,
        "is_root": incident.is_root,
        "root_alert_id": cause.alert_id if cause else None,
        "cause": cause.sentence if cause else "Something upstream",
        "open_alert_count": incident.open_count,
        "is_flapping": incident.is_flapping,
        "assignee": incident.assignee,
        "acknowledged_by": incident.acknowledged_by,
        "url": incident.url,
    }


def _event(event: EventFacts) -> body.Event:
    return {
        "id": event.id,
        "rule": {"id": event.rule_id, "name": event.rule_name},
        "source": event.source,
        "kinds": event.kinds,
        "name": event.name or None,
        "actor": event.actor,
        "is_bot": event.is_bot,
        "changes": event.changes,
        "statuses": event.statuses,
        "severity": event.severity,
        "failures_in_a_row": event.failures_in_a_row,
        "run_name": event.run_name,
        "started_at": event.started_at,
        "ended_at": event.ended_at,
        "error_lines": event.error_lines,
        "figures": _figures(event.figures) if event.figures else None,
    }


def _figures(figures: Figures) -> body.Figures:
    return {
        "expected": figures.expected,
        "observed": figures.observed,
        "previous": figures.previous,
        "examples": figures.examples,
    }


def _check(check: CheckFacts) -> body.Check:
    return {
        "name": check.name,
        "status": check.status,
        "severity": check.severity,
        "is_escalated": check.is_escalated,
        "sentence": check.sentence,
        "data_source": check.data_source,
        "alert_id": check.alert_id,
        "figures": _figures(check.figures) if check.figures else None,
        "url": check.url,
    }


def _suite(suite: SuiteFacts, omitted_count: int) -> body.Suite:
    return {
        "run_name": suite.run_name,
        "trigger": suite.trigger,
        "check_count": suite.check_count,
        "failed_count": suite.failed_count,
        "omitted_count": omitted_count,
    }


def _quality(quality: QualityFacts) -> body.Quality:
    return {
        "previous_score": quality.previous_score,
        "score": quality.score,
        "hidden_check_count": quality.hidden_count,
    }


def _entity(entity: EntityFacts) -> body.Entity:
    return {
        "id": entity.id,
        "oddrn": entity.oddrn,
        "name": entity.name,
        "kind": entity.kind,
        "data_source": entity.data_source,
        "namespace": entity.namespace,
        "owners": entity.owners,
        "downstream": entity.downstream[: body.MAX_NAMES],
        "downstream_count": max(entity.downstream_count, len(entity.downstream)),
        "downstream_may_be_incomplete": entity.may_lack_downstream,
    }
