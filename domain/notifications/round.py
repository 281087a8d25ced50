"""One transaction of the router: the verdicts on some events, and the deliveries they make."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from domain.notifications import verdicts
from domain.notifications.audiences import Audiences
from domain.notifications.notices import Notices, Reader
from domain.notifications.verdicts import Circumstances
from domain.state.store import Store
from model.catalog import Entity
from model.messages import Notice
from model.routing import Audience, Delivery, Reason, Verdict
from persistence import outbox, routing
from persistence.database import Sql
from persistence.routing import RouterState
from persistence.rows import Writes


class Subject(NamedTuple):
    """What a delivery is about."""

    write: Callable[[Reader], Notice]
    alert_id: int | None = None
    # Deliveries with the same title go to each destination as one digest.
    title: str | None = None


class Round:
    def __init__(
        self, store: Store, sql: Sql, state: RouterState, base_url: str, is_sending: bool
    ) -> None:
        self.store = store
        self.sql = sql
        self.now = store.clock()
        self.is_sending = is_sending
        self.audiences = Audiences(store)
        self.notices = Notices(store, base_url)
        self.writes = Writes()
        self.deliveries: list[Delivery] = []
        # How far the log is routed once this commits.
        self.position = state.position
        self._state = state
        self._digests: dict[tuple[str, str], int] = {}

    def _reader(self, audience: Audience) -> Reader:
        sight = self.audiences.sight_of(audience)
        channel = self.store.mirror.records.channels.get(audience.channel_id)
        return (
            Reader(sight, channel.shows_owners, channel.downstream_depth)
            if channel
            else Reader(sight)
        )

    def _deliver(
        self, audience: Audience, destination: str, about: Sequence[Entity], subject: Subject
    ) -> int:
        delivery_id = self._state.last_delivery_id + len(self.deliveries) + 1
        channel = self.store.mirror.records.channels.get(audience.channel_id)
        title = subject.title if channel is None or channel.kind.is_for_people else None
        self.deliveries.append(
            Delivery(
                id=delivery_id,
                destination=destination,
                notice=subject.write(self._reader(audience)),
                created_at=self.now,
                queued_at=self.now,
                due_at=self.now,
                channel_id=audience.channel_id,
                alert_id=subject.alert_id,
                entity_ids=tuple(entity.id for entity in about),
                title=title,
                audience=audience,
                message_id=self._digests.setdefault((destination, title), delivery_id)
                if title
                else None,
            )
        )
        return delivery_id

    def tell(
        self,
        audiences: Iterable[Audience],
        about: Sequence[Entity],
        circumstances: Circumstances,
        subject: Subject,
    ) -> list[Verdict]:
        """Judge each audience, and deliver once to each destination that is to be told."""
        channels, found = self.store.mirror.records.channels, []
        told: dict[str, int] = {}
        # A person's own mail must not hang on a channel that they are also in.
        for audience in sorted(audiences, key=lambda each: each.user_id is None):
            channel, destination = channels.get(audience.channel_id), audience.destination
            is_visible = self.audiences.may_learn_of(audience, about, circumstances.is_ending)
            reason = verdicts.judge(audience, channel, is_visible, circumstances)
            if reason is not Reason.TOLD or destination is None:
                found.append(Verdict(audience, reason))
            elif destination in told:
                found.append(Verdict(audience, Reason.TOLD_ANOTHER_WAY, told[destination]))
            else:
                told[destination] = self._deliver(audience, destination, about, subject)
                found.append(Verdict(audience, reason, told[destination]))
        return found

    async def finish(self) -> None:
        last_id = self._state.last_delivery_id + len(self.deliveries)
        state = replace(self._state, position=self.position, last_delivery_id=last_id)
        if state != self._state:
            routing.put_state(self.writes, state)
        await outbox.add(self.sql, self.writes, self.deliveries)
        await self.writes.send(self.sql)
