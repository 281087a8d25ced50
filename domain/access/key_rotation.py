"""Keeps all that is stored encrypted under the one key that the processes were given."""

import logging
from collections.abc import Iterator

from msgspec.structs import replace

from domain.access import audit
from domain.notifications.channel_editing import remove
from domain.notifications.vault import Vault
from domain.state.change import Change
from domain.state.store import Store
from model.airflow import AirflowPoll
from model.channels import Channel
from model.errors import CannotStart
from model.text import counted
from persistence import key_check

logger = logging.getLogger("tocsin")

_ADVICE = (
    "Set TOCSIN_SECRET_KEY to that key, or restore secret.key in the data folder. To change the "
    "key, give the old one as TOCSIN_SECRET_KEY_FALLBACK. If it is lost, run `tocsin forget-key`."
)


def _sealed(change: Change) -> Iterator[tuple[Channel | AirflowPoll, str, str, str]]:
    """Each record that holds a secret, with its field, its text and what to call it."""
    for channel in list(change.records.channels):
        if channel.sealed_target:
            yield channel, "sealed_target", channel.sealed_target, f"channel {channel.name}"
    for poll in list(change.records.airflow_polls):
        if poll.sealed_secrets:
            yield poll, "sealed_secrets", poll.sealed_secrets, f"poll of {poll.namespace}"


def _resealed(vault: Vault, sealed: str, what: str) -> str:
    if (fresh := vault.resealed(sealed)) is None:
        raise CannotStart(f"The {what} was encrypted with another key. {_ADVICE}")
    return fresh


async def adopt_key(store: Store, vault: Vault) -> None:
    """At each start. What only the fallback opens is encrypted anew, all of it or none."""
    async with store.change() as change:
        stored = await key_check.read(change.sql)
        check = _resealed(vault, stored, "database") if stored else vault.seal("check")
        if check != stored:
            key_check.put(change.writes, check)
        for record, field, sealed, name in _sealed(change):
            change.save(replace(record, **{field: _resealed(vault, sealed, name)}))
        if is_rotated := bool(change.events) or stored not in (None, check):
            await audit.record(change, audit.Action("Change of TOCSIN_SECRET_KEY"))
    if is_rotated:
        count = counted(len(change.events), "secret")
        logger.warning("The secret key has changed, and has encrypted %s anew", count)


async def forget_key(store: Store, vault: Vault, is_confirmed: bool) -> list[str]:
    """Makes this key the database's, and removes what it cannot open. Returns what that is."""
    async with store.change() as change:
        lost = [(it, name) for it, _, text, name in _sealed(change) if not vault.resealed(text)]
        if is_confirmed:
            for record, _ in lost:
                if isinstance(record, Channel):
                    remove(change, record)
                else:
                    change.save(replace(record, sealed_secrets="", removed_at=change.now))
                    token = change.records.tokens[record.token_id]
                    change.save(replace(token, revoked_at=token.revoked_at or change.now))
            key_check.put(change.writes, vault.seal("check"))
            await audit.record(change, audit.Action("tocsin forget-key"))
    return [name for _, name in lost]
