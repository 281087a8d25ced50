from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from strawberry.dataloader import DataLoader

from domain.access.session import Session, Viewer
from domain.access.visibility import Sight
from domain.service import Service
from domain.state.records import Records

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Context:
    """What one execution knows: an operation, or one frame of a subscription."""

    def __init__(self, service: Service, session: Session) -> None:
        self.service = service
        self.session = session
        # Whether a field has read more of the viewer than what they can see.
        self.is_personal = False
        self._loaders: dict[Hashable, DataLoader[Any, Any]] = {}

    def renewed(self) -> "Context":
        return Context(self.service, self.session)

    @cached_property
    def _viewer(self) -> Viewer:
        return self.session.viewer()

    @property
    def viewer(self) -> Viewer:
        """Reading this keeps the frame from being shared with other subscribers."""
        self.is_personal = True
        return self._viewer

    @cached_property
    def sight(self) -> Sight:
        return self._viewer.sight

    @cached_property
    def records(self) -> Records:
        return self.sight.store.mirror.records

    def load(
        self, load_each: Callable[..., Awaitable[Sequence[V]]], key: K, *arguments: Hashable
    ) -> Awaitable[V]:
        """Joins sibling calls into one `load_each(sight, keys, *arguments)`. Nothing is cached."""
        loader = self._loaders.get((load_each, arguments))
        if loader is None:

            async def load_distinct(keys: list[K]) -> list[V]:
                distinct = list(dict.fromkeys(keys))
                values = await load_each(self.sight, distinct, *arguments)
                by_key = dict(zip(distinct, values, strict=True))
                return [by_key[each] for each in keys]

            loader = self._loaders[load_each, arguments] = DataLoader(load_distinct, cache=False)
        return loader.load(key)


class Connection:
    """Who is on the other end of a request or socket. Each operation gets a Context from it."""

    def __init__(self, service: Service, secret: str | None, can_stream: bool = True) -> None:
        self.service = service
        self.can_stream = can_stream
        self.secret = secret
        # Strawberry puts the payload of a socket's connection_init here.
        self.connection_params: dict[str, Any] | None = None

    async def authenticate(self) -> None:
        await self.service.intake.authenticate(self.service.session(self.secret))

    async def begin_operation(self) -> Context:
        session = self.service.session(self.secret)
        await session.begin()
        return Context(self.service, session)
