"""From the deliveries of one message to the notices that it shows."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from domain.access.visibility import Sight
from model.messages import EntityFacts, Notice, NoticeKind
from model.shapes import Link
from model.text import counted
from persistence.outbox import Member


def thread_of(members: Sequence[Member]) -> int | None:
    """None for a digest, and for what is not about an alert."""
    is_one = len({(each.thread_id, each.bundle) for each in members}) == 1
    thread_id = members[0].thread_id
    return thread_id if is_one and thread_id and thread_id > 0 else None


def threads_ended_by_runs(members: Sequence[Member]) -> tuple[tuple[str, Notice], ...]:
    runs = {each.bundle for each in members if each.notice.suite}
    last_words = {
        each.thread_receipt: each.notice
        for each in members
        if each.bundle in runs
        and each.thread_receipt
        and each.notice.kind.ends_an_alert
        and not each.thread_open_count
    }
    return tuple(last_words.items())


def _with_seen_downstream(entity: EntityFacts, sight: Sight) -> EntityFacts:
    if sight.sees_all(entity.downstream_ids):
        return entity
    named = zip(entity.downstream_ids, entity.downstream, strict=True)
    seen = {its_id: name for its_id, name in named if sight.sees_all([its_id])}
    count = entity.downstream_count - len(entity.downstream) + len(seen)
    return replace(
        entity, downstream=tuple(seen.values()), downstream_ids=tuple(seen), downstream_count=count
    )


def without_hidden(member: Member, sight: Sight) -> Member:
    """Access may have been taken away since the notice was written."""
    if not sight.barred:
        return member
    notice, incident = member.notice, member.notice.incident
    checks = (check for check in notice.checks if sight.sees_all(check.entity_ids))
    if incident and incident.cause and not sight.sees_all(incident.cause.entity_ids):
        incident = replace(incident, cause=None)
    entity = notice.entity and _with_seen_downstream(notice.entity, sight)
    seen = replace(notice, checks=tuple(checks), incident=incident, entity=entity)
    return replace(member, notice=seen)


def is_of_a_hidden_source(member: Member, sight: Sight) -> bool:
    event = member.notice.event
    source = sight.store.mirror.records.sources.get(event.data_source_id) if event else None
    return source is not None and not sight.sees(source)


def _prominence(notice: Notice) -> tuple[bool, int]:
    is_root = notice.incident is not None and notice.incident.is_root
    return is_root, notice.alert.severity.rank if notice.alert else 0


def _listed(member: Member, main: Notice | None) -> Notice:
    """What the leading notice says of all of them is not repeated for each."""
    notice = member.notice
    if notice.alert and (not member.is_alert_open or (main and main.kind is notice.kind)):
        notice = replace(notice, sentence=notice.alert.summary)
    return notice if member.is_alert_open else replace(notice, kind=NoticeKind.CLOSED)


def _of_thread(members: Sequence[Member]) -> Notice:
    """The latest kind of news leads, on the root if it can. The other failures are listed."""
    incident = members[-1].notice.incident
    news = [each.notice for each in members if each.notice.kind is not NoticeKind.FOLLOWED]
    alike = (each for each in news if each.kind.ends_an_alert == news[-1].kind.ends_an_alert)
    main = max(alike, key=_prominence, default=None)
    others = tuple(
        _listed(each, main)
        for each in members
        if each.notice is not main
        and not each.notice.kind.ends_an_alert
        and (each.is_alert_open or each.notice.kind is not NoticeKind.ACKNOWLEDGED)
    )
    if main and main.kind.ends_an_alert and (count := members[-1].thread_open_count):
        # Counted by thread: a split, or a team that hears of only a part, sets it apart from its
        # incident.
        others += (Notice(NoticeKind.STILL_OPEN, main.at, f"{counted(count, 'related alert')}."),)
    if main:
        is_root = _prominence(main)[0]
        return replace(
            main, others=others, incident=incident and replace(incident, is_root=is_root)
        )
    return Notice(
        kind=NoticeKind.FOLLOWED,
        at=members[-1].notice.at,
        sentence=f"{counted(len(others), 'more alert')} in this incident.",
        links=(Link("Incident", incident.url),) if incident else (),
        incident=incident and replace(incident, is_root=False),
        others=others,
    )


def _subject_of(member: Member) -> int:
    """What a person did or wrote stands beside the alert's own state, and does not replace it."""
    is_state = member.thread_id and member.notice.kind is not NoticeKind.ACKNOWLEDGED
    return member.alert_id if is_state and member.alert_id else -member.id


def notices_of(members: Sequence[Member]) -> tuple[Notice, ...]:
    """Each alert once, as it last stood. A bundle is one notice: its suite run's or thread's."""
    latest = {_subject_of(each): each for each in members}
    bundles: defaultdict[str | int, list[Member]] = defaultdict(list)
    for each in sorted(latest.values(), key=lambda it: it.id):
        bundles[each.bundle or each.id].append(each)
    notices: list[Notice] = []
    for bundle in bundles.values():
        if run := next((each.notice for each in bundle if each.notice.suite), None):
            notices.append(run)
        elif thread_of(bundle) and bundle[0].bundle:
            notices.append(_of_thread(bundle))
        else:
            notices += (each.notice for each in bundle)
    return tuple(notices)
