"""Setting up destinations, and waiting for what they get."""

from contextlib import AsyncExitStack

import pytest

from tests.receivers import MailReceiver, WebhookReceiver

MAIL_FROM = "tocsin@example.com"


class Notifying:
    def __init__(self, server, mail, stack):
        self.server, self.admin, self.mail, self._stack = server, server.admin, mail, stack

    async def channel(self, name, destination, **options):
        given = {"name": name, "destination": destination, **options}
        return await self.admin.do("channelCreate", "channel { id } signingSecret", input=given)

    async def receiver(self, receiver, name, destination_of, **options):
        receiver = await self._stack.enter_async_context(receiver)
        created = await self.channel(name, destination_of(receiver), **options)
        receiver.id, receiver.secret = created["channel"]["id"], created["signingSecret"]
        return receiver

    async def webhook(self, name="hook", **options):
        return await self.receiver(
            WebhookReceiver(), name, lambda it: {"webhook": {"url": it.url}}, **options
        )

    async def person(self, name, role="EDITOR", owners=()):
        caller = await self.admin.new_user(name, role, owners)
        await self.admin.do("userUpdate", id=caller.user_id, input={"email": f"{name}@example.com"})
        return caller

    async def settle(self, **time_to_pass):
        """Route and send all that can be, after moving the clock."""
        await self.server.pass_time(**time_to_pass)
        await self.server.service.router.run_once()
        await self.server.service.dispatcher.run_once()

    async def told(self, receiver, **time_to_pass):
        """What a webhook got since this was last asked, each as its type and entity."""
        await self.settle(**time_to_pass)
        got = [(each["type"], each["data"]["entity"]["name"]) for each in receiver.accepted]
        receiver.accepted.clear()
        return sorted(got, key=lambda each: each[1])

    async def mailed(self, **time_to_pass):
        """Who got mail since this was last asked. A minute passes, so that pacing holds none up."""
        await self.settle(**time_to_pass or {"minutes": 1})
        self.mails = list(self.mail.accepted)
        self.mail.accepted.clear()
        return sorted(each.recipients[0].partition("@")[0] for each in self.mails)

    async def deliveries(self, selection="status attemptCount", **wanted):
        document = f"""query ($filter: DeliveryFilter) {{
          deliveries(filter: $filter, first: 200) {{ nodes {{ {selection} }} }}
        }}"""
        return (await self.admin.query(document, filter=wanted))["nodes"]

    async def reasons(self, caller=None, **wanted):
        """For the newest alert, oldest decision first: the reason for each channel and user."""
        await self.settle()
        caller = caller or self.admin
        alert = (await caller.alerts(**wanted))[0]
        selection = "decisions { nodes { audiences { channel { name } user { name } reason } } }"
        decisions = (await caller.node(alert["id"], "Alert", selection))["decisions"]["nodes"]
        return [
            {(a["channel"] or a["user"] or {}).get("name"): a["reason"] for a in each["audiences"]}
            for each in reversed(decisions)
        ]


@pytest.fixture
async def notifying(start_server):
    async with AsyncExitStack() as stack:
        mail = await stack.enter_async_context(MailReceiver())
        server = await start_server(
            outbound_allow="127.0.0.1", smtp_url=mail.url, mail_from=MAIL_FROM
        )
        yield Notifying(server, mail, stack)
