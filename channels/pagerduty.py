"""PagerDuty's Events API v2. It drops a resolve that overtakes its trigger, so order matters."""

import re
from datetime import UTC, timedelta

from msgspec.structs import replace

from channels.guard import Guard, Vendor
from channels.http import Http
from channels.replies import Reply, by_status, refusal
from channels.text import Json, inert
from channels.wording import Tone, card_of
from model.errors import Invalid
from model.messages import (
    Failure,
    Message,
    Notice,
    NoticeKind,
    NotSent,
    Pace,
    PagerDutyTarget,
    SendOutcome,
)

# A routing key takes 120 events a minute: 20 at once, and 100 earned.
PACE = Pace(timedelta(milliseconds=600), burst=20, takes_digests=False)
VENDOR = Vendor("PagerDuty", ("events.pagerduty.com", "events.eu.pagerduty.com"))
MAX_SUMMARY_BYTES = 1_024

_SEVERITIES = {Tone.WARN: "warning", Tone.FAIL: "error", Tone.CRITICAL: "critical"}


def check(target: PagerDutyTarget, guard: Guard) -> None:
    guard.check(target.url, VENDOR)
    if not re.fullmatch(r"[A-Za-z0-9]{32}", target.routing_key):
        raise Invalid("A PagerDuty integration key is 32 letters and digits.")


async def send(target: PagerDutyTarget, message: Message, http: Http) -> SendOutcome:
    (notice,) = message.notices
    key = message.thread_key or message.id
    if notice.kind.ends_an_alert:
        return await _enqueue(target, key, {"event_action": "resolve"}, http)
    if notice.kind is NoticeKind.ACKNOWLEDGED:
        return await _enqueue(target, key, {"event_action": "acknowledge"}, http)
    outcome = await _enqueue(target, key, _trigger(notice), http)
    if notice.kind is NoticeKind.TEST and not isinstance(outcome, NotSent):
        outcome = await _enqueue(target, key, {"event_action": "resolve"}, http)
        if isinstance(outcome, NotSent):
            return replace(outcome, detail=f"{outcome.detail} The test alert may still be open.")
    return outcome


async def _enqueue(target: PagerDutyTarget, key: str, event: Json, http: Http) -> SendOutcome:
    reply = await http.post(
        target.url, event | {"routing_key": target.routing_key, "dedup_key": key}
    )
    if (
        isinstance(reply, Reply)
        and reply.status == 400
        and re.search("(?i)routing.key", reply.text)
    ):
        return refusal("PagerDuty", Failure.CREDENTIALS_REFUSED, "HTTP 400")
    return by_status("PagerDuty", reply)


def _trigger(notice: Notice) -> Json:
    card, entity = card_of(notice), notice.entity
    texts = {
        "Problem": card.problem,
        "Measured": card.small_print,
        "Note": card.note,
        "Error": "\n".join(card.error_lines),
    }
    payload = {
        "summary": card.sentence.encode()[:MAX_SUMMARY_BYTES].decode(errors="ignore"),
        "source": (entity and inert(entity.data_source or entity.name, 255)) or "Tocsin",
        "severity": _SEVERITIES.get(card.tone, "info"),
        "timestamp": notice.at.astimezone(UTC).isoformat(timespec="seconds"),
        "component": entity and inert(entity.name, 255),
        "group": entity and inert(entity.namespace or "", 255),
        "class": notice.alert and notice.alert.type,
        "custom_details": dict(card.facts) | {name: text for name, text in texts.items() if text},
    }
    event: Json = {
        "event_action": "trigger",
        "payload": {name: value for name, value in payload.items() if value},
        "client": "Tocsin",
        "links": [{"href": link.url, "text": link.name} for link in card.links],
    }
    return event | {"client_url": card.links[0].url} if card.links else event
