"""Keyset pages. A cursor holds the sort key of a row, never its offset."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from heapq import nsmallest
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from model.errors import Invalid, LimitExceeded
from model.values import Value

MAX_PAGE_SIZE = 500

T = TypeVar("T")
Integer = Annotated[int, msgspec.Meta(ge=0, le=2**31 - 1)]
BigInteger = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
Instant = Annotated[datetime, msgspec.Meta(tz=True)]


def encode_cursor(key: object) -> str:
    return urlsafe_b64encode(msgspec.msgpack.encode(key)).decode().rstrip("=")


def decode_cursor(cursor: str, key_type: Any, argument: str = "after") -> Any:
    try:
        key = msgspec.msgpack.decode(urlsafe_b64decode(cursor + "=="), type=key_type)
        if isinstance(key, tuple) and isinstance(key[0], datetime):
            return (key[0].astimezone(UTC), *key[1:])
        return key
    except (ValueError, OverflowError, msgspec.DecodeError):
        raise Invalid(f"`{argument}` is not a cursor of this list.", argument) from None


class PageRequest(Value, frozen=True):
    first: int
    after: str | None = None

    def __post_init__(self) -> None:
        if self.first < 0:
            raise Invalid("`first` cannot be negative.", "first")
        if self.first > MAX_PAGE_SIZE:
            raise LimitExceeded(
                f"`first` is {self.first:,}, and a page holds at most {MAX_PAGE_SIZE}. "
                "Page with `after`."
            )

    @property
    def limit(self) -> int:
        """One row beyond the page shows whether there is a next."""
        return self.first + 1

    def start(self, key_type: Any) -> Any:
        return decode_cursor(self.after, key_type) if self.after else None


class Edge(Value, Generic[T], frozen=True):
    cursor: str
    node: T


class PageInfo(Value, frozen=True):
    has_next_page: bool
    has_previous_page: bool
    start_cursor: str | None
    end_cursor: str | None


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    request: PageRequest
    # Up to `request.limit` rows.
    rows: Sequence[T]
    key_of: Callable[[T], object]
    total_count: int | None = None

    @property
    def nodes(self) -> Sequence[T]:
        return self.rows[: self.request.first]

    @property
    def edges(self) -> list[Edge[T]]:
        return [Edge(encode_cursor(self.key_of(node)), node) for node in self.nodes]

    @property
    def page_info(self) -> PageInfo:
        nodes = self.nodes
        return PageInfo(
            has_next_page=len(self.rows) > len(nodes),
            has_previous_page=bool(self.request.after),
            start_cursor=encode_cursor(self.key_of(nodes[0])) if nodes else None,
            end_cursor=encode_cursor(self.key_of(nodes[-1])) if nodes else None,
        )


def page_by_name(
    items: Iterable[T], request: PageRequest, key_of: Callable[[T], tuple[str, int]]
) -> Page[T]:
    """A page of things held in memory, in ascending order of a text and an id."""
    start = request.start(tuple[str, int])
    everything = list(items)
    later = [item for item in everything if key_of(item) > start] if start else everything
    return Page(request, nsmallest(request.limit, later, key=key_of), key_of, len(everything))
