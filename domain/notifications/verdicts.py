"""Whether an audience is told of an event, and why. Pure rules."""

from typing import NamedTuple

from domain.incidents.dating_rules import EACH_IS_NEW
from model.alerts import Alert, AlertType, StatusReason
from model.channels import Channel
from model.events import AlertChange, AlertEventKind
from model.messages import NoticeKind
from model.routing import Audience, Reason
from model.severity import Severity


class Circumstances(NamedTuple):
    """What holds for an event, whoever its audience."""

    is_sending: bool
    severity: Severity | None = None
    is_halted: bool = False
    # Why nobody is told, once nothing more particular has kept it from them.
    why_quiet: Reason | None = None
    is_ending: bool = False
    # Why the policy of its suite keeps it back.
    suite_reason: Reason | None = None
    is_environment_paused: bool = False


def kind_of_ending(alert: Alert) -> NoticeKind:
    return (
        NoticeKind.RECOVERED if alert.status_reason is StatusReason.RECOVERED else NoticeKind.CLOSED
    )


def notice_kind(change: AlertChange) -> NoticeKind | None:
    """None for a change that is never told."""
    if change.alert.type is AlertType.QUALITY_DROP:
        # The drop itself is told, to each recipient by their own minimum.
        return None
    if change.kind is AlertEventKind.RESOLVED_AUTOMATICALLY:
        return kind_of_ending(change.alert)
    return NoticeKind.__members__.get(change.kind)


def why_quiet(change: AlertChange, is_deferred: bool, is_worse: bool) -> Reason | None:
    """For a change that leaves its alert open.

    `is_deferred`: nobody has yet been told of it. `is_worse`: than its test's last result.
    """
    if change.is_history:
        return Reason.ALREADY_OVER
    if change.is_old:
        is_first = is_deferred or change.kind is not AlertEventKind.RECURRED
        return Reason.OLD_FAILURE if is_first else Reason.REPEAT
    is_repeat = change.kind is AlertEventKind.RECURRED and change.alert.type not in EACH_IS_NEW
    return Reason.REPEAT if is_repeat and not (is_deferred or is_worse or change.is_news) else None


def judge(
    audience: Audience, channel: Channel | None, is_visible: bool, circumstances: Circumstances
) -> Reason:
    if not is_visible:
        return Reason.NOT_VISIBLE
    if circumstances.is_halted:
        return Reason.HALTED
    # An ending is queued all the same, and waits. Dropped, it would leave a page open for good.
    if circumstances.is_ending:
        return Reason.TOLD if audience.destination else Reason.NO_ADDRESS
    if not circumstances.is_sending:
        return Reason.NOTIFICATIONS_OFF
    if channel and channel.is_paused:
        return Reason.PAUSED
    if circumstances.is_environment_paused:
        return Reason.ENVIRONMENT_PAUSED
    if circumstances.suite_reason:
        return circumstances.suite_reason
    severity = circumstances.severity
    if channel and severity and severity.rank < channel.minimum_severity.rank:
        return Reason.BELOW_THRESHOLD
    if circumstances.why_quiet:
        return circumstances.why_quiet
    return Reason.TOLD if audience.destination else Reason.NO_ADDRESS
