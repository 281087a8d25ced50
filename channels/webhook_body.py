"""The public format of the generic webhook. The reference in docs/ is generated from it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, TypedDict

from model.activity import ActivityKind, Aspect, RuleSource
from model.alerts import AlertStatus, AlertType, RunStatus
from model.catalog import EntityKind
from model.messages import CheckStatus
from model.severity import Severity

MAX_NAMES = 100
# Receivers commonly refuse a body of over 1 MB, and would then hear nothing of the run.
MAX_CHECKS = 200


class Figures(TypedDict):
    expected: Annotated[str | None, "What the check asks for, in words."]
    observed: Annotated[str | None, "What it found."]
    previous: Annotated[str | None, "What it found the time before."]
    examples: Annotated[Sequence[str], "Values at fault, masked unless the channel shows them."]


class Alert(TypedDict):
    id: Annotated[str, "Its id in the API."]
    type: Annotated[AlertType, "The kind of problem."]
    status: Annotated[AlertStatus, "As of this message."]
    severity: Annotated[Severity, "As of this message."]
    summary: Annotated[str, "The problem. `sentence` says what has now happened to it."]
    occurrence_count: Annotated[int, "How often it has been seen."]
    opened_at: Annotated[datetime, "When it opened."]
    failing_for_seconds: Annotated[int, "Until this message, or until it closed."]
    test_name: Annotated[str | None, "Null unless a test raised it."]
    trigger: Annotated[str | None, "What started the run, such as `schedule`."]
    error_lines: Annotated[Sequence[str], "The start of the error, with credentials masked."]
    figures: Annotated[Figures | None, "Null without a measurement."]


class Entity(TypedDict):
    id: Annotated[str, "Its id in the API."]
    oddrn: Annotated[str, "Its unique name."]
    name: Annotated[str, "Its name for people."]
    kind: Annotated[EntityKind, "What it is."]
    data_source: Annotated[str | None, "The name of its data source."]
    namespace: Annotated[str | None, "The name of its namespace."]
    owners: Annotated[Sequence[str], "Their names. Empty if the channel shows no owners."]
    downstream: Annotated[Sequence[str], f"Names within the channel's depth, {MAX_NAMES} at most."]
    downstream_count: Annotated[int, "How many there are, listed or not."]
    downstream_may_be_incomplete: Annotated[bool, "A source that describes them is not reporting."]


class Incident(TypedDict):
    id: Annotated[str, "Its id in the API."]
    is_root: Annotated[bool, "Whether the alert is its root."]
    root_alert_id: Annotated[
        str | None,
        "Null if the cause is halted or hidden. The former root, while the alert waits under that.",
    ]
    cause: Annotated[str, "In words. `Something upstream` if it is hidden from the channel."]
    open_alert_count: Annotated[int, "How many of its alerts are open."]
    is_flapping: Annotated[bool, "Whether it keeps failing and recovering."]
    assignee: Annotated[str | None, "A user's name."]
    acknowledged_by: Annotated[str | None, "A user's name."]
    url: Annotated[str, "Its page in the console."]


class Rule(TypedDict):
    id: Annotated[str, "Its id in the API."]
    name: Annotated[str, "Its name."]


class Event(TypedDict):
    id: Annotated[str, "Its `event` in the activity feed."]
    rule: Annotated[Rule, "The rule that matched it."]
    source: Annotated[RuleSource, "What it is about."]
    kinds: Annotated[Sequence[ActivityKind], "What happened."]
    name: Annotated[str | None, "The name of what it is about, as it was then."]
    actor: Annotated[str | None, "Who or what did it."]
    is_bot: Annotated[bool, "Whether that was a program."]
    changes: Annotated[Sequence[Aspect], "What an update changed."]
    statuses: Annotated[Sequence[RunStatus], "Of a result. Otherwise empty."]
    severity: Annotated[Severity | None, "Of a failure."]
    failures_in_a_row: Annotated[int | None, "Up to and including this result."]
    run_name: Annotated[str | None, "Of a result."]
    started_at: Annotated[datetime | None, "When its run began."]
    ended_at: Annotated[datetime | None, "When its run ended."]
    error_lines: Annotated[Sequence[str], "The start of the error, with credentials masked."]
    figures: Annotated[Figures | None, "Null without a measurement."]


class Suite(TypedDict):
    run_name: Annotated[str | None, "The `suiteRun.id` that was reported."]
    trigger: Annotated[str | None, "What started the run."]
    check_count: Annotated[int, "The checks that ran."]
    failed_count: Annotated[int, "Those that failed, listed or not."]
    omitted_count: Annotated[int, "How many items did not fit in `checks`."]


class Quality(TypedDict):
    previous_score: Annotated[float, "This recipient's starting point, from 0 to 100."]
    score: Annotated[float, "The score now."]
    hidden_check_count: Annotated[int, "Checks behind the drop that the channel may not see."]


class Check(TypedDict):
    name: Annotated[str, "The test's name."]
    status: Annotated[CheckStatus, "`FAILED` is news."]
    severity: Annotated[Severity | None, "Of its failure."]
    is_escalated: Annotated[bool, "Whether this run raised its alert's severity."]
    sentence: Annotated[str, "Its result, in words."]
    data_source: Annotated[str | None, "The name of the test's data source, in a quality drop."]
    alert_id: Annotated[str | None, "Its alert, in a suite's run."]
    figures: Annotated[Figures | None, "Null without a measurement."]
    url: Annotated[str, "Its page in the console."]


class Link(TypedDict):
    name: Annotated[str, "What to call it."]
    url: Annotated[str, "Always http or https."]


class Data(TypedDict):
    id: Annotated[str, "The same as the `webhook-id` header, and the same in a retry."]
    thread_key: Annotated[str | None, "The same in every message about one alert."]
    sentence: Annotated[str, "The news, in words. It may hold a producer's text, unescaped."]
    note: Annotated[str | None, "What the person who resolved or reopened the alert wrote."]
    alert: Annotated[Alert | None, "Null unless it is about one alert."]
    entity: Annotated[Entity | None, "Null unless it is about an entity."]
    incident: Annotated[Incident | None, "The alert's incident, as it is then."]
    event: Annotated[Event | None, "For `rule.matched`."]
    suite: Annotated[Suite | None, "For a suite's run."]
    quality: Annotated[Quality | None, "For `quality.dropped`."]
    checks: Annotated[
        Sequence[Check],
        f"Of a quality drop, all. Of a suite's run, one for each alert, {MAX_CHECKS} at most.",
    ]
    links: Annotated[Sequence[Link], "The first leads to the console."]


class Body(TypedDict):
    type: Annotated[str, "What happened."]
    version: Annotated[int, "Of this format. Expect new fields and types within one."]
    timestamp: Annotated[datetime, "When it happened."]
    data: Annotated[Data, "Every key is always present."]
