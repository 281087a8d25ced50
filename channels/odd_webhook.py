"""ODD Platform's generic webhook, for receivers that were written for it. It is not signed."""

from datetime import UTC, datetime

from channels.guard import Guard
from channels.http import Http
from channels.replies import by_status
from channels.text import Json
from model import odd
from model.alerts import AlertType
from model.catalog import EntityKind
from model.ids import number_in
from model.messages import (
    EntityFacts,
    Failure,
    Message,
    Notice,
    NoticeKind,
    NotSent,
    OddFacts,
    OddWebhookTarget,
    SendOutcome,
)

# The format has no word for a test. The end of an alert that never was wakes nobody.
_NOBODY = EntityFacts("entity_0", "", "Tocsin channel test", EntityKind.JOB)


def check(target: OddWebhookTarget, guard: Guard) -> None:
    guard.check(target.url)


async def send(target: OddWebhookTarget, message: Message, http: Http) -> SendOutcome:
    (notice,) = message.notices
    if notice.kind is NoticeKind.TEST:
        facts = OddFacts(0, AlertType.FAILED_JOB, ((notice.at, notice.sentence),), _NOBODY)
        body = _body(odd.EVENT_TYPES[NoticeKind.RECOVERED], notice, facts)
    elif message.odd:
        body = _body(odd.EVENT_TYPES[notice.kind], notice, message.odd)
    else:
        return NotSent(Failure.WITHDRAWN, "ODD's format has no form for this.", is_final=True)
    return by_status("The receiver", await http.post(target.url, body, {"webhook-id": message.id}))


def _body(event_type: str, notice: Notice, facts: OddFacts) -> Json:
    return {
        "alert_type": facts.alert_type,
        "event_type": event_type,
        "event_at": _time(notice.at),
        "updated_by": facts.updated_by,
        "alert_chunks": [
            {"alert_id": facts.alert_id, "created_at": _time(at), "description": description}
            for at, description in facts.chunks
        ],
        "data_entity": _entity(facts.entity),
        "downstream": [_entity(each) for each in facts.downstream],
    }


def _time(moment: datetime) -> list[int]:
    """As Jackson writes a LocalDateTime: down to nanoseconds."""
    utc = moment.astimezone(UTC)
    return [*utc.timetuple()[:6], utc.microsecond * 1_000]


def _entity(entity: EntityFacts) -> Json:
    return {
        "id": number_in(entity.id),
        "name": entity.name,
        "type": odd.type_name(entity.kind),
        "data_source_name": entity.data_source,
        "namespace_name": entity.namespace,
        "owners": [{"owner_name": name, "title_name": None} for name in entity.owners],
    }
