from datetime import datetime
from typing import Annotated, Any

import strawberry

from model import access as model
from model.access import Role
from resolvers import access, catalog
from schema.common import Actor, CountedConnection, Node, Payload
from schema.fields import (
    Info,
    about,
    computed,
    describes,
    mutation,
    optional,
    plain,
    result,
    searched,
)
from schema.groupings import Namespace, Owner

_OWNER_NAMES = "The owners (a person, teams) that this user acts for. Missing ones are created."
_THRESHOLD = "After how many failed polls in a row a data source alerts. 0: never. At first 3."
_UNASKED = "Whether top-level jobs that someone follows are watched for this unasked. At first on."
_DEVIATIONS = (
    "How many standard deviations make a duration unusual, from 1 to 100. 0: off. At first 3."
)
_MARGIN = "What is added to a job's cadence before it is overdue, up to 1,000. At first 25."
_EXPIRY = "When the token stops working. Omitted: never."


@describes(model.User, "Someone who signs in.")
class User(Node, Actor):
    role: Role = plain("What they may do.")
    email: str | None = computed(access.email, "Null if unset, and to all but them and admins.")
    owners: list[Owner] = computed(access.owners, "The owners that they act for.")
    is_active: bool = plain("False when their tokens are refused.")
    is_from_provider: bool = plain(
        "Whether an identity provider signs them in and gives their role."
    )
    has_password: bool | None = computed(access.has_password, "Null to all but them and admins.")


@describes(model.Token, "A credential. Only its hash is stored.")
class Token(Node, Actor):
    user: User | None = computed(access.user_of_token, "Null for an ingestion token.")
    data_source_oddrns: list[str] | None = computed(
        access.sources_of_token, "What it may write to. Null if all, and to all but admins."
    )
    namespace: Namespace | None = computed(
        access.namespace_of_token, "Where the data sources that it registers go. Null if nowhere."
    )
    environment: str | None = plain("All that it reports is of this one. Null if requests say.")
    is_of_a_browser: bool = plain("Whether it was made by signing in. `tokens` lists none such.")
    is_from_environment: bool = plain("Whether TOCSIN_ADMIN_TOKEN gives it. Only that revokes it.")
    created_at: datetime = plain("When it was made.")
    expires_at: datetime | None = plain("Null if it never expires.")
    revoked_at: datetime | None = plain("Null unless it was revoked.")


@strawberry.type(description="Two beginnings of names that mean the same.")
class PrefixMapping:
    prefix: str = plain("How some producer's names begin.")
    replacement: str = plain("How the same entities' other names begin.")


@strawberry.type(description="What admins set for the whole installation.")
class Settings:
    base_url: str = computed(
        access.base_url, "Where people reach Tocsin, as links in messages say."
    )
    is_base_url_chosen: bool = computed(
        access.is_base_url_chosen, "False if it is the listening one."
    )
    is_base_url_fixed: bool = computed(
        access.is_base_url_fixed, "Whether TOCSIN_BASE_URL gives it."
    )
    is_sending: bool = computed(access.is_sending, "False while turned off, or after a restore.")
    can_send_mail: bool = computed(access.can_send_mail, "Whether TOCSIN_SMTP_URL names a relay.")
    resolves_anomalies: bool = plain(
        "Whether an anomaly's alert closes when its monitor says resolved. Off at first."
    )
    source_failure_threshold: int = plain(_THRESHOLD)
    watches_duration: bool = plain(_UNASKED)
    watches_overdue: bool = plain(_UNASKED)
    duration_deviations: float = plain(_DEVIATIONS)
    overdue_margin_percent: float = plain(_MARGIN)
    prefix_mappings: list[PrefixMapping] = computed(
        catalog.prefix_mappings, "As `prefixMap` set them. Empty to all but admins."
    )


@strawberry.type
class AccessQueries:
    viewer: User = computed(access.viewer, "Whose token this is.")
    viewer_token: Token = computed(access.viewer_token, "The token or session that is in use.")
    users: CountedConnection[User] = searched(access.all_users, "Users, by name. Needs ADMIN.")
    tokens: CountedConnection[Token] = searched(
        access.all_tokens, "The viewer's tokens, or all for an ADMIN, by name."
    )
    settings: Settings = computed(access.preferences, "The installation's settings.")


@strawberry.input(description="A user to create.")
class UserCreateInput:
    name: str = plain("A free name.")
    role: Role = plain("What they may do.")
    email: str | None = optional("Their address.")
    owner_names: list[str] | None = optional(_OWNER_NAMES)


@strawberry.input(description="An omitted field is left alone.")
class UserUpdateInput:
    name: str | None = optional("A free name.")
    role: Role | None = optional("What they may do.")
    email: strawberry.Maybe[str | None] = optional("Their address. Null clears it.")
    owner_names: list[str] | None = optional(_OWNER_NAMES)
    is_active: bool | None = optional("False refuses their tokens and ends their subscriptions.")


