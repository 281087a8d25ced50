"""What the router sends by the clock: daily digests, and word of failing channels and tokens."""

from collections.abc import Collection
from datetime import datetime, timedelta
from functools import partial

from domain.access.session import Standpoint
from domain.alerts import lists
from domain.alerts.selection import select_for
from domain.environments import known_environments
from domain.notifications.audiences import of_channel, of_user
from domain.notifications.round import Round, Subject
from domain.notifications.verdicts import Circumstances
from model.access import Role, User
from model.alerts import AlertFilter, AlertOrder, AlertStatus, AlertView
from model.messages import Failure, Notice, NoticeKind
from model.paging import MAX_PAGE_SIZE, PageRequest
from model.routing import AudienceKind, Destination, address_of
from persistence import health, outbox, routing
from persistence.routing import SentDigest

_GRACE = timedelta(minutes=1)
_FAILURES_IN_A_ROW = 3
_NEEDS_AN_ADMIN = (Failure.DESTINATION_GONE, Failure.CREDENTIALS_REFUSED)
_TOKEN_WARNING = timedelta(days=14)
_ONE_OUTAGE = timedelta(hours=1)


def _last_due(now: datetime, hour: int) -> datetime:
    today = now.replace(hour=hour, minute=0, second=0, microsecond=0)
    return today if today <= now else today - timedelta(days=1)


async def _send_digest(this_round: Round, user: User, view: AlertView) -> None:
    store = this_round.store
    viewer = Standpoint(store, user)
    heard = tuple(each.name for each in known_environments(viewer.sight) if not each.is_paused)
    wanted = AlertFilter(statuses=(AlertStatus.OPEN,), environments=heard)
    criteria = select_for(viewer, view, wanted)
    request = PageRequest(MAX_PAGE_SIZE)
    listed = await lists.list_alerts(store, criteria, AlertOrder.LAST_OCCURRED, request)
    title, total = (
        f"Still open in {view.replace('_', ' ').capitalize()}",
        store.mirror.tallies.count(criteria),
    )
    if total > MAX_PAGE_SIZE:
        title += f", the latest of {total:,}"
    for alert in listed.page.nodes:
        kind, now = NoticeKind.STILL_OPEN, this_round.now
        write = partial(this_round.notices.of_alert, kind, now, alert, None, None)
        audiences = of_user(AudienceKind.VIEW_FOLLOWER, user)
        about = store.mirror.records.entities.each(alert.entity_ids)
        this_round.tell(audiences, about, Circumstances(True), Subject(write, title=title))


async def send_daily_digests(this_round: Round) -> None:
    """One that was missed while Tocsin was down is sent late. None is sent when nothing is open."""
    records, now = this_round.store.mirror.records, this_round.now
    wanted = [
        SentDigest(following.id, each.view, _last_due(now, each.digest_hour))
        for following in records.followings
        for each in following.views
        if each.digest_hour is not None
    ]
    stored = await routing.sent_digests(this_round.sql) if wanted else []
    last_sent = {(each.user_id, each.view): each.due_at for each in stored}
    for due in wanted:
        last = last_sent.get((due.user_id, due.view))
        if last is None or last < due.due_at:
            routing.put_sent_digest(this_round.writes, due)
            if last or now - due.due_at < timedelta(hours=1):
                await _send_digest(this_round, records.users[due.user_id], AlertView(due.view))


def _is_the_relay(destination: Destination) -> bool:
    is_mail = address_of(destination.destination) is not None
    return is_mail and destination.last_failure is not Failure.RECIPIENT_REFUSED


def _tell_admins(
    this_round: Round,
    sentence: str,
    broken: Collection[str] = (),
    about: NoticeKind = NoticeKind.CHANNEL_FAILING,
) -> None:
    """Through the default channels that work, else through all that do, and by mail."""
    kind, users = AudienceKind.OPERATOR, this_round.store.mirror.records.users
    working = [
        channel
        for channel in this_round.audiences.channels
        if not (channel.is_paused or channel.kind.takes_only_alerts)
        and any(key not in broken for key in channel.destinations)
    ]
    chosen = [channel for channel in working if channel.is_default] or working
    audiences = [
        *(each for channel in chosen for each in of_channel(kind, channel)),
        *(each for user in users if user.role is Role.ADMIN for each in of_user(kind, user)),
    ]
    notice = Notice(about, this_round.now, sentence)
    reachable = (each for each in audiences if each.destination not in broken)
    circumstances = Circumstances(this_round.is_sending)
    this_round.tell(reachable, (), circumstances, Subject(lambda _: notice))


def report_set_aside(this_round: Round, position: int) -> None:
    _tell_admins(
        this_round,
        f"Tocsin could not route event {position}, so nobody was told of it. "
        "Its log has the cause, and eventReplay tries again.",
    )


def _report(this_round: Round, what: str, failing: Destination, broken: Collection[str]) -> None:
    why = str(failing.last_failure).replace("_", " ").lower()
    since = f"{failing.failing_since:%Y-%m-%d %H:%M} UTC"
    sentence = f"{what} has been failing since {since}: {why}. Alerts are not getting through it."
    _tell_admins(this_round, sentence, broken)


async def report_failing_channels(this_round: Round) -> None:
    """Once for each run of failures. A relay that is down is one fault, however many addresses."""
    now, channels = this_round.now, this_round.audiences.channels
    failing = await outbox.failing(this_round.sql, now - _GRACE)
    is_relay_reported = any(
        each.is_reported
        and _is_the_relay(each)
        and (each.backed_off_until or now) > now - _ONE_OUTAGE
        for each in failing
    )
    fresh = [
        each
        for each in failing
        if not each.is_reported
        and (each.failure_count >= _FAILURES_IN_A_ROW or each.last_failure in _NEEDS_AN_ADMIN)
    ]
    broken = {each.destination for each in failing}
    for each in fresh:
        if not _is_the_relay(each):
            for channel in channels:
                if each.destination in channel.destinations:
                    _report(this_round, f"The channel {channel.name}", each, broken)
        elif not is_relay_reported:
            is_relay_reported = True
            _report(this_round, "Mail", each, broken)
    if fresh:
        await outbox.mark_reported(this_round.sql, [each.destination for each in fresh])


async def report_expiring_tokens(this_round: Round) -> None:
    """Once for each ingestion token."""
    now, tokens = this_round.now, this_round.store.mirror.records.tokens
    expiring = [
        token.id
        for token in tokens
        if token.expires_at
        and now < token.expires_at <= now + _TOKEN_WARNING
        and not (token.user_id or token.revoked_at)
    ]
    for token in tokens.each(
        await health.note_warned(this_round.sql, expiring) if expiring else ()
    ):
        sentence = (
            f"The ingestion token {token.name} expires at {token.expires_at:%Y-%m-%d %H:%M} UTC. "
            "Give its producer a new one."
        )
        _tell_admins(this_round, sentence, about=NoticeKind.TOKEN_EXPIRING)
