"""One transaction of the router: the verdicts on some events, and the deliveries they make."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from domain.notifications import verdicts
from domain.notifications.audiences import Audiences
from domain.notifications.notices import Notices, Reader
from domain.notifications.verdicts import Circumstances
from domain.rules.destinations import Destinations
from domain.rules.matching import rule_book
from domain.state.store import Store
from model import odd
from model.catalog import Entity
from model.channels import ChannelKind
from model.events import Event
from model.messages import Notice, NoticeKind
from model.routing import Audience, Decision, Delivery, Reason, Verdict
from persistence import outbox, routing
from persistence.database import Sql
from persistence.routing import RouterState
from persistence.rows import Writes


class Routing(NamedTuple):
    """How a delivery travels with others."""

    bundle: str | None = None
    thread_id: int | None = None
    # Set for one that waits for a digest: of its thread, or else of a rule.
    due_at: datetime | None = None


def _alone(_: Audience) -> Routing:
    return Routing()


class Subject(NamedTuple):
    """What a delivery is about."""

    write: Callable[[Reader], Notice]
    alert_id: int | None = None
    # Deliveries with the same title go to each destination as one digest.
    title: str | None = None
    # The last word, on an audience that nothing else keeps it from.
    arrange: Callable[[Audience], Routing | Reason] = _alone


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
        self.rules = rule_book(store.mirror)
        self.destinations = Destinations(store.mirror, self.audiences)
        self.decisions: dict[int, Decision] = {}
        self.writes = Writes()
        self.deliveries: list[Delivery] = []
        # How far the log is routed once this commits.
        self.position = state.position
        self._state = state
        self._digests: dict[tuple[str, str], int] = {}

    def reader(self, audience: Audience) -> Reader:
        channel = self.store.mirror.records.channels.get(audience.channel_id)
        return Reader(self.audiences.sight_of(audience), audience, channel)

    def circumstances(self, event: Event) -> Circumstances:
        is_paused = self.store.mirror.records.is_paused(event.facts.environment)
        return Circumstances(self.is_sending, is_environment_paused=is_paused)

    def deliver(
        self, audience: Audience, about: Sequence[Entity], subject: Subject, way: Routing
    ) -> int:
        delivery_id = self._state.last_delivery_id + len(self.deliveries) + 1
        destination = audience.destination or ""
        is_for_people = self.audiences.kind_of_channel(audience).is_for_people
        title = subject.title if is_for_people else None
        # For people, bundles are made up as they are sent, so that a storm can still merge them.
        is_scheduled = way.due_at is not None and way.thread_id is None
        message = None if is_scheduled else title if is_for_people else way.bundle
        notice = subject.write(self.reader(audience))
        if way.due_at and not is_scheduled:
            notice = replace(notice, kind=NoticeKind.FOLLOWED)
        self.deliveries.append(
            Delivery(
                id=delivery_id,
                destination=destination,
                notice=notice,
                created_at=self.now,
                queued_at=way.due_at if way.due_at and is_scheduled else self.now,
                due_at=way.due_at or self.now,
                thread_id=way.thread_id,
                channel_id=audience.channel_id,
                alert_id=subject.alert_id,
                entity_ids=tuple(entity.id for entity in about),
                title=title,
                bundle=way.bundle,
                audience=audience,
                message_id=self._digests.setdefault((destination, message), delivery_id)
                if message
                else None,
            )
        )
        return delivery_id

    def delivery(self, delivery_id: int) -> Delivery:
        return self.deliveries[delivery_id - self._state.last_delivery_id - 1]

    def of_rules(self, event: Event) -> list[Audience]:
        rules = self.rules.matching(event)
        return [
            each for rule in rules for each in self.destinations.of(rule, event) if not rule.digest
        ]

    def decide(
        self,
        position: int,
        kind: str,
        found: Sequence[Verdict],
        alert_id: int | None = None,
        is_addition: bool = False,
    ) -> None:
        # An opening that concerned nobody is kept too, so that "why not me?" has an answer.
        if found or kind is NoticeKind.OPENED:
            decision = Decision(position, alert_id, self.now, kind, tuple(found))
            if (earlier := self.decisions.get(position)) and is_addition:
                decision = replace(earlier, verdicts=(*earlier.verdicts, *found))
            self.decisions[position] = decision
            routing.put_decision(self.writes, decision)

    def _lacks_form(self, audience: Audience, subject: Subject) -> bool:
        is_odd = self.audiences.kind_of_channel(audience) is ChannelKind.ODD_WEBHOOK
        return is_odd and not odd.has_form_for(subject.write(self.reader(audience)))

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
        covered: dict[str, Reason] = {}
        # A person's own mail must not hang on a channel that they are also in.
        for audience in sorted(audiences, key=lambda each: each.user_id is None):
            channel, destination = channels.get(audience.channel_id), audience.destination
            is_visible = self.audiences.may_learn_of(audience, about, circumstances.is_ending)
            reason = verdicts.judge(audience, channel, is_visible, circumstances)
            if reason is not Reason.TOLD or destination is None:
                found.append(Verdict(audience, reason))
            elif self._lacks_form(audience, subject):
                found.append(Verdict(audience, Reason.NOT_IN_FORMAT))
            elif destination in told:
                found.append(Verdict(audience, Reason.TOLD_ANOTHER_WAY, told[destination]))
            elif isinstance(way := covered.get(destination) or subject.arrange(audience), Reason):
                if way is not Reason.BELOW_MINIMUM_DROP:
                    covered[destination] = way
                found.append(Verdict(audience, way))
            else:
                told[destination] = self.deliver(audience, about, subject, way)
                found.append(Verdict(audience, reason, told[destination]))
        return found

    async def finish(self) -> None:
        last_id = self._state.last_delivery_id + len(self.deliveries)
        state = replace(self._state, position=self.position, last_delivery_id=last_id)
        if state != self._state:
            routing.put_state(self.writes, state)
        await outbox.add(self.sql, self.writes, self.deliveries)
        await self.writes.send(self.sql)
