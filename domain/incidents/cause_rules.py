"""Whether one fault could have caused another, and which of several is chosen. Pure rules."""

from datetime import datetime, timedelta

from model.alerts import AlertType
from model.incidents import Fault
from model.severity import Severity

# On one entity, an earlier type can be the cause of a later. A type not listed is never folded.
_RANKS = {
    AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA: 0,
    AlertType.FAILED_JOB: 1,
    AlertType.OVERDUE: 2,
    AlertType.FAILED_DQ_TEST: 3,
    AlertType.CONTRACT_VIOLATION: 3,
    AlertType.DISTRIBUTION_ANOMALY: 4,
    AlertType.UNUSUAL_DURATION: 5,
}
_LONGEST_RUN = timedelta(hours=1)


def is_foldable(fault: Fault) -> bool:
    return fault.type in _RANKS


def may_follow(fault: Fault) -> bool:
    return is_foldable(fault) and not (fault.is_pinned or fault.is_flapping)


def is_weak(fault: Fault) -> bool:
    """It is never the cause of a failed job, at any remove."""
    return fault.is_flapping or fault.severity is Severity.WARN


def _was_unfixed(cause: Fault, follower: Fault) -> bool:
    return cause.ended_at is None or cause.ended_at > follower.exposed_at


def could_cause(cause: Fault, follower: Fault) -> bool:
    """For a cause that lies upstream."""
    is_schema = follower.type is AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA
    return (
        cause.bad_since <= follower.bad_by
        and (follower.good_at is None or follower.good_at <= cause.bad_by)
        and _was_unfixed(cause, follower)
        and (cause.type is follower.type or not is_schema)
    )


def are_of_one_run(cause: Fault, follower: Fault) -> bool:
    """They were reported together, or found the same write bad."""
    is_near = abs(cause.seen_at - follower.seen_at) <= _LONGEST_RUN
    is_together = is_near and cause.occasion is not None and cause.occasion == follower.occasion
    return (is_together and _was_unfixed(cause, follower)) or (
        could_cause(cause, follower) and follower.bad_since <= cause.bad_by
    )


def is_same_kind(cause: Fault, follower: Fault) -> bool:
    return _RANKS[cause.type] == _RANKS[follower.type]


def precedence(fault: Fault) -> tuple[int, int, datetime, bool, int, str]:
    """Among faults on one entity, only an earlier one in this order is the cause of another."""
    place = (fault.bad_since, not fault.is_open, fault.test_id or 0, fault.subject)
    return _RANKS[fault.type], -fault.severity.rank, *place


def preference(cause: Fault) -> tuple[datetime, int, bool, int]:
    """Among causes that are equally near: the earliest, then the most severe."""
    return cause.bad_since, -cause.severity.rank, not cause.is_open, cause.entity_id
