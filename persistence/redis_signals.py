"""broadcaster's own Redis backend starts to listen before it has subscribed, which redis-py takes
for the end of listening. It then hears nothing, and reports no error."""

from broadcaster import BroadcastBackend, Event
from redis.asyncio import Redis


class RedisBackend(BroadcastBackend):
    def __init__(self, url: str) -> None:
        self._redis = Redis.from_url(url, decode_responses=True)
        self._pubsub = self._redis.pubsub(ignore_subscribe_messages=True)

    async def connect(self) -> None:
        await self._pubsub.connect()  # type: ignore[no-untyped-call]

    async def disconnect(self) -> None:
        await self._pubsub.aclose()
        await self._redis.aclose()

    async def subscribe(self, channel: str) -> None:
        await self._pubsub.subscribe(channel)

    async def unsubscribe(self, channel: str) -> None:
        """Disconnecting, which comes next, does it."""

    async def publish(self, channel: str, message: str) -> None:
        await self._redis.publish(channel, message)

    async def next_published(self) -> Event:
        while (message := await self._pubsub.get_message(timeout=None)) is None:
            pass
        return Event(message["channel"], message["data"])
