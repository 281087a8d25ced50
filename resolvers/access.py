from collections.abc import Mapping, Sequence
from datetime import datetime

from domain import preferences as installation
from domain.access import audit_trail as trail
from domain.access import passwords, signing_in, tokens, users
from model.access import IssuedToken, Preferences, Role, Token, User, UserEdit
from model.audit import AuditEntry
from model.catalog import Namespace, Owner
from model.ids import parse_id
from model.paging import Page, PageRequest
from resolvers.context import Context
from resolvers.filters import words
from resolvers.nodes import optional_id, page_of_named


def viewer(context: Context, _: None) -> User:
    return context.viewer.user


def all_users(context: Context, search: str | None, request: PageRequest) -> Page[User]:
    return page_of_named(users.all_users(context.viewer), search, request)


def all_tokens(context: Context, search: str | None, request: PageRequest) -> Page[Token]:
    return page_of_named(tokens.visible_tokens(context.viewer), search, request)


async def audit_trail(
    context: Context, search: str | None, request: PageRequest
) -> Page[AuditEntry]:
    return await trail.page_of(context.viewer, words(search), request)


def preferences(context: Context, _: None) -> Preferences:
    return context.records.preferences


def email(context: Context, user: User) -> str | None:
    return user.email if users.is_privy_to(context.viewer, user.id) else None


def owners(context: Context, user: User) -> list[Owner]:
    found, sight = context.records.owners.each(user.owner_ids), context.sight
    if all(map(sight.sees, found)) or users.is_privy_to(context.viewer, user.id):
        return found
    return list(filter(sight.sees, found))


def user_of_token(context: Context, token: Token) -> User | None:
    return context.records.users.get(token.user_id)


def sources_of_token(context: Context, token: Token) -> Sequence[str] | None:
    return token.source_oddrns if context.viewer.is_admin else None


def namespace_of_token(context: Context, token: Token) -> Namespace | None:
    return context.sight.only(context.records.namespaces.get(token.namespace_id))


async def create_user(
    context: Context, name: str, role: Role, address: str | None, owner_names: Sequence[str]
) -> User:
    return await users.create_user(context.session, name, role, address, owner_names)


async def update_user(context: Context, user_id: str, edit: UserEdit) -> User:
    return await users.update_user(context.session, parse_id(User, user_id), edit)


async def create_user_token(
    context: Context, user_id: str, name: str, expires_at: datetime | None
) -> IssuedToken:
    number = parse_id(User, user_id)
    return await tokens.create_user_token(context.session, number, name, expires_at)


async def create_ingestion_token(
    context: Context,
    name: str,
    data_source_oddrns: Sequence[str] | None,
    namespace_id: str | None,
    expires_at: datetime | None,
    environment: str | None,
) -> IssuedToken:
    number = optional_id(Namespace, namespace_id)
    return await tokens.create_ingestion_token(
        context.session, name, data_source_oddrns, number, expires_at, environment
    )


async def revoke_token(context: Context, token_id: str) -> Token:
    return await tokens.revoke_token(context.session, parse_id(Token, token_id))


async def set_preferences(context: Context, wanted: Mapping[str, object]) -> Preferences:
    return await installation.set_preferences(context.session, wanted)


def viewer_token(context: Context, _: None) -> Token:
    return context.viewer.token


async def has_password(context: Context, user: User) -> bool | None:
    is_privy = users.is_privy_to(context.viewer, user.id)
    return await context.load(passwords.have_passwords, user.id) if is_privy else None


async def invite(context: Context, user_id: str) -> str:
    path = await signing_in.invite(context.session, parse_id(User, user_id))
    return context.service.post.address.url + path


async def set_password(context: Context, current: str | None, new: str) -> User:
    return await passwords.set_password(context.session, current, new)


def base_url(context: Context, _: Preferences) -> str:
    return context.service.post.address.url


def is_base_url_chosen(context: Context, _: Preferences) -> bool:
    return context.service.post.address.chosen is not None


def is_base_url_fixed(context: Context, _: Preferences) -> bool:
    return context.service.post.address.configured is not None


def is_sending(context: Context, _: Preferences) -> bool:
    return context.service.post.is_sending


def can_send_mail(context: Context, _: Preferences) -> bool:
    return context.service.post.outbound.can_mail
