"""When a destination may be sent to, what goes in one message, and when to try again."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from model.messages import Failure, NotSent, Pace, SendOutcome
from model.routing import DeliveryStatus, Destination
from persistence.outbox import Fate, Member, Waiting

AT_ONCE = 16
# What a destination cannot take within this time goes as a digest.
_PATIENCE = timedelta(seconds=5)
LULL = timedelta(seconds=1)
_RETRY_AT_LEAST = timedelta(days=1)
_LONGEST_RETRY_SECONDS = 600
_LONGEST_BACK_OFF_SECONDS = 60
# Fewer failures in a row may be one message's fault, which must not delay the rest.
FAILURES_BEFORE_BACK_OFF = 3
_RATE_LIMITS_IN_A_ROW = 5
_MOST_EDITS = 50


def free_at(destination: Destination, pace: Pace, now: datetime) -> datetime:
    """When it may next be sent to."""
    paced = destination.rested_at and destination.rested_at - (pace.burst - 1) * pace.interval
    return max(filter(None, (now, paced, destination.leased_until, destination.backed_off_until)))


def _in_bundles(ready: Sequence[Waiting]) -> list[list[Waiting]]:
    """Each joins the last of its bundle, unless it would overtake another of its thread."""
    groups: list[list[Waiting]] = []
    of_bundle: dict[int | str | None, int] = {}
    of_thread: dict[int | None, int] = {}
    for each in ready:
        bundle = each.message_id or each.bundle
        place = of_bundle.get(bundle) if bundle else None
        if place is None or (not each.message_id and place < of_thread.get(each.thread_id, 0)):
            place = of_bundle[bundle] = len(groups)
            groups.append([])
        groups[place].append(each)
        if each.thread_id:
            of_thread[each.thread_id] = place
    return groups


def next_messages(
    ready: Sequence[Waiting], destination: Destination, pace: Pace, now: datetime
) -> dict[int, int]:
    """The deliveries to send now, each with its message's id. Only untried ones merge.

    None is sent while a storm is still arriving, so that one report makes one digest.
    """
    groups = _in_bundles(ready)
    # Only a message of its own edits its alert's first. Up to a point these wait, behind the news.
    if pace.edits_threads:
        news = [group for group in groups if not any(each.has_thread for each in group)]
        groups = (news or groups[:1]) if len(groups) - len(news) <= _MOST_EDITS else groups
    if pace.takes_digests and groups[0][0].message_id is None:
        untried = [group for group in groups if group[0].message_id is None]
        debt = max(destination.rested_at or now, now) - now
        if len(untried) > pace.burst + (_PATIENCE - debt) / pace.interval:
            first, last = untried[0][0], untried[-1][-1]
            is_arriving = now - last.queued_at < LULL and now - first.queued_at < _PATIENCE
            return {} if is_arriving else {e.id: first.id for group in untried for e in group}
    messages: list[list[Waiting]] = []
    threads: set[int] = set()
    for group in groups:
        its_threads = {each.thread_id for each in group if each.thread_id}
        if threads.isdisjoint(its_threads):
            messages.append(group)
        threads |= its_threads
        if len(messages) == (1 if pace.interval else AT_ONCE):
            break
    return {each.id: group[0].message_id or group[0].id for group in messages for each in group}


def _backed_off(failures: int, longest_seconds: int) -> timedelta:
    return timedelta(seconds=min(2 ** min(failures, 20), longest_seconds) * random.uniform(0.5, 1))


def _asked_wait(outcome: NotSent) -> timedelta:
    return outcome.retry_after or timedelta()


def fate_of(
    message_id: int, members: Sequence[Member], outcome: SendOutcome, now: datetime
) -> Fate:
    """It is tried for a day, and beyond that for as long as any alert of its threads is open."""
    attempts = members[0].attempt_count + 1
    if not isinstance(outcome, NotSent):
        return Fate(message_id, DeliveryStatus.DELIVERED, attempts, now, now, None)
    is_stale = now - members[0].queued_at >= _RETRY_AT_LEAST
    is_needed = any(each.is_alert_open or each.thread_open_count for each in members)
    if outcome.is_final or (is_stale and not is_needed):
        return Fate(message_id, DeliveryStatus.FAILED, attempts, now, now, outcome.failure)
    wait = _asked_wait(outcome) or _backed_off(attempts - 1, _LONGEST_RETRY_SECONDS)
    return Fate(message_id, DeliveryStatus.PENDING, attempts, now + wait, None, outcome.failure)


def after_sending(
    destination: Destination,
    pace: Pace,
    outcomes: Sequence[SendOutcome],
    fates: Sequence[Fate],
    now: datetime,
) -> Destination:
    """The destination after one lease. Being told to slow down is a fault only if it lasts."""
    refusals = [each for each in outcomes if isinstance(each, NotSent)]
    is_stuck = any(fate.attempt_count >= _RATE_LIMITS_IN_A_ROW for fate in fates)
    harmless = (Failure.WITHDRAWN,) if is_stuck else (Failure.WITHDRAWN, Failure.RATE_LIMITED)
    faults = [each for each in refusals if each.failure not in harmless]
    waits = [
        _asked_wait(each) or (_PATIENCE if each.failure is Failure.RATE_LIMITED else timedelta())
        for each in refusals
    ]
    if len(refusals) < len(outcomes):
        destination = Destination(
            destination.destination, rested_at=destination.rested_at, last_success_at=now
        )
    elif faults:
        count = destination.failure_count + 1
        since = destination.failing_since or now
        destination = replace(
            destination, failure_count=count, failing_since=since, last_failure=faults[-1].failure
        )
        if count >= FAILURES_BEFORE_BACK_OFF and not faults[-1].is_final:
            waits.append(_backed_off(count - FAILURES_BEFORE_BACK_OFF, _LONGEST_BACK_OFF_SECONDS))
    return replace(
        destination,
        lease=None,
        leased_until=None,
        rested_at=max(destination.rested_at or now, now) + pace.interval,
        backed_off_until=now + max(waits) if any(waits) else None,
    )
