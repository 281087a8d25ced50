from datetime import datetime
from enum import StrEnum

from model.catalog import PrefixMapping
from model.environments import PAUSED_AT_FIRST, split_environment
from model.health import DEFAULT_FAILURE_THRESHOLD
from model.values import Ids, Record, Value
from model.watches import DEFAULT_DEVIATIONS

# Begins the `secret_hash` of the token through which a user's JWTs act. No secret hashes to it.
FOR_JWTS = "jwts:"


class Role(StrEnum):
    ADMIN = "ADMIN"
    EDITOR = "EDITOR"
    VIEWER = "VIEWER"


class Provided(Value, frozen=True):
    """The owners that an identity provider's groups last gave a user, and when it said so."""

    owner_ids: Ids
    said_at: datetime


class User(Record, frozen=True):
    name: str
    role: Role
    email: str | None = None
    owner_ids: Ids = ()
    is_active: bool = True
    # None for a user whom an admin made.
    provided: Provided | None = None

    @property
    def is_from_provider(self) -> bool:
        return self.provided is not None


class UserEdit(Value, frozen=True):
    """None leaves a field as it is. An empty address clears it."""

    name: str | None
    role: Role | None
    email: str | None
    owner_names: list[str] | None
    is_active: bool | None


class Token(Record, frozen=True):
    name: str
    secret_hash: str
    created_at: datetime
    # None for an ingestion token.
    user_id: int | None = None
    # None: every source.
    source_oddrns: tuple[str, ...] | None = None
    namespace_id: int | None = None
    expires_at: datetime | None = None
    revoked_at: datetime | None = None
    is_from_environment: bool = False
    # All that it reports is of this environment, whatever the request says.
    environment: str | None = None
    # Made by signing in, and kept in a browser's cookie.
    is_of_a_browser: bool = False

    @property
    def is_for_jwts(self) -> bool:
        return self.secret_hash.startswith(FOR_JWTS)

    def covers(self, source_oddrn: str | None) -> bool:
        """A source is covered in each of its environments."""
        return self.source_oddrns is None or (
            source_oddrn is not None
            and not {source_oddrn, split_environment(source_oddrn)[0]}.isdisjoint(
                self.source_oddrns
            )
        )


class IssuedToken(Value, frozen=True):
    token: Token
    secret: str


class Preferences(Record, frozen=True):
    """What an admin sets for the whole installation. There is one row."""

    resolves_anomalies: bool = False
    source_failure_threshold: int = DEFAULT_FAILURE_THRESHOLD
    watches_duration: bool = True
    watches_overdue: bool = True
    duration_deviations: float = DEFAULT_DEVIATIONS
    overdue_margin_percent: float = 25.0
    paused_environments: tuple[str, ...] = PAUSED_AT_FIRST
    prefix_mappings: tuple[PrefixMapping, ...] = ()
    # The address that people use, unless TOCSIN_BASE_URL gives it.
    base_url: str | None = None
    # Set by a restore. Nothing is sent until an admin clears it.
    restored_at: datetime | None = None


DEFAULT_PREFERENCES = Preferences(id=1)
