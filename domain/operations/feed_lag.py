from domain.alerts.feed import Feed
from domain.operations import metrics
from domain.state.store import Store


class TimedFeed:
    """Runs the feed, and notes how long the oldest event of each round had waited."""

    def __init__(self, store: Store, feed: Feed) -> None:
        self._store = store
        self._feed = feed
        self._position = store.mirror.end.position

    async def run_once(self) -> None:
        await self._feed.run_once()
        mirror = self._store.mirror
        for oldest in mirror.recent(self._position + 1, self._position + 1) or ():
            lag = (self._store.clock() - oldest.at).total_seconds()
            metrics.feed_lag_seconds.observe(max(lag, 0))
        self._position = mirror.end.position
