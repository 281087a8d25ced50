"""What people read, whichever channel lays it out. All text that leaves here is inert."""

import heapq
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

from channels.card_facts import facts_of
from channels.phrases import and_more, lasted, moment
from channels.text import inert, safe_url
from model.activity import ActivityKind
from model.alerts import RunStatus
from model.messages import (
    CheckFacts,
    CheckStatus,
    EventFacts,
    Figures,
    Message,
    Notice,
    NoticeKind,
)
from model.severity import Severity, worst
from model.shapes import Link
from model.text import counted
from model.values import Value

# The most characters of one sentence or fact. A channel that is short of room asks for less.
WIDTH = 600
# A card lists one line for this much of its width.
_WIDTH_PER_LINE = 20
MAX_ERROR_LINES = 10
MAX_LINKS = 5
# A link cannot be cut, so long ones would leave a chat message no room for its words.
MAX_LINK_TOTAL = 4_000
SEE_ALL = "See all in Tocsin"
SEE_ONE = "View"


class Tone(IntEnum):
    """How loud a notice looks. A digest keeps the loudest."""

    GOOD = 0
    NEUTRAL = 1
    WARN = 2
    FAIL = 3
    CRITICAL = 4


_SEVERITIES = {
    Severity.WARN: (Tone.WARN, "Warning"),
    Severity.FAIL: (Tone.FAIL, "Failure"),
    Severity.CRITICAL: (Tone.CRITICAL, "Critical"),
}
# A kind with no tone of its own takes that of its alert's severity.
_KINDS: dict[NoticeKind, tuple[Tone | None, str]] = {
    NoticeKind.OPENED: (None, "New"),
    NoticeKind.RECURRED: (None, "Recurred"),
    NoticeKind.ESCALATED: (None, "Escalated"),
    NoticeKind.REOPENED: (None, "Reopened"),
    NoticeKind.STILL_OPEN: (None, "Still open"),
    NoticeKind.ACKNOWLEDGED: (Tone.NEUTRAL, "Acknowledged"),
    NoticeKind.RESOLVED: (Tone.GOOD, "Resolved"),
    NoticeKind.RECOVERED: (Tone.GOOD, "Recovered"),
    NoticeKind.CLOSED: (Tone.NEUTRAL, "Closed"),
    NoticeKind.FOLLOWED: (None, "Followed"),
    NoticeKind.PROMOTED: (None, "Still open"),
    NoticeKind.UNACKNOWLEDGED: (None, "Not acknowledged"),
    NoticeKind.ASSIGNED: (None, "Assigned to you"),
    NoticeKind.COMMENTED: (Tone.NEUTRAL, "Comment"),
    NoticeKind.RULE_MATCHED: (Tone.NEUTRAL, "Matched"),
    NoticeKind.SUITE_FAILED: (None, "Suite failed"),
    NoticeKind.SUITE_PASSED: (Tone.GOOD, "Passed"),
    NoticeKind.QUALITY_DROPPED: (Tone.WARN, "Quality dropped"),
    NoticeKind.ENTITY_CHANGED: (Tone.NEUTRAL, "Changed"),
    NoticeKind.ENTITY_DELETED: (Tone.NEUTRAL, "Deleted"),
    NoticeKind.CHANNEL_FAILING: (Tone.FAIL, "Channel failing"),
    NoticeKind.TOKEN_EXPIRING: (Tone.WARN, "Token expiring"),
    NoticeKind.TEST: (Tone.NEUTRAL, "Test"),
}
_CHECKS: dict[CheckStatus, tuple[Tone | None, str]] = {
    CheckStatus.FAILED: (None, ""),
    CheckStatus.STILL_FAILING: (None, "Still failing"),
    CheckStatus.NOT_EXECUTED: (Tone.NEUTRAL, "NOT EXECUTED"),
    CheckStatus.RECOVERED: (Tone.GOOD, "Recovered"),
    CheckStatus.CLOSED: (Tone.NEUTRAL, "Closed"),
}
_EVENTS: dict[str, str] = {
    ActivityKind.ENTITY_SOFT_DELETED: "Deleted",
    ActivityKind.ENTITY_DELETED: "Purged",
    ActivityKind.ALERT_RESOLVED_AUTOMATICALLY: "Alert over",
    ActivityKind.POST_CREATED: "Comment",
    ActivityKind.POST_UPDATED: "Comment edited",
}