@strawberry.input(description="A token that can only report.")
class IngestionTokenCreateInput:
    name: str = plain("What to call the producer.")
    data_source_oddrns: list[str] | None = optional(
        "The data sources it may write to. Omitted: all. Empty: INVALID."
    )
    namespace_id: strawberry.ID | None = optional("Where the data sources that it registers go.")
    environment: str | None = optional("All that it reports is of this one, whatever it says.")
    expires_at: datetime | None = optional(_EXPIRY)


@strawberry.input(description="An omitted field is left alone.")
class SettingsUpdateInput:
    base_url: str | None = optional("Unless TOCSIN_BASE_URL is set. Empty: the listening address.")
    resolves_anomalies: bool | None = optional("Close an anomaly's alert when it stops firing.")
    source_failure_threshold: int | None = optional(_THRESHOLD)
    watches_duration: bool | None = optional(_UNASKED)
    watches_overdue: bool | None = optional(_UNASKED)
    duration_deviations: float | None = optional(_DEVIATIONS)
    overdue_margin_percent: float | None = optional(_MARGIN)


@strawberry.type(description="The outcome of changing a user.")
class UserPayload(Payload):
    user: User | None = result("The user as they are now. Null if refused.")


@strawberry.type(description="The outcome of creating a token.")
class TokenPayload(Payload):
    token: Token | None = result("Null if refused.", lambda _, issued: issued.token)
    secret: str | None = result("Shown this once. Null if refused.", lambda _, it: it.secret)


@strawberry.type(description="The outcome of revoking a token.")
class TokenRevokePayload(Payload):
    token: Token | None = result("Null if refused.")


@strawberry.type(description="The outcome of changing the settings.")
class SettingsPayload(Payload):
    settings: Settings | None = result("As they are now. Null if refused.")


@strawberry.type(description="The outcome of inviting a user.")
class InvitationPayload(Payload):
    url: str | None = result("Shown this once. Null if refused.")


@strawberry.type
class AccessMutations:
    @mutation(
        InvitationPayload,
        "Makes a link that signs a user in once, within 7 days, to choose a password. Using it "
        "ends their earlier password and sessions. Needs ADMIN.",
    )
    @staticmethod
    async def user_invite(info: Info, id: Annotated[strawberry.ID, about("The user.")]) -> Any:
        return await access.invite(info.context, id)

    @mutation(UserPayload, "Sets the password of who is signed in, and ends their other sessions.")
    @staticmethod
    async def password_set(
        info: Info,
        new: Annotated[str, about("At least 12 characters.")],
        current: Annotated[str | None, about("Needed if they have one.")] = None,
    ) -> Any:
        return await access.set_password(info.context, current, new)

    @mutation(UserPayload, "Creates a user. Needs ADMIN.")
    @staticmethod
    async def user_create(info: Info, input: Annotated[UserCreateInput, about("The user.")]) -> Any:
        return await access.create_user(
            info.context, input.name, input.role, input.email, input.owner_names or ()
        )

    @mutation(UserPayload, "Changes a user. The last active admin must stay one. Needs ADMIN.")
    @staticmethod
    async def user_update(
        info: Info,
        id: Annotated[strawberry.ID, about("The user.")],
        input: Annotated[UserUpdateInput, about("What to change.")],
    ) -> Any:
        email = input.email.value or "" if input.email else None
        edit = model.UserEdit(input.name, input.role, email, input.owner_names, input.is_active)
        return await access.update_user(info.context, id, edit)

    @mutation(
        TokenPayload,
        "Creates a token that acts as a user. Only an ADMIN makes one for someone else, or one "
        "that outlasts the caller's own.",
    )
    @staticmethod
    async def user_token_create(
        info: Info,
        user_id: Annotated[strawberry.ID, about("The user.")],
        name: Annotated[str, about("What the token is for.")],
        expires_at: Annotated[datetime | None, about(_EXPIRY)] = None,
    ) -> Any:
        return await access.create_user_token(info.context, user_id, name, expires_at)

    @mutation(TokenPayload, "Creates a token for a producer. Needs ADMIN.")
    @staticmethod
    async def ingestion_token_create(
        info: Info, input: Annotated[IngestionTokenCreateInput, about("The token.")]
    ) -> Any:
        return await access.create_ingestion_token(info.context, **vars(input))

    @mutation(
        TokenRevokePayload,
        "Revokes a token and ends its subscriptions. Only an ADMIN revokes another's.",
    )
    @staticmethod
    async def token_revoke(info: Info, id: Annotated[strawberry.ID, about("The token.")]) -> Any:
        return await access.revoke_token(info.context, id)

    @mutation(SettingsPayload, "Changes the installation's settings. Needs ADMIN.")
    @staticmethod
    async def settings_update(
        info: Info, input: Annotated[SettingsUpdateInput, about("What to change.")]
    ) -> Any:
        return await access.set_preferences(info.context, vars(input))
