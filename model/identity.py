"""How an identity provider is set up, and what its claims say of a person. Pure rules."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from model.access import Role
from model.text import EMAIL, clean_names, one_line
from model.values import Value

EVERYONE = "*"

_LONGEST_NAME, _LONGEST_EMAIL = 200, 254
_SAFE_ADDRESS = re.compile(
    r"(https://[^\s/]+|http://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?)(/\S*)?"
)


def is_safe_address(url: str) -> bool:
    """Keys that came over plain HTTP could be anyone's."""
    return bool(_SAFE_ADDRESS.fullmatch(url))


class ProviderConfig(Value, frozen=True):
    issuer: str
    name: str
    # None: nobody signs in through it.
    client_id: str | None
    client_secret: str | None
    scopes: str
    # None: no bearer JWTs.
    audience: str | None
    groups_claim: str
    roles: Mapping[str, Role]
    owners: Mapping[str, list[str]]


class Identity(Value, frozen=True):
    issuer: str
    subject: str
    name: str
    email: str | None
    # None if no group gives one.
    role: Role | None
    owner_names: tuple[str, ...]
    said_at: datetime


def groups_in(claims: Mapping[str, Any], claim: str) -> list[str] | None:
    """None if there is no such claim. A name with dots may be a path."""
    found: Any = claims
    for step in [claim] if claim in claims else claim.split("."):
        found = found.get(step) if isinstance(found, Mapping) else None
    if isinstance(found, list):
        return [each for each in found if isinstance(each, str)]
    return [found] if isinstance(found, str) else None


def _email_in(claims: Mapping[str, Any]) -> str | None:
    """Some providers never say whether it is verified, and some say it in a string."""
    email = claims.get("email")
    if not isinstance(email, str) or str(claims.get("email_verified")).lower() == "false":
        return None
    is_usable = len(email) <= _LONGEST_EMAIL and email.isprintable() and EMAIL.fullmatch(email)
    return email if is_usable else None


def identity_in(claims: Mapping[str, Any], config: ProviderConfig) -> Identity:
    """The claims must have been checked."""
    groups = {EVERYONE, *(groups_in(claims, config.groups_claim) or ())}
    roles = {config.roles.get(each) for each in groups}
    given = (claims.get(each) for each in ("preferred_username", "name", "email", "sub"))
    names = (one_line(each, _LONGEST_NAME) for each in given if isinstance(each, str))
    return Identity(
        issuer=config.issuer,
        subject=claims["sub"],
        name=next(filter(None, names), "user"),
        email=_email_in(claims),
        role=next((it for it in (Role.ADMIN, Role.EDITOR, Role.VIEWER) if it in roles), None),
        owner_names=clean_names(name for each in groups for name in config.owners.get(each, ())),
        said_at=datetime.fromtimestamp(claims["iat"], UTC),
    )
