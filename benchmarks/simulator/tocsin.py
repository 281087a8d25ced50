"""A real Tocsin on a clock that is moved, used as producers and an admin use it."""

import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks.estate import batches
from benchmarks.simulator import reports
from benchmarks.simulator.estate import Estate
from benchmarks.simulator.reports import Item
from benchmarks.simulator.truth import Subject
from persistence.embedded.server import embedded_postgres
from tests.harness import Clock, Server, running_server
from tests.notifying import Notifying
from tests.receivers import SlackApiReceiver, SlackWebhookReceiver

_SUBJECT = "id type entity { name } test { name }"
_ALERT = f"{_SUBJECT} incident {{ id rootCause {{ id }} }}"
# Long enough for a chat channel to have rested.
_SECONDS_BETWEEN_SENDS = 5
_MOST_ROUNDS_OF_SENDS = 8


@dataclass(frozen=True)
class Seen:
    """An open alert."""

    id: str
    subject: Subject
    root_id: str


@dataclass(frozen=True)
class Stored:
    subject: Subject
    opened_at: float
    has_ended: bool


@dataclass(frozen=True)
class Notice:
    kind: str
    alert_id: str | None


@dataclass(frozen=True)
class BotPosts:
    top_level: int = 0
    # Replies that also show in the channel, and those that stay in their thread.
    broadcast: int = 0
    in_thread: int = 0


def _subject(alert: Any) -> Subject:
    return Subject(alert["type"], (alert["test"] or alert["entity"])["name"])


class Tocsin:
    def __init__(self, server: Server, slack: SlackWebhookReceiver, bot: SlackApiReceiver) -> None:
        self.server, self.admin, self.slack, self.bot = server, server.admin, slack, bot
        self._webhook_id = ""
        self._notifying = Notifying(server, None, None)

    async def ingest(self, items: Iterable[Item]) -> None:
        for batch in batches(items, 5_000):
            await self.admin.ingest(*batch)

    async def configure(self, estate: Estate) -> None:
        """Sets the watches and severities, and adds both channels."""
        for job in estate.jobs:
            if job.is_watched:
                watch = {"watchesOverdue": True, "cadenceSeconds": (job.period + job.grace) * 60}
                entity_id = await self.admin.id_of(job.name)
                await self.admin.do("jobWatchSet", entityId=entity_id, input=watch)
            for check in job.checks:
                if check.is_warn:
                    entity_id = await self.admin.id_of(check.name)
                    await self.admin.do("entitySeveritySet", entityId=entity_id, severity="WARN")
        await self.add_channel()
        bot = {"token": self.bot.token, "channel": self.bot.channel, "apiUrl": self.bot.url}
        await self._notifying.channel("bot", {"slackBot": bot}, isDefault=True)

    async def add_channel(self) -> None:
        await self._notifying.settle()
        destination = {"slackWebhook": {"url": self.slack.url}}
        created = await self._notifying.channel("people", destination, isDefault=True)
        self._webhook_id = created["channel"]["id"]

    @property
    def now(self) -> float:
        return reports.minutes_of(self.server.clock())

    async def move_to(self, minutes: float) -> None:
        gap = reports.moment(minutes) - self.server.clock()
        await self.server.pass_time(seconds=max(0, gap.total_seconds()))

    async def send_messages(self) -> None:
        """Until none comes, so that this step's are not merged into a digest with the next's."""
        for _ in range(_MOST_ROUNDS_OF_SENDS):
            before = len(self.slack.accepted) + len(self.bot.accepted)
            await self._notifying.settle(seconds=_SECONDS_BETWEEN_SENDS)
            if len(self.slack.accepted) + len(self.bot.accepted) == before:
                return

    async def _all(self, listing: str, selection: str, wanted: str = "{}") -> list[Any]:
        document = f"""query ($after: String) {{
          {listing}(filter: {wanted}, first: 200, after: $after) {{
            nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }}
          }}
        }}"""
        nodes, after = [], None
        while True:
            page = await self.admin.query(document, after=after)
            nodes += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return nodes
            after = page["pageInfo"]["endCursor"]

    async def open_alerts(self) -> list[Seen]:
        return [
            Seen(each["id"], _subject(each), each["incident"]["rootCause"]["id"])
            for each in await self._all("alerts", _ALERT, "{statuses: [OPEN]}")
        ]

    async def subject_of(self, alert_id: str) -> Subject:
        return _subject(await self.admin.node(alert_id, "Alert", _SUBJECT))

    async def all_alerts(self) -> dict[str, Stored]:
        return {
            each["id"]: Stored(
                _subject(each),
                reports.minutes_of(datetime.fromisoformat(each["openedAt"])),
                each["status"] != "OPEN",
            )
            for each in await self._all("alerts", f"{_SUBJECT} status openedAt")
        }

    async def resolve_schema_change(self, table: str) -> None:
        entity_ids, types = [await self.admin.id_of(table)], ["BACKWARDS_INCOMPATIBLE_SCHEMA"]
        for alert in await self.admin.open_alerts(entityIds=entity_ids, types=types):
            await self.admin.do("alertResolve", id=alert["id"])

    async def messages(self) -> list[list[Notice]]:
        """For each message that the webhook got, the notices in it."""
        found, wanted = defaultdict(list), f'{{channelIds: ["{self._webhook_id}"]}}'
        for each in await self._all("deliveries", "messageId kind status alert { id }", wanted):
            if each["status"] == "DELIVERED":
                alert_id = each["alert"] and each["alert"]["id"]
                found[each["messageId"]].append(Notice(each["kind"], alert_id))
        if len(found) != len(self.slack.accepted):
            raise RuntimeError(f"{len(found)} messages logged, {len(self.slack.accepted)} received")
        return list(found.values())

    def bot_posts(self) -> BotPosts:
        posts = [each for each in self.bot.accepted if each["method"] == "chat.postMessage"]
        replies = [each for each in posts if "thread_ts" in each]
        broadcast = sum(each["reply_broadcast"] for each in replies)
        return BotPosts(len(posts) - len(replies), broadcast, len(replies) - broadcast)


@asynccontextmanager
async def on_database(dsn: str) -> AsyncIterator[Tocsin]:
    clock = Clock()
    async with (
        SlackWebhookReceiver(clock=lambda: clock().timestamp()) as slack,
        SlackApiReceiver(clock=lambda: clock().timestamp()) as bot,
        running_server(dsn, clock, outbound_allow="127.0.0.1") as server,
    ):
        yield Tocsin(server, slack, bot)


@asynccontextmanager
async def fresh() -> AsyncIterator[Tocsin]:
    with tempfile.TemporaryDirectory() as folder:
        async with embedded_postgres(Path(folder)) as dsn, on_database(dsn) as tocsin:
            yield tocsin
