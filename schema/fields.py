"""Short ways to declare fields. Resolvers return model values, which the types here describe."""

import re
from collections.abc import Awaitable, Callable
from enum import Enum
from inspect import iscoroutinefunction
from typing import Annotated, Any, TypeVar, cast

import strawberry
from strawberry import Parent
from strawberry.extensions import FieldExtension

from domain.access.audit import Action
from model.errors import Refusal
from model.paging import MAX_PAGE_SIZE, PageRequest
from resolvers.context import Context
from resolvers.outcomes import Outcome

Info = strawberry.Info[Context, None]
T = TypeVar("T", bound=type)
# In a field's metadata: the function of a context and a parent that its resolver only calls.
PLAIN_RESOLVER = "plain resolver"
_Decorator = Callable[[Callable[..., Any]], Any]
_IDS = re.compile("(.*_)?ids?|event")


def about(description: str) -> Any:
    """Describes an argument."""
    return strawberry.argument(description=description)


First = Annotated[int, about(f"How many to return, at most {MAX_PAGE_SIZE}.")]
After = Annotated[str | None, about("The `endCursor` of the previous page.")]
Search = Annotated[str | None, about("Words that must all be in the name, in any letter case.")]


def plain(description: str, **options: Any) -> Any:
    """A field that is an attribute of the same name."""
    return strawberry.field(description=description, **options)


def optional(description: str) -> Any:
    """An input field that may be left out."""
    return strawberry.field(description=description, default=None)


def computed(resolve: Callable[[Context, Any], Any], description: str) -> Any:
    """A resolver that is not async must have no effects: the executor may call it twice."""

    def at_once(parent: Parent[Any], info: Info) -> Any:
        return resolve(info.context, parent)

    async def later(parent: Parent[Any], info: Info) -> Any:
        return await resolve(info.context, parent)

    resolver = later if iscoroutinefunction(resolve) else at_once
    return strawberry.field(
        resolver=resolver, description=description, metadata={PLAIN_RESOLVER: resolve}
    )


def paged(
    resolve: Callable[[Context, Any, PageRequest], Any], description: str, size: int = 50
) -> Any:
    def at_once(parent: Parent[Any], info: Info, first: First = size, after: After = None) -> Any:
        return resolve(info.context, parent, PageRequest(first, after))

    async def later(
        parent: Parent[Any], info: Info, first: First = size, after: After = None
    ) -> Any:
        return await resolve(info.context, parent, PageRequest(first, after))

    resolver = later if iscoroutinefunction(resolve) else at_once
    return strawberry.field(resolver=resolver, description=description)


def searched(resolve: Callable[[Context, str | None, PageRequest], Any], description: str) -> Any:
    def resolver(info: Info, search: Search = None, first: First = 50, after: After = None) -> Any:
        return resolve(info.context, search, PageRequest(first, after))

    return strawberry.field(resolver=resolver, description=description)


def resolved(graphql_type: Any, description: str) -> _Decorator:
    """Decorates the resolver of a field that has arguments of its own."""
    return cast(_Decorator, strawberry.field(graphql_type=graphql_type, description=description))


def subscription(graphql_type: type, description: str) -> _Decorator:
    field = strawberry.subscription(graphql_type=graphql_type, description=description)
    return cast(_Decorator, field)


def describes(model_type: type, description: str) -> Callable[[T], T]:
    """Declares a type that an interface or a union tells from others by its model class."""

    def declare(cls: T) -> T:
        setattr(cls, "is_type_of", staticmethod(lambda value, _: isinstance(value, model_type)))  # noqa: B010
        return strawberry.type(cls, description=description)

    return declare


def expose_enum(enum: type[Enum], description: str, name: str | None = None, **values: str) -> None:
    strawberry.enum(enum, description=description, name=name)
    for value in getattr(enum, "__strawberry_definition__").values:  # noqa: B009
        value.description = values[value.name]


class _IntoOutcome(FieldExtension):
    """The one place where a refusal becomes a payload's `userErrors`."""

    async def resolve_async(
        self, next_: Callable[..., Awaitable[Any]], source: Any, info: Any, **arguments: Any
    ) -> Outcome:
        try:
            value = await next_(source, info, **arguments)
        except Refusal as refusal:
            return Outcome(None, [refusal])
        return value if isinstance(value, Outcome) else Outcome(value)


class _Audited(FieldExtension):
    """Of the arguments, only ids reach the audit trail: any other may be a secret."""

    async def resolve_async(
        self, next_: Callable[..., Awaitable[Any]], source: Any, info: Any, **arguments: Any
    ) -> Any:
        # A producer's report is no one's action, whichever token sends it.
        if info.field_name.endswith("Report"):
            return await next_(source, info, **arguments)
        given = (it for name, it in arguments.items() if it and _IDS.fullmatch(name))
        ids = tuple(each for it in given for each in (it if isinstance(it, list) else [it]))
        async with info.context.session.acting(Action(info.field_name, ids)):
            return await next_(source, info, **arguments)


def refusable(payload: type, description: str, *inner: FieldExtension) -> _Decorator:
    """A field whose payload has `userErrors`."""
    field = strawberry.field(
        graphql_type=payload, description=description, extensions=[*inner, _IntoOutcome()]
    )
    return cast(_Decorator, field)


def mutation(payload: type, description: str) -> _Decorator:
    return refusable(payload, description, _Audited())


def result(
    description: str, read: Callable[[Context, Any], Any] | None = None, if_refused: Any = None
) -> Any:
    """A payload's field: the mutation's value, or what `read` takes from it."""

    def resolve(context: Context, outcome: Outcome) -> Any:
        if outcome.value is None:
            return if_refused
        return read(context, outcome.value) if read else outcome.value

    return computed(resolve, description)
