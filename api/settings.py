from datetime import timedelta
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from api.access_settings import AccessSettings
from domain.retention import Retention
from model.errors import CannotStart
from model.text import http_link

Days = Annotated[int, Field(ge=1, le=36_500)]


class Settings(AccessSettings, BaseSettings):
    """Each is read from TOCSIN_ and its name in capitals. An empty value means the default."""

    model_config = SettingsConfigDict(env_prefix="TOCSIN_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65_535)] = 8000
    base_url: str | None = None
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("tocsin"))
    database_url: SecretStr | None = None
    admin_token: SecretStr | None = None
    secret_key: SecretStr | None = None
    cors_origins: Annotated[list[str], NoDecode] = []
    keep_resolved_alerts_days: Days = 30
    keep_events_days: Days = 30
    keep_runs_days: Days = 90
    keep_deliveries_days: Days = 7
    notifications: bool = True
    smtp_url: SecretStr | None = None
    mail_from: str | None = None
    outbound_allow: Annotated[list[str], NoDecode] = []

    @field_validator("cors_origins", "outbound_allow", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        if isinstance(value, str):
            return [each.rstrip("/") for each in value.replace(",", " ").split()]
        return value

    @field_validator("database_url", mode="before")
    @classmethod
    def _as_libpq_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        scheme, _, rest = url.strip().partition("://")
        if scheme.partition("+")[0] not in ("postgres", "postgresql"):
            raise ValueError("it must begin with postgresql://")
        return f"postgresql://{rest}"

    @field_validator("base_url")
    @classmethod
    def _as_link(cls, url: str | None) -> str | None:
        if url and not http_link(url):
            raise ValueError("it must begin with http:// or https://")
        return url and url.rstrip("/")

    @property
    def retention(self) -> Retention:
        days = (self.keep_resolved_alerts_days, self.keep_events_days, self.keep_runs_days)
        return Retention(*map(timedelta, (*days, self.keep_deliveries_days, self.keep_audit_days)))


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        lines = (f"TOCSIN_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors())
        raise CannotStart("\n".join(lines)) from None
