"""Environments. Outside production, the ODDRN of a job, a test or a source ends in its own."""

import re

from model.errors import Invalid
from model.values import Value

PRODUCTION = "production"
PAUSED_AT_FIRST = ("ci", "dev", "local", "test")

_MARK = "?env="
_OF_PRODUCTION = ("prd", "prod", PRODUCTION)
_LONGEST = 64


class Environment(Value, frozen=True):
    name: str
    is_paused: bool


def environment_named(typed: str, *field: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", typed.casefold()).strip("-")
    if not 0 < len(name) <= _LONGEST:
        raise Invalid(f"An environment's name has from 1 to {_LONGEST} letters or digits.", *field)
    return PRODUCTION if name in _OF_PRODUCTION else name


def unless_production(name: str | None) -> str | None:
    """The form that is stored."""
    return None if name == PRODUCTION else name


def split_environment(oddrn: str) -> tuple[str, str | None]:
    if _MARK in oddrn:
        bare, _, name = oddrn.rpartition(_MARK)
        if re.fullmatch(r"[\w.-]+", name):
            return bare, name
    return oddrn, None


def environment_of(oddrn: str) -> str | None:
    """None for production."""
    return split_environment(oddrn)[1]


def in_environment(oddrn: str, environment: str | None) -> str:
    return f"{split_environment(oddrn)[0]}{_MARK}{environment}" if environment else oddrn


def labelled(name: str, environment: str | None) -> str:
    return f"{name} [{environment}]" if environment else name
