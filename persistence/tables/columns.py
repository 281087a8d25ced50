"""What every table is declared with."""

from typing import Any

from sqlalchemy import (
    ARRAY,
    Column,
    DateTime,
    Integer,
    MetaData,
)

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "uq": "%(table_name)s_%(column_0_name)s_key",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
    }
)

Instant = DateTime(timezone=True)
Ids = ARRAY(Integer)


def key(name: str = "id", column_type: Any = Integer) -> Column[Any]:
    return Column(name, column_type, primary_key=True, autoincrement=False)


def required(name: str, column_type: Any, *rules: Any, unique: bool = False) -> Column[Any]:
    return Column(name, column_type, *rules, nullable=False, unique=unique or None)
