"""Setting up, changing and removing the poll of an Airflow."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from channels.airflow import BEARER_TOKEN
from channels.guard import Guard
from domain.access.session import Session, Viewer, hash_secret
from domain.access.visibility import Sight
from domain.alerts.reconciler import Reconciler
from domain.catalog import sources
from domain.notifications.post import Post
from domain.polling.poller import Poller
from domain.state.change import Change
from model.access import Token
from model.airflow import AirflowPoll, Credentials, PollEdit, PollProgress, PollSecrets
from model.alerts import AlertType, StatusReason
from model.catalog import DataSource
from model.environments import (
    PRODUCTION,
    environment_named,
    environment_of,
    in_environment,
    labelled,
    unless_production,
)
from model.errors import Invalid, NotFound
from model.health import SourceHealth
from model.oddrns import openlineage_source
from model.reports import SourceReport
from model.text import MAX_NAME, clean, typed_text
from persistence import airflow_polls

_INTERVALS = range(60, 86_400 + 1)
_LOOK_BACK = timedelta(days=1)
# Long enough to hear a weekly DAG.
_STILL_PUSHED = timedelta(days=7)
_LONGEST_NAMESPACE = 200


def _checked_url(guard: Guard, typed: str) -> str:
    url = typed.strip().rstrip("/")
    try:
        guard.check(url)
    except Invalid as invalid:
        raise Invalid(invalid.message, "input", "url") from None
    if set("@?#") & set(url) or url.endswith(("/api/v1", "/api/v2")):
        message = "Give the address of Airflow's home page, with no user, query or /api path."
        raise Invalid(message, "input", "url")
    return url


def _checked_credentials(given: Credentials | None) -> Credentials:
    match given:
        case Credentials(None, None, str(token)) if BEARER_TOKEN.fullmatch(token.strip()):
            return Credentials(token=token.strip())
        case Credentials(str(username), str(password), None) if all(
            each and clean(each, MAX_NAME) == each for each in (username, password)
        ):
            return Credentials(username, password)
    raise Invalid("Give a username and a password, or else a token.", "input", "credentials")


def _new_token(change: Change, oddrn: str, name: str) -> tuple[Token, str]:
    secret = secrets.token_urlsafe(32)
    token = Token(change.new_record_id(), f"Poll of {name}", hash_secret(secret), change.now)
    limited = replace(
        token, source_oddrns=(oddrn,), environment=environment_of(oddrn) or PRODUCTION
    )
    return change.save(limited), secret


def _revoke(change: Change, token_id: int) -> None:
    token = change.records.tokens[token_id]
    change.save(replace(token, revoked_at=token.revoked_at or change.now))


async def _horizon(change: Change, source_id: int, replaces_push: bool) -> datetime:
    """For a source that is not polled now. A run that was pushed must not come a second time."""
    job_ids = list(change.mirror.index.by_home.of(source_id))
    last_at, horizon = await airflow_polls.last_run_at(change.sql, job_ids), change.now - _LOOK_BACK
    removed = change.records.airflow_polls.get(source_id)
    if last_at is None or (removed and removed.removed_at and last_at <= removed.removed_at):
        return max(horizon, removed.horizon) if removed else horizon
    if last_at > change.now - _STILL_PUSHED and not replaces_push:
        raise Invalid(
            f"A run was pushed to this namespace at {last_at:%Y-%m-%d %H:%M} UTC, and a source is "
            "polled or pushed, never both. To refuse pushes from now on, set `replacesPush`.",
            "input",
            "namespace",
        )
    return max(horizon, last_at)


async def set_poll(session: Session, post: Post, edit: PollEdit) -> DataSource:
    async with session.change() as (change, viewer):
        viewer.require_admin("set up polls")
        namespace = typed_text(edit.namespace, _LONGEST_NAMESPACE, "input", "namespace")
        typed = PRODUCTION if edit.environment is None else edit.environment
        environment = unless_production(environment_named(typed, "input", "environment"))
        url = _checked_url(post.outbound.guard, edit.url)
        if edit.interval_seconds not in _INTERVALS:
            raise Invalid("Give from 60 seconds to a day.", "input", "intervalSeconds")
        oddrn = in_environment(openlineage_source(namespace), environment)
        name = labelled(namespace, environment)
        if not change.records.sources.find(oddrn):
            sources.register(change, viewer.token, [SourceReport("", oddrn, name)])
        source = change.records.sources.find(oddrn)
        assert source is not None

        old = change.records.live_poll(source.id)
        kept = post.vault.unseal(old.sealed_secrets, PollSecrets) if old else None
        # Or whoever may change the address could have the credentials sent to them.
        if edit.credentials is None and old and kept and old.url == url:
            credentials = kept.credentials
        else:
            credentials = _checked_credentials(edit.credentials)
        if old and kept and not change.records.tokens[old.token_id].revoked_at:
            token, secret = change.records.tokens[old.token_id], kept.ingestion_secret
        else:
            token, secret = _new_token(change, oddrn, name)

        if old:
            (progress,) = await airflow_polls.of_sources(change.sql, [source.id])
            progress = replace(progress, due_at=change.now, lease=None, leased_until=None)
            set_up_at, horizon = old.set_up_at, old.horizon
        else:
            set_up_at, horizon = change.now, await _horizon(change, source.id, edit.replaces_push)
            progress = PollProgress(source.id, change.now, horizon)
        airflow_polls.put(change.writes, progress)
        sealed, interval = post.vault.seal(PollSecrets(credentials, secret)), edit.interval_seconds
        change.save(
            AirflowPoll(source.id, namespace, url, interval, sealed, token.id, set_up_at, horizon)
        )
        return source


def _find(viewer: Viewer, source_id: int, action: str) -> tuple[DataSource, AirflowPoll]:
    viewer.require_admin(action)
    source = viewer.find(DataSource, source_id, "dataSourceId")
    if poll := viewer.store.mirror.records.live_poll(source.id):
        return source, poll
    raise NotFound("This data source is not polled.", "dataSourceId")


async def poll_now(session: Session, poller: Poller, source_id: int) -> DataSource:
    async with session.change() as (change, viewer):
        source, _ = _find(viewer, source_id, "poll")
        await airflow_polls.make_due(change.sql, source.id, change.now)
    await poller.run_once([source.id])
    return source


async def remove_poll(session: Session, source_id: int) -> DataSource:
    async with session.change() as (change, viewer), Reconciler(change) as reconciler:
        source, poll = _find(viewer, source_id, "remove polls")
        change.save(replace(poll, sealed_secrets="", removed_at=change.now))
        _revoke(change, poll.token_id)
        # Failed polls are no longer a fault, which is not to say that Airflow has recovered.
        if entity := change.records.entities.find(source.oddrn):
            await reconciler.ledger.load([entity.id])
            reconciler.ledger.close_open(
                entity.id, AlertType.SOURCE_UNHEALTHY, StatusReason.TURNED_OFF
            )
        heartbeat = change.records.source_health(source.id).heartbeat_seconds
        change.save(SourceHealth(source.id, heartbeat_seconds=heartbeat))
        return source


async def progress_of(sight: Sight, source_ids: Sequence[int]) -> list[PollProgress]:
    found = await airflow_polls.of_sources(sight.store.database.readers, source_ids)
    by_id = {each.source_id: each for each in found}
    return [by_id[each] for each in source_ids]
