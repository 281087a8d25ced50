from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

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

    model_config = SettingsConfigDict(
        env_prefix="TOCSIN_", env_ignore_empty=True, use_attribute_docstrings=True
    )

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: Annotated[int, Field(ge=0, le=65_535)] = 8000
    """The port to listen on. 0 picks a free one."""
    base_url: str | None = None
    """The public address, with which links in messages and invitations begin."""
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("tocsin"))
    """Where the embedded database and `secret.key` live. By default the user's data folder."""
    database_url: SecretStr | None = None
    """A `postgresql://` URL of a UTF-8 database, Postgres 15 or later. Unset: embedded."""
    admin_token: SecretStr | None = None
    """An admin token, long and random. Unset: one is made at the first start, and shown once."""
    secret_key: SecretStr | None = None
    """Encrypts channels' secrets. Long and random. Unset: one is kept in the data folder."""
    cors_origins: Annotated[list[str], NoDecode] = []
    """Comma-separated origins whose pages may call the API, or `*`."""
    keep_resolved_alerts_days: Days = 30
    """How long an alert is kept, from its resolution."""
    keep_events_days: Days = 30
    """For activity, resumable cursors, decisions, failed deliveries and ingestion problems."""
    keep_runs_days: Days = 90
    """How long a run is kept, from the later of its end and its receipt."""
    keep_deliveries_days: Days = 7
    """How long a delivered message stays in the delivery log."""
    notifications: bool = True
    """`off` sends nothing. Set it alike on all replicas."""
    smtp_url: SecretStr | None = None
    """The mail relay, as `smtp://user:password@host` or `smtps://…`. Unset: no mail is sent."""
    mail_from: str | None = None
    """The sender of mail. Unset: the relay's user if that is an address."""
    outbound_allow: Annotated[list[str], NoDecode] = []
    """Comma-separated hosts or networks that any channel may reach, plain HTTP included."""
    wake_url: SecretStr | None = None
    """How processes wake each other behind a pooler: a Redis URL, or a direct Postgres one."""
    metrics_token: Annotated[SecretStr | None, Field(min_length=16)] = None
    """A token of 16 characters or more that may read `/metrics`, and nothing else."""
    heartbeat_url: SecretStr | None = None
    """A URL that is called for as long as Tocsin does its work, so that its silence is noticed."""
    heartbeat_seconds: Annotated[int, Field(ge=1, le=86_400)] = 60
    """The time between those calls."""
    drain_seconds: Annotated[int, Field(ge=0, le=600)] = 0
    """How long a stopping server goes on serving while `/readyz` fails."""
    log_format: Literal["json", "text"] | None = None
    """`json` or `text`. Unset: text on a terminal, and JSON elsewhere."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """`debug`, `info`, `warning` or `error`."""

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

    @field_validator("wake_url", mode="before")
    @classmethod
    def _as_wake_url(cls, url: str | None) -> str | None:
        if url is None or url.startswith("postgres"):
            return cls._as_libpq_url(url)
        if not url.startswith(("redis://", "rediss://")):
            raise ValueError("it must begin with redis://, rediss:// or postgresql://")
        return url.strip()

    @field_validator("log_format", "log_level", mode="before")
    @classmethod
    def _in_lower_case(cls, word: str | None) -> str | None:
        return word and word.lower()

    @field_validator("base_url")
    @classmethod
    def _as_link(cls, url: str | None) -> str | None:
        if url and not http_link(url):
            raise ValueError("it must begin with http:// or https://")
        return url and url.rstrip("/")

    @property
    def secrets(self) -> list[str]:
        return [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]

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
