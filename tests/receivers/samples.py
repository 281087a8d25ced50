"""Messages to send to the receivers, and a sender that trusts them."""

from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from channels.outbound import Outbound
from model.alerts import AlertStatus, AlertType
from model.catalog import EntityKind
from model.messages import AlertFacts, EntityFacts, Message, Notice, NoticeKind
from model.severity import Severity
from model.shapes import Link
from tests.receivers.base import client_tls

AT = datetime(2027, 1, 31, 9, 30, tzinfo=UTC)
LIST_URL = "https://tocsin.example/alerts"
ALERT = AlertFacts(
    id="alert_7",
    type=AlertType.FAILED_JOB,
    status=AlertStatus.OPEN,
    severity=Severity.FAIL,
    summary="Job load_orders failed: Disk full",
    occurrence_count=3,
    opened_at=AT - timedelta(hours=2, minutes=5),
    failing_for=timedelta(hours=2, minutes=5, seconds=0.123456),
    trigger="schedule",
    error_lines=("OSError: [Errno 28] No space left on device", '  File "load.py", line 41'),
)
ENTITY = EntityFacts(
    id="entity_3",
    oddrn="//airflow/host/prod/dags/orders/tasks/load_orders",
    name="load_orders",
    kind=EntityKind.JOB,
    data_source="Airflow",
    namespace="Zürich 売上",
    owners=("ana", "data-platform"),
    downstream=("public.orders", "public.revenue"),
    downstream_count=14,
)
LINKS = (Link("Open the alert", f"{LIST_URL}/7"), Link("Run log", "https://ci.example/?a=1&b=2"))


def notice(kind=NoticeKind.OPENED, severity=Severity.FAIL, **changes):
    alert = replace(ALERT, severity=severity)
    sentence = "Job load_orders succeeded again." if kind.ends_an_alert else ALERT.summary
    return replace(Notice(kind, AT, sentence, alert, ENTITY, LINKS), **changes)


def message(*notices, id="msg_1", **fields):
    thread_key = "alert_7" if len(notices) <= 1 else None
    return Message(id, notices or (notice(),), LIST_URL, thread_key, **fields)


def saying(text, links=LINKS, count=1):
    """A critical notice with `text` wherever a producer can write, `count` times in each list."""
    alert = replace(
        ALERT,
        severity=Severity.CRITICAL,
        summary=f"a {text}",
        test_name=text,
        trigger=text,
        error_lines=(text,) * count,
    )
    names = (text,) * count
    entity = replace(
        ENTITY, name=text, data_source=text, namespace=text, owners=names, downstream=names
    )
    return notice(sentence=text, note=text, alert=alert, entity=entity, links=links)


@asynccontextmanager
async def outbound(*allow, smtp_url=None, mail_from="alerts@tocsin.example"):
    sender = Outbound(allow, smtp_url, mail_from, tls=client_tls())
    try:
        yield sender
    finally:
        await sender.close()
