"""What every part of the schema shares: nodes, connections and user errors."""

from typing import TYPE_CHECKING, Annotated, Generic, TypeVar

import strawberry

from model.errors import UserErrorCode
from resolvers import nodes
from schema.fields import computed, expose_enum, plain

if TYPE_CHECKING:
    from schema.entities import Entity

EntityRef = Annotated["Entity", strawberry.lazy("schema.entities")]
T = TypeVar("T")


@strawberry.interface(description="Something that `node` can find by its id.")
class Node:
    id: strawberry.ID = computed(nodes.id_of, "Opaque, and unique across types.")


@strawberry.interface(description="Whoever did something: a user, or a producer's token.")
class Actor:
    name: str = plain("What to call them.")


@strawberry.type(description="Where a page stands in its list.")
class PageInfo:
    has_next_page: bool = plain("Whether more follows.")
    has_previous_page: bool = plain("Whether this page was asked for with `after`.")
    start_cursor: str | None = plain("The first edge's cursor. Null on an empty page.")
    end_cursor: str | None = plain("Pass as `after` for the next page. Null on an empty page.")


@strawberry.type(description="An item of a list, with its place in it.")
class Edge(Generic[T]):
    cursor: str = plain("Pass as `after` to go on behind this item.")
    node: T = plain("The item.")


@strawberry.type(description="A page of a list.")
class Connection(Generic[T]):
    edges: list[Edge[T]] = plain("The items, each with its cursor.")
    nodes: list[T] = plain("The items alone.")
    page_info: PageInfo = plain("How to get the next page.")


@strawberry.type(name="Connection", description="A page of a list.")
class CountedConnection(Connection[T]):
    total_count: int = plain("How many items the whole list has.")


expose_enum(
    UserErrorCode,
    "What kind of problem a mutation met.",
    INVALID="An argument cannot be used as it is.",
    NOT_FOUND="The object does not exist, or the caller may not see it.",
    FORBIDDEN="The caller's role or token does not allow this.",
    STALE_VERSION="Someone else changed the object since the caller read it.",
    ALREADY_OPEN="Another alert is open for the same entity, type and subject.",
)


@strawberry.type(
    description="A problem that the caller can fix. Faults, and missing or refused credentials, "
    "are top-level errors with `extensions.code`."
)
class UserError:
    code: UserErrorCode = plain("What kind of problem it is.")
    field: list[str] | None = plain("The path of the argument at fault. Null if no one is.")
    message: str = plain("What to tell a person.")


@strawberry.type
class Payload:
    user_errors: list[UserError] = plain("What was refused, and why. Empty on success.")
