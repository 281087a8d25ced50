"""What must hold afterwards. What is due is worked out from the producers' records alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from benchmarks.faults.producers import Report
from benchmarks.faults.receivers import Receiver
from benchmarks.faults.scene import Scene
from benchmarks.faults.subscribers import Json, Seen, Subscriber, fresh_list

STORED = "Every acknowledged report is stored, once"
LISTS = "Each subscriber's list equals a fresh query"
EVENTS = "No event is missing, repeated or out of order"
MESSAGES = "Every due message has arrived, in order"
REPEATS = "A repeat has the same id"
STAYS_UP = "No process exits or answers 500"

_RUNS = "SELECT oddrn, runs.name FROM runs JOIN entities ON entities.id = job_id"
_RECOVERED = "RESOLVED_AUTOMATICALLY"

# Of one job: each alert's events, oldest alert first.
History = list[list[str]]


def _history(reports: Sequence[Report]) -> History:
    alerts: History = []
    for report in reports:
        is_open = bool(alerts) and alerts[-1][-1] != _RECOVERED
        if is_open:
            alerts[-1].append("RECURRED" if report.has_failed else _RECOVERED)
        elif report.has_failed:
            alerts.append(["OPENED"])
    return alerts


def _number(alert_id: str) -> int:
    return int(alert_id.rpartition("_")[2])


def _storage(scene: Scene, stored: Mapping[str, list[str]]) -> Iterator[str]:
    for job, reports in scene.producers.reports.items():
        names = set(stored[job])
        if len(names) < len(stored[job]):
            yield f"A run of {job} is stored twice"
        for report in reports:
            if report.is_acknowledged and report.name not in names:
                yield f"{report.name} of {job} is lost"


def _alerts(histories: Mapping[str, History], alerts: Mapping[str, Json]) -> Iterator[str]:
    found = defaultdict(list)
    for alert in map(alerts.__getitem__, sorted(alerts, key=_number)):
        found[alert["entity"]["oddrn"]].append((alert["status"], alert["occurrenceCount"]))
    for job, history in histories.items():
        due = [
            (_RECOVERED, len(kinds) - 1) if kinds[-1] == _RECOVERED else ("OPEN", len(kinds))
            for kinds in history
        ]
        if found[job] != due:
            yield f"The alerts of {job} are {found[job]}, and its runs make {due}"


def _events(subscriber: Subscriber, histories: Mapping[str, History]) -> Iterator[str]:
    if subscriber.resets:
        yield f"'{subscriber.name}' was reset {subscriber.resets} times"
    of_job: defaultdict[str, list[Seen]] = defaultdict(list)
    for seen in subscriber.seen:
        of_job[seen.job].append(seen)
    only_recoveries = subscriber.wanted.get("statuses") == [_RECOVERED]
    for job, history in histories.items():
        due = [k for kinds in history for k in kinds if k == _RECOVERED or not only_recoveries]
        # Folding changes alerts too, in ways that the producers cannot foretell.
        got = [each.kind for each in of_job[job] if each.kind != "UPDATED"]
        if got != due:
            yield f"'{subscriber.name}' got {len(got)} events of {job}, not the {len(due)} due"


def _order(subscribers: Sequence[Subscriber]) -> Iterator[str]:
    """All see the one order of the log, in which each alert's versions count up by one."""
    whole, *others = subscribers
    versions = defaultdict(list)
    for seen in whole.seen:
        versions[seen.alert_id].append(seen.version)
    for alert_id, found in versions.items():
        if any(later != earlier + 1 for earlier, later in pairwise(found)):
            yield f"'{whole.name}' got the versions {found} of {alert_id}"
    for other in others:
        its_own = set(other.seen) if other.wanted else set(whole.seen)
        if other.seen != [each for each in whole.seen if each in its_own]:
            yield f"'{other.name}' and '{whole.name}' disagree on the events or their order"


def _messages(receiver: Receiver, alerts: Mapping[str, Json]) -> Iterator[str]:
    arrived = defaultdict(list)
    for message in dict.fromkeys(receiver.taken):
        if message.type in ("alert.opened", "alert.recovered"):
            arrived[message.alert_id].append(message.type)
    for alert_id, alert in alerts.items():
        due = ["alert.opened"] + ["alert.recovered"] * (alert["status"] == _RECOVERED)
        if arrived[alert_id] != due:
            yield f"{receiver.name} has {arrived[alert_id]} of {alert_id}, and {due} are due"


def _other_messages(receivers: Sequence[Receiver], queued_count: int) -> Iterator[str]:
    """Of promotions and the like, only Tocsin's outbox says how many are due."""
    count = len({each.message_id for receiver in receivers for each in receiver.taken})
    if count != queued_count:
        yield f"{count} messages have arrived, and {queued_count} were queued"


def _repeats(receiver: Receiver) -> Iterator[str]:
    ids, meanings = defaultdict(set), defaultdict(set)
    for attempt in receiver.attempts:
        meaning = (attempt.type, attempt.alert_id, attempt.timestamp)
        meanings[attempt.message_id].add(meaning)
        ids[meaning].add(attempt.message_id)
    for what, found in (*ids.items(), *meanings.items()):
        if len(found) > 1:
            yield f"{receiver.name} got {what} as {sorted(found)}"


def _failures(scene: Scene) -> Iterator[str]:
    yield from (f"{each.name} has exited" for each in scene.stack.processes if each.has_exited)
    for status, count in scene.producers.replies.items():
        if status not in (0, 200, 503):
            yield f"{count} reports were answered with {status}"


async def breaches(scene: Scene) -> dict[str, list[str]]:
    """By promise. A report that was not acknowledged counts if it is stored."""
    stored = defaultdict(list)
    for job, name in await scene.stack.postgres.fetch(_RUNS):
        stored[job].append(name)
    histories = {
        job: _history([each for each in reports if each.is_acknowledged or stored[job]])
        for job, reports in scene.producers.reports.items()
    }
    lists: list[str] = []
    fresh: dict[str, dict[str, Json]] = {}
    for subscriber in scene.subscribers:
        if (key := str(subscriber.wanted)) not in fresh:
            server = await scene.stack.any_replica(scene.dice)
            fresh[key], _ = await fresh_list(server, subscriber.wanted)
        if subscriber.alerts != fresh[key]:
            lists.append(f"The list of '{subscriber.name}' differs")
    alerts = fresh["{}"]
    ((queued_count,),) = await scene.stack.postgres.fetch("SELECT count(*) FROM deliveries")
    return {
        STORED: [*_storage(scene, stored), *_alerts(histories, alerts)],
        LISTS: lists,
        EVENTS: [
            *(each for one in scene.subscribers for each in _events(one, histories)),
            *_order(scene.subscribers),
        ],
        MESSAGES: [
            *(each for one in scene.receivers for each in _messages(one, alerts)),
            *_other_messages(scene.receivers, queued_count),
        ],
        REPEATS: [each for one in scene.receivers for each in _repeats(one)],
        STAYS_UP: [*_failures(scene)],
    }
