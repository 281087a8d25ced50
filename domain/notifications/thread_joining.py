"""When incidents that were each told become one, so do their threads and pages."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from domain.notifications.briefings import thread_bundle
from domain.notifications.round import Round, Routing, Subject
from model.channels import ChannelKind
from model.events import Event
from model.incidents import IncidentEvent, TimelineKind
from model.messages import Notice, NoticeKind
from model.routing import AudienceKind, Briefing
from persistence import briefings as stored
from persistence.briefings import Move

_JOINED = "This page was joined to another of the same incident."


def _as_one(threads: Sequence[Briefing], incident_id: int) -> Briefing:
    """The most severe goes on, so that no page gives way to a quieter one."""
    kept = max(
        threads, key=lambda it: (it.severity.rank, it.thread_id == incident_id, -it.thread_id)
    )
    escalated = (it.audience for it in threads if it.audience.kind is AudienceKind.ESCALATION)
    return replace(
        kept,
        audience=next(escalated, kept.audience),
        open_count=sum(it.open_count for it in threads),
        told_at=max(it.told_at for it in threads),
        has_untold=any(it.has_untold for it in threads),
        escalate_at=min((it.escalate_at for it in threads if it.escalate_at), default=None),
    )


async def _joinable(this_round: Round, ids: set[int]) -> dict[tuple[int, str], list[Briefing]]:
    """By incident and destination. None that flaps, or also serves another incident."""
    known = {(it.thread_id, it.destination): it for it in await stored.known(this_round.sql, ids)}
    found = defaultdict(list)
    for each in await stored.of_threads(this_round.sql, {thread_id for thread_id, _ in known}):
        heard = known.get((each.thread_id, each.destination))
        if heard and heard.open_count == each.open_count and each.flapping_id is None:
            found[heard.incident_id, each.destination].append(each)
    return found


def _resolve_page(this_round: Round, page: Briefing) -> None:
    subject = Subject(lambda _: Notice(NoticeKind.CLOSED, this_round.now, _JOINED))
    for audience in this_round.audiences.as_it_is_now(page.audience):
        this_round.deliver(audience, (), subject, Routing(None, page.thread_id))


async def join_threads(this_round: Round, events: Sequence[Event]) -> None:
    """Before the events are routed."""
    entries = (each.body.entry for each in events if isinstance(each.body, IncidentEvent))
    merged = {each.incident_id for each in entries if each.kind is TimelineKind.MERGED}
    moves = []
    for (incident_id, destination), threads in (await _joinable(this_round, merged)).items():
        kind = this_round.audiences.kind_of_channel(threads[0].audience)
        # Each of the bot's messages stays red until its own thread ends, and it replies quietly.
        if len(threads) == 1 or kind is ChannelKind.SLACK_BOT:
            continue
        kept = _as_one(threads, incident_id)
        stored.put(this_round.writes, kept)
        for each in (it for it in threads if it.thread_id != kept.thread_id):
            stored.put(this_round.writes, replace(each, open_count=0, escalate_at=None))
            moves.append(Move(destination, each.thread_id, kept.thread_id, thread_bundle(kept)))
            if kind is ChannelKind.PAGERDUTY:
                _resolve_page(this_round, each)
    if moves:
        await this_round.writes.send(this_round.sql)
        await stored.move(this_round.sql, moves, this_round.now)
