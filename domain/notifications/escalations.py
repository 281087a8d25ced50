"""Tells the next channel of what one has been told, and nobody has acknowledged."""

from collections import defaultdict
from collections.abc import Sequence

from domain.notifications.audiences import of_channel
from domain.notifications.incident_messages import IncidentMessages
from domain.notifications.round import Round
from domain.state.store import Store
from model.alerts import Alert
from model.channels import Escalation
from model.incidents import IncidentEvent, TimelineEntry, TimelineKind
from model.messages import NoticeKind
from model.routing import AudienceKind
from model.text import counted
from persistence import alerts, briefings, incidents

_AT_ONCE = 1_000

# By incident and channel.
_Noted = dict[tuple[int, int], IncidentEvent]


async def announce(store: Store, events: Sequence[IncidentEvent]) -> None:
    """Wakes subscribers. A round cannot, as it must not hold the log's lock."""
    async with store.change() as change:
        for event in events:
            if fault := change.mirror.faults.get(event.alert_ids[0]):
                change.log(event, *fault.entity_ids)


class Escalations:
    def __init__(self, this_round: Round) -> None:
        self._round, self._records = this_round, this_round.store.mirror.records
        self._messages = IncidentMessages(this_round)

    async def send_due(self) -> list[IncidentEvent]:
        """Returns what to `announce` once the round has committed."""
        this_round, records = self._round, self._records
        due = await briefings.to_escalate(this_round.sql, this_round.now, _AT_ONCE)
        if not due:
            return []
        escalations: dict[tuple[int, str], Escalation | None] = {}
        for briefing in due:
            channel = records.live_channel(briefing.audience.channel_id)
            escalations[briefing.thread_id, briefing.destination] = (
                channel.escalation if channel else None
            )
            self._messages.briefings.keep(briefing, escalate_at=None)
        wanted: defaultdict[int, set[Escalation]] = defaultdict(set)
        for listener in await briefings.waiting_in(this_round.sql, {e.thread_id for e in due}):
            if escalation := escalations.get((listener.thread_id, listener.destination)):
                wanted[listener.alert_id].add(escalation)
        noted: _Noted = {}
        for alert in await self._messages.load(await alerts.by_id(this_round.sql, wanted)):
            if alert.is_open and not self._messages.briefings.incidents.of(alert).acknowledged_at:
                for escalation in wanted[alert.id]:
                    self._escalate(alert, escalation, noted)
        return list(noted.values())

    def _escalate(self, alert: Alert, escalation: Escalation, noted: _Noted) -> None:
        heard, target = self._messages.briefings, self._records.live_channel(escalation.channel_id)
        found = self._messages.tell(
            of_channel(AudienceKind.ESCALATION, target) if target else (),
            alert,
            NoticeKind.UNACKNOWLEDGED,
            f"Not acknowledged within {counted(escalation.after_minutes, 'minute')}. ",
            lambda audience: heard.of_failure(alert, audience, alert.severity, is_urgent=True),
        )
        incident = heard.incidents.of(alert)
        key = (incident.id, escalation.channel_id)
        delivery_id = next((each.delivery_id for each in found if each.delivery_id), None)
        if delivery_id and key not in noted:
            # A round has no place in the log, so its entries are numbered apart.
            entry = TimelineEntry(
                key[0], TimelineKind.ESCALATED, self._round.now, -delivery_id, channel_id=key[1]
            )
            incidents.put_entry(self._round.writes, entry)
            noted[key] = IncidentEvent(entry, (alert.id,), incident.assignee_id)
