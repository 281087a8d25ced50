"""Passwords, invitations and the count of tries."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import text

from persistence import tables
from persistence.database import Sql
from persistence.rows import Writes

_HASH = text("SELECT hash FROM passwords WHERE user_id = :user_id")
_WITH_PASSWORDS = text("SELECT ARRAY(SELECT user_id FROM passwords WHERE user_id = ANY(:ids))")
_TAKE_INVITATION = text(
    """
    WITH taken AS (
        DELETE FROM invitations WHERE secret_hash = :secret_hash AND expires_at > :now
        RETURNING user_id
    ),
    forgotten AS (DELETE FROM passwords USING taken WHERE passwords.user_id = taken.user_id)
    SELECT user_id FROM taken
    """
)
_COUNT_TRY = text(
    """
    INSERT INTO sign_in_tries AS known VALUES (:subject, 1, :now)
    ON CONFLICT (subject) DO UPDATE
    SET count = CASE WHEN known.began_at > :since THEN known.count + 1 ELSE 1 END,
        began_at = CASE WHEN known.began_at > :since THEN known.began_at ELSE :now END
    RETURNING count
    """
)
_FORGIVE = text(
    """
    WITH old AS (DELETE FROM sign_in_tries WHERE began_at <= :since)
    UPDATE sign_in_tries SET count = greatest(count - 1, 0)
    WHERE subject = ANY(:subjects) AND began_at > :since RETURNING 1
    """
)


def put_password(writes: Writes, user_id: int, hashed: str) -> None:
    writes.put(tables.passwords, user_id, {"user_id": user_id, "hash": hashed})


def put_invitation(writes: Writes, user_id: int, secret_hash: str, expires_at: datetime) -> None:
    """It replaces the user's earlier one."""
    row = {"user_id": user_id, "secret_hash": secret_hash, "expires_at": expires_at}
    writes.put(tables.invitations, user_id, row)


async def password_hash(sql: Sql, user_id: int) -> str | None:
    found: str | None = await sql.scalar(_HASH, {"user_id": user_id})
    return found


async def with_passwords(sql: Sql, user_ids: Collection[int]) -> list[int]:
    found: list[int] = await sql.scalar(_WITH_PASSWORDS, {"ids": list(user_ids)})
    return found


async def take_invitation(transaction: Sql, secret_hash: str, now: datetime) -> int | None:
    """Its user, whose password goes with it."""
    parameters = {"secret_hash": secret_hash, "now": now}
    user_id: int | None = await transaction.scalar(_TAKE_INVITATION, parameters)
    return user_id


async def count_try(transaction: Sql, subject: str, since: datetime, now: datetime) -> int:
    """How many it has now had in its current period."""
    parameters = {"subject": subject, "since": since, "now": now}
    count: int = await transaction.scalar(_COUNT_TRY, parameters)
    return count


async def forgive(transaction: Sql, subjects: Collection[str], since: datetime) -> None:
    """Take back a try that succeeded, and drop the periods that are over."""
    await transaction.scalar(_FORGIVE, {"subjects": list(subjects), "since": since})
