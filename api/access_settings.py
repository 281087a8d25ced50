"""The settings of signing in, of the audit trail and of changing the secret key."""

import json
from typing import Annotated

from pydantic import Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode

from model.access import Role
from model.identity import ProviderConfig, is_safe_address


class AccessSettings(BaseSettings):
    secret_key_fallback: SecretStr | None = Field(
        None, description="Another key to decrypt with, while TOCSIN_SECRET_KEY is being changed."
    )
    keep_audit_days: int = Field(
        365, ge=1, le=36_500, description="How long the audit trail keeps an entry."
    )
    oidc_client_id: str | None = Field(
        None, description="Tocsin's client at the provider. Unset, nobody signs in through it."
    )
    oidc_client_secret: SecretStr | None = Field(None, description="Unset for a public client.")
    oidc_audience: str | None = Field(
        None, description="The `aud` of bearer JWTs. Unset, none is accepted."
    )
    oidc_name: str = Field("single sign-on", description="What the sign-in button calls it.")
    oidc_scopes: str = Field(
        "openid profile email", description="Some providers give groups only for `groups`."
    )
    oidc_groups_claim: str = Field(
        "groups", description="A claim's name, or a path such as `realm_access.roles`."
    )
    oidc_roles: Annotated[dict[str, Role], NoDecode] = Field(
        {}, description="JSON: the role of each group. The group `*` is everyone."
    )
    oidc_owners: Annotated[dict[str, list[str]], NoDecode] = Field(
        {}, description="JSON: the list of owners that each group acts for."
    )
    # Last, since it is checked against the others.
    oidc_issuer: str | None = Field(
        None, description="The OpenID Connect provider, exactly as its tokens' `iss` has it."
    )

    @field_validator("oidc_roles", "oidc_owners", mode="before")
    @classmethod
    def _from_json(cls, value: object) -> object:
        try:
            return json.loads(value) if isinstance(value, str) else value
        except ValueError as error:
            raise ValueError(f"it must be a JSON object with groups as keys ({error})") from None

    @field_validator("oidc_scopes")
    @classmethod
    def _with_openid(cls, scopes: str) -> str:
        return " ".join(dict.fromkeys(("openid", *scopes.replace(",", " ").split())))

    @field_validator("oidc_issuer")
    @classmethod
    def _usable(cls, issuer: str | None, others: ValidationInfo) -> str | None:
        is_used = others.data.get("oidc_client_id") or others.data.get("oidc_audience")
        if issuer is None:
            if is_used:
                raise ValueError("TOCSIN_OIDC_CLIENT_ID and TOCSIN_OIDC_AUDIENCE need it")
        elif not is_safe_address(issuer):
            raise ValueError("it must begin with https://, unless it is on localhost")
        elif not is_used:
            raise ValueError("it needs TOCSIN_OIDC_CLIENT_ID or TOCSIN_OIDC_AUDIENCE")
        elif others.data.get("oidc_roles") == {}:
            raise ValueError('it needs TOCSIN_OIDC_ROLES, such as {"data-admins": "ADMIN"}')
        return issuer

    @property
    def provider(self) -> ProviderConfig | None:
        if self.oidc_issuer is None:
            return None
        secret = self.oidc_client_secret
        return ProviderConfig(
            issuer=self.oidc_issuer,
            name=self.oidc_name,
            client_id=self.oidc_client_id,
            client_secret=secret.get_secret_value() if secret else None,
            scopes=self.oidc_scopes,
            audience=self.oidc_audience,
            groups_claim=self.oidc_groups_claim,
            roles=self.oidc_roles,
            owners=self.oidc_owners,
        )