class Line(Value, frozen=True):
    tone: Tone
    label: str
    sentence: str
    url: str | None
    small_print: str | None = None


class Card(Value, frozen=True):
    """One notice in full."""

    tone: Tone
    label: str
    sentence: str
    # The alert's summary, where the sentence does not hold it.
    problem: str | None
    note: str | None
    facts: tuple[tuple[str, str], ...]
    error_lines: tuple[str, ...]
    links: tuple[Link, ...]
    at: str
    small_print: str | None
    lines: tuple[Line, ...]
    more: str | None


class Digest(Value, frozen=True):
    tone: Tone
    heading: str
    # Such as "480 new, 20 recovered".
    tally: str
    lines: tuple[Line, ...]
    # Such as "and 460 more".
    more: str | None
    list_url: str | None
    at: str


def is_digest(message: Message) -> bool:
    return len(message.notices) != 1 or message.title is not None


def card_of(notice: Notice, width: int = WIDTH) -> Card:
    alert = notice.alert
    result = notice.event or (None if notice.kind.ends_an_alert else alert)
    errors = result.error_lines if result else ()
    shown = [inert(line, width // 2 + 1) for line in errors[:MAX_ERROR_LINES]]
    if len(errors) > len(shown):
        shown.append(and_more(len(errors) - len(shown)))
    problem = alert.summary if alert and alert.summary.rstrip(".") not in notice.sentence else ""
    facts = facts_of(notice, width)
    if suite := notice.suite:
        facts += [("Run", suite.run_name), ("Triggered by", suite.trigger)]
    is_note_said = notice.event and (notice.note or "") in notice.sentence[:width]
    tone, label = _look(notice)
    most = max(width // _WIDTH_PER_LINE, 1)
    lines = [_check_line(check, width // 2 + 1) for check in notice.checks[:most]]
    lines += (_line(other, width // 2 + 1) for other in _loudest(notice.others, most))
    left_out = len(notice.checks) + len(notice.others) - len(lines)
    hidden = notice.quality.hidden_count if notice.quality else 0
    more = [and_more(left_out)] * bool(left_out)
    more += [f"{counted(hidden, 'check')} that you may not see"] * bool(hidden)
    return Card(
        tone=tone,
        label=label,
        sentence=inert(notice.sentence, width) or label,
        problem=inert(problem, width) or None,
        note=None if is_note_said else inert(notice.note or "", width * 2) or None,
        facts=tuple((name, text) for name, value in facts if (text := inert(value or "", width))),
        error_lines=tuple(shown) if any(shown) else (),
        links=_links(notice),
        at=moment(notice.at),
        small_print=_small_print(result.figures if result else None, width),
        lines=tuple(lines),
        more="; ".join(more) or None,
    )


def digest_of(message: Message, most: int) -> Digest:
    """The `most` loudest notices, in the order they came, and the count of them all."""
    notices = message.notices
    tones = [_look(notice)[0] for notice in notices]
    kinds = Counter(notice.kind for notice in notices)
    outcomes = Counter(map(_outcome, notices))
    tally = ", ".join(f"{n:,} {outcome}" for outcome, n in outcomes.most_common())
    if critical := tones.count(Tone.CRITICAL):
        tally += f"; {critical:,} critical"
    if message.title:
        heading = f"{inert(message.title, 120)} ({len(notices):,})"
    else:
        heading = counted(len(notices), "alert" if set(kinds) == {"OPENED"} else "update")
    return Digest(
        tone=max(tones, default=Tone.NEUTRAL),
        heading=heading,
        tally=tally or "Nothing to report",
        lines=tuple(_line(notice, WIDTH // 2) for notice in _loudest(notices, most)),
        more=and_more(len(notices) - most) if len(notices) > most else None,
        list_url=safe_url(message.list_url),
        at=moment(max(notice.at for notice in notices)) if notices else "",
    )


def _outcome(notice: Notice) -> str:
    statuses = notice.event.statuses if notice.event else ()
    if RunStatus.FAILED in statuses:
        return "failed"
    return "succeeded" if statuses == (RunStatus.SUCCESS,) else _KINDS[notice.kind][1].lower()


def _loudest(notices: Sequence[Notice], most: int) -> list[Notice]:
    places = heapq.nlargest(most, range(len(notices)), key=lambda n: _look(notices[n])[0])
    return [notices[n] for n in sorted(places)]


def _look(notice: Notice) -> tuple[Tone, str]:
    if notice.event:
        return _look_of_event(notice.event)
    tone, label = _KINDS[notice.kind]
    if tone is not None:
        return tone, label
    news = [check.severity for check in notice.checks if check.status is CheckStatus.FAILED]
    if notice.checks and not news:
        return Tone.NEUTRAL, "Partly recovered"
    failing = [each for each in (notice, *notice.others) if not each.kind.ends_an_alert]
    news += (each.alert.severity for each in failing if each.alert)
    loudest = worst([*news, *(check.severity for check in notice.checks)])
    if loudest is None and (notice.others or notice.kind is NoticeKind.STILL_OPEN):
        return Tone.NEUTRAL, label
    tone, severity = _SEVERITIES[loudest or Severity.FAIL]
    if notice.kind is NoticeKind.OPENED and notice.incident and notice.incident.is_flapping:
        return tone, f"{severity}, flapping"
    is_first = notice.kind in (NoticeKind.OPENED, NoticeKind.SUITE_FAILED, NoticeKind.FOLLOWED)
    return tone, severity if is_first else f"{severity}, {label.lower()}"


def _look_of_event(event: EventFacts) -> tuple[Tone, str]:
    if event.severity or RunStatus.FAILED in event.statuses:
        return _SEVERITIES[event.severity or Severity.FAIL]
    name = (*event.statuses, *event.kinds)[0]
    label = _EVENTS.get(name) or name.removeprefix("ENTITY_").replace("_", " ").capitalize()
    return Tone.GOOD if event.statuses == (RunStatus.SUCCESS,) else Tone.NEUTRAL, label


def _small_print(figures: Figures | None, width: int, *more: tuple[str, str | None]) -> str | None:
    figures = figures or Figures()
    named = (
        ("Expected", figures.expected),
        ("Observed", figures.observed),
        ("Previous", figures.previous),
        ("Examples", ", ".join(figures.examples)),
        *more,
    )
    return " · ".join(f"{name}: {inert(it, width // 2 + 1)}" for name, it in named if it) or None


def _check_line(check: CheckFacts, width: int) -> Line:
    tone, label = _CHECKS[check.status]
    if tone is None:
        tone, severity = _SEVERITIES[check.severity or Severity.FAIL]
        label = label or (f"{severity}, escalated" if check.is_escalated else severity)
    small_print = _small_print(
        check.figures,
        width,
        ("Data source", check.data_source),
        ("Failing for", lasted(check.failing_for)),
    )
    return Line(tone, label, inert(check.sentence, width), safe_url(check.url), small_print)


def _line(notice: Notice, width: int) -> Line:
    tone, label = _look(notice)
    url = safe_url(notice.links[0].url) if notice.links else None
    others = sum(each.alert is not None for each in notice.others) if notice.alert else 0
    rest = f" (and {counted(others, 'more alert')} in its incident)" if others else ""
    return Line(tone, label, (inert(notice.sentence, width) or label) + rest, url)


def _links(notice: Notice) -> tuple[Link, ...]:
    links, room = [], MAX_LINK_TOTAL
    incident = notice.incident
    is_shared = incident and notice.alert and (incident.has_followers or not incident.is_root)
    for link in (
        *notice.links,
        *([Link("Incident", incident.url)] if incident and is_shared else []),
    ):
        if (url := safe_url(link.url)) and len(url) <= room:
            links.append(Link(inert(link.name, 60) or "Link", url))
            room -= len(url)
    return tuple(links[:MAX_LINKS])
