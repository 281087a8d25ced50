"""The parameters of ODD's alert calls, and the filters that they stand for."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from model import odd
from model.alerts import AlertFilter, AlertStatus, AlertView
from model.catalog import DataSource, Namespace, Owner, Tag
from model.ids import Node, parse_id, public_id
from model.paging import BigInteger
from model.text import parse_time
from model.values import Ids
from resolvers.filters import distinct

MAX_SIZE = 1_000

PageNumber = Annotated[int, Meta(ge=1, le=2**31 - 1)]
PageSize = Annotated[int, Meta(ge=1, le=MAX_SIZE)]


def id_of(node_type: type[Node], number: int) -> int:
    """A number that no row can have finds nothing."""
    return parse_id(node_type, public_id(node_type, number))


def _ids(node_type: type[Node], numbers: Iterable[int | None]) -> Ids:
    return distinct([id_of(node_type, each) for each in numbers if each is not None])


def in_utc(moment: datetime | None) -> datetime | None:
    return parse_time(moment.isoformat()) if moment else None


def with_status(status: AlertStatus | None) -> AlertFilter:
    return AlertFilter(statuses=(status,) if status else (), types=odd.ALERT_TYPES)


class ById(Struct):
    id: BigInteger


class Paging(Struct):
    page: PageNumber
    size: PageSize


class EntityPaging(Paging):
    id: BigInteger


class EntityCount(ById):
    status: AlertStatus


class Period(Struct, kw_only=True):
    begin_date: datetime | None = None
    end_date: datetime | None = None
    status: AlertStatus | None = None

    def alert_filter(self) -> AlertFilter:
        return replace(
            with_status(self.status),
            since=in_utc(self.begin_date),
            last_occurred_before=in_utc(self.end_date),
        )


class EntityListing(Period, kw_only=True):
    id: BigInteger
    page: PageNumber
    size: PageSize


class Filters(Period, kw_only=True):
    datasource_id: BigInteger | None = None
    namespace_id: BigInteger | None = None
    tag_ids: tuple[BigInteger, ...] = ()
    owner_ids: tuple[BigInteger, ...] = ()

    def alert_filter(self) -> AlertFilter:
        return replace(
            super().alert_filter(),
            source_ids=_ids(DataSource, [self.datasource_id]),
            namespace_ids=_ids(Namespace, [self.namespace_id]),
            tag_ids=_ids(Tag, self.tag_ids),
            owner_ids=_ids(Owner, self.owner_ids),
        )


class Listing(Filters, kw_only=True):
    page: PageNumber
    size: PageSize
    type: AlertView = AlertView.ALL
