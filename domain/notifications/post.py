"""From a destination and its deliveries to a target and a message, and out through a channel."""

import logging
import secrets
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from channels.outbound import Outbound, pace_of
from domain.notifications import composing, odd_facts
from domain.notifications.address import PublicAddress
from domain.notifications.audiences import Audiences
from domain.notifications.notices import Reader
from domain.notifications.vault import Vault
from domain.state.store import Store
from model.activity import RuleSource
from model.channels import TARGET_TYPES, Channel
from model.messages import (
    Failure,
    MailTarget,
    Message,
    Notice,
    NoticeKind,
    NotSent,
    OddWebhookTarget,
    Pace,
    SendOutcome,
    Sent,
    Target,
    WebhookTarget,
)
from model.routing import Delivery, address_of, channel_id_of
from persistence import routing
from persistence.outbox import Member

logger = logging.getLogger("tocsin.dispatcher")

HELD = (
    "NOTHING IS BEING SENT: this Tocsin was restored from a backup. An admin can resume sending "
    "in the console, or with `tocsin resume`."
)


class Post:
    def __init__(
        self,
        store: Store,
        outbound: Outbound,
        vault: Vault,
        address: PublicAddress,
        installation: str,
        is_on: bool,
    ) -> None:
        self.outbound = outbound
        self.vault = vault
        self.is_on = is_on
        self._store = store
        self.address = address
        self._installation = installation

    @classmethod
    async def open(
        cls,
        store: Store,
        outbound: Outbound,
        vault: Vault,
        address: PublicAddress,
        is_on: bool,
    ) -> "Post":
        installation = await routing.installation(store.database.readers)
        return cls(store, outbound, vault, address, installation, is_on)

    @property
    def why_silent(self) -> str | None:
        if self._store.mirror.records.preferences.restored_at:
            return HELD
        return None if self.is_on else "Nothing is sent while TOCSIN_NOTIFICATIONS is off."

    @property
    def is_sending(self) -> bool:
        return self.why_silent is None

    def target_of(self, channel: Channel) -> Any:
        """None for an email channel, a deleted one, and one sealed with another key."""
        if channel.sealed_target is None:
            return None
        target = self.vault.unseal(channel.sealed_target, TARGET_TYPES[channel.kind])
        old_secret_ends_at = channel.old_secret_ends_at or self._store.clock()
        if isinstance(target, WebhookTarget) and old_secret_ends_at <= self._store.clock():
            return replace(target, secrets=target.secrets[:1])
        return target

    def _channel_at(self, destination: str) -> Channel | None:
        return self._store.mirror.records.channels.get(channel_id_of(destination))

    def knows(self, destination: str) -> bool:
        return bool(address_of(destination) or self._channel_at(destination))

    def pace_of(self, destination: str) -> Pace:
        channel = self._channel_at(destination)
        return pace_of(TARGET_TYPES[channel.kind] if channel else MailTarget)

    def message_id(self, number: int) -> str:
        return f"msg_{self._installation}_{number}"

    def _mail_target(self, address: str, members: Sequence[Delivery]) -> MailTarget:
        followed = {
            each.audience.followed_id for each in members if each.audience.is_custom_address
        }
        if not followed:
            return MailTarget(address)
        sealed = self.vault.seal((address, followed.pop() if len(followed) == 1 else None))
        return MailTarget(address, f"{self.address.url}/unsubscribe/{sealed}")

    def _still_allowed(self, members: Sequence[Member]) -> list[Member]:
        """Access is judged again at each attempt, which may come days after the routing."""
        audiences, entities = Audiences(self._store), self._store.mirror.records.entities
        return [
            composing.without_hidden(each, audiences.sight_of(each.audience))
            for each in members
            if audiences.still_reaches(each.audience)
            and not composing.is_of_a_hidden_source(each, audiences.sight_of(each.audience))
            and audiences.may_learn_of(
                each.audience, entities.each(each.entity_ids), each.notice.kind.ends_an_alert
            )
        ]

    async def send(self, destination: str, members: Sequence[Member]) -> SendOutcome:
        first, allowed = members[0], self._still_allowed(members)
        notices = composing.notices_of(allowed)
        if not notices or (len(notices) > 1 and not self.pace_of(destination).takes_digests):
            detail = "Its channel or address was removed, or may no longer see the entity."
            return NotSent(Failure.WITHDRAWN, detail, is_final=True)
        if channel := self._channel_at(destination):
            target = self.target_of(channel)
        else:
            target = self._mail_target(allowed[0].audience.address or "", allowed)
        is_of_rules = any(it.event and it.event.source is not RuleSource.ALERT for it in notices)
        message = Message(
            id=self.message_id(first.message_id or first.id),
            notices=notices,
            list_url=f"{self.address.url}/{'activity' if is_of_rules else 'alerts'}",
            title=first.title,
            ended_threads=composing.threads_ended_by_runs(allowed),
        )
        if thread_id := composing.thread_of(members):
            thread_key = f"tocsin_{self._installation}_{thread_id}"
            message = replace(message, thread_key=thread_key, thread_receipt=first.thread_receipt)
        if isinstance(target, OddWebhookTarget):
            reader = Reader(
                Audiences(self._store).sight_of(first.audience), first.audience, channel
            )
            message = replace(message, odd=await odd_facts.gather(reader, notices[0]))
        return await self._send(target, message)

    async def _send(self, target: Target | None, message: Message) -> SendOutcome:
        if target is None:
            return NotSent(Failure.NOT_CONFIGURED, "This process has another TOCSIN_SECRET_KEY.")
        try:
            return await self.outbound.send(target, message)
        except Exception as error:
            # Only the type: the text may hold the URL.
            logger.error("Could not send %s: %s", message.id, type(error).__name__)
            return NotSent(Failure.INTERNAL, "Tocsin could not make or send the message.")

    async def send_test(self, channel: Channel) -> SendOutcome:
        """Sends at once, outside the outbox. Returns the first failure."""
        sentence = f"This is a test of the channel {channel.name}. Nothing is wrong."
        notice = Notice(NoticeKind.TEST, self._store.clock(), sentence)
        for target in [*map(MailTarget, channel.addresses)] or [self.target_of(channel)]:
            message = Message(
                f"test_{secrets.token_hex(8)}", (notice,), f"{self.address.url}/alerts"
            )
            if isinstance(outcome := await self._send(target, message), NotSent):
                return outcome
        return Sent()
