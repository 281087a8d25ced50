"""Whether one fault could have caused another, and which of several is chosen. Pure rules."""

from datetime import datetime, timedelta

from domain.incidents.dating_rules import RUN_TYPES
from model.alerts import AlertType
from model.incidents import Fault
from model.severity import Severity
from model.values import END_OF_TIME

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
_ONLY_CAUSES = {
    AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA: (AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA,),
    # What an orchestrator holds a job back for.
    AlertType.OVERDUE: (AlertType.OVERDUE, *RUN_TYPES),
}
_OF_JOBS = (AlertType.FAILED_JOB, AlertType.OVERDUE, AlertType.UNUSUAL_DURATION)
# Two jobs and their outputs.
_UNLIKELY_HOPS = 4
LONGEST_RUN = timedelta(hours=1)

Preference = tuple[bool, timedelta, int, bool, int]


def is_foldable(fault: Fault) -> bool:
    return fault.type in _RANKS


def may_follow(fault: Fault) -> bool:
    return is_foldable(fault) and not (fault.is_pinned or fault.is_flapping)


def is_weak(fault: Fault) -> bool:
    """It is never the cause of a failed job, at any remove."""
    return fault.is_flapping or fault.severity is Severity.WARN


def _is_missing(fault: Fault) -> bool:
    """Data did not come, as against data that came and is wrong."""
    return fault.is_freshness or fault.type in _OF_JOBS


def _was_unfixed(cause: Fault, follower: Fault) -> bool:
    return cause.ended_at is None or cause.ended_at > follower.exposed_at


def _is_in_time(cause: Fault, follower: Fault) -> bool:
    """It went bad no later than the follower, which has not run well since."""
    has_run_well = follower.good_at is not None and follower.good_at > cause.bad_by
    return cause.bad_since <= follower.bad_by and not has_run_well


def is_direct(follower: Fault, distance: int) -> bool:
    """Whether a cause so far up is on what it reads, or on the writer of that."""
    return distance <= (2 if follower.type in _OF_JOBS else 1)


def _is_of_a_kind(cause: Fault, follower: Fault) -> bool:
    # A warning holds no job back, so it makes nothing late or old.
    if cause.severity is Severity.WARN and (
        (follower.type is AlertType.OVERDUE and cause.test_id)
        or (follower.is_freshness and not _is_missing(cause))
    ):
        return False
    return cause.type in _ONLY_CAUSES.get(follower.type, _RANKS)


def _ended_with_the_write(cause: Fault, follower: Fault) -> bool:
    """A test that finds a write bad is not explained by the trouble that this write ended."""
    is_of_a_write = follower.test_id is not None and follower.bad_since == follower.bad_by
    return is_of_a_write and (
        cause.type is AlertType.OVERDUE
        or (cause.type is AlertType.FAILED_JOB and cause.ended_at == follower.bad_by)
    )


def could_cause(cause: Fault, follower: Fault, distance: int) -> bool:
    """For a cause that lies upstream."""
    if not (_is_in_time(cause, follower) and _was_unfixed(cause, follower)):
        return False
    # Neither is known to have begun, so their order says nothing.
    are_chronic = follower.is_chronic and cause.good_at is None
    if is_direct(follower, distance):
        # A reader cannot do without its input, but may well live with a test that never passes.
        is_tolerated = are_chronic and cause.test_id is not None
        is_ruled_out = is_tolerated or _ended_with_the_write(cause, follower)
    else:
        is_ruled_out = are_chronic
    return _is_of_a_kind(cause, follower) and not is_ruled_out


def are_of_one_run(cause: Fault, follower: Fault) -> bool:
    """They were reported together, found the same write bad, or first failed in the same round.

    The tests of a round run moments apart, so one that passed just before the other failed, and
    itself failed a round later, is not of that run.
    """
    first, later = sorted((cause, follower), key=lambda each: each.seen_at)
    apart = later.seen_at - first.seen_at
    is_together = cause.occasion is not None and cause.occasion == follower.occasion
    is_same_write = cause.bad_since == cause.bad_by == follower.bad_since == follower.bad_by
    is_same_round = later.bad_by == later.seen_at and 2 * apart < later.bad_by - later.bad_since
    is_near = apart <= LONGEST_RUN and (is_together or is_same_round)
    return _was_unfixed(cause, follower) and (is_same_write or is_near)


def is_same_kind(cause: Fault, follower: Fault) -> bool:
    return _RANKS[cause.type] == _RANKS[follower.type]


def earlier_types(alert_type: AlertType) -> set[AlertType]:
    return {each for each, rank in _RANKS.items() if rank < _RANKS[alert_type]}


def precedence(fault: Fault) -> tuple[int, int, datetime, bool, int, str]:
    """Among faults on one entity, only an earlier one in this order is the cause of another."""
    place = (fault.bad_since, not fault.is_open, fault.test_id or 0, fault.subject)
    return _RANKS[fault.type], -fault.severity.rank, *place


def first_to_fail(group: Fault, member: Fault) -> tuple[bool, datetime, int, bool, int]:
    """One that had been put right by the end of the group's run comes last."""
    was_fixed = member.ended_at is not None and member.ended_at <= group.bad_by
    return was_fixed, member.bad_since, -member.severity.rank, not member.is_open, member.entity_id


def is_symptom(cause: Fault) -> bool:
    """It says less of what a reader met than a changed schema or a write that is missing."""
    return _RANKS[cause.type] > _RANKS[AlertType.OVERDUE]


def _is_unlikely(cause: Fault, follower: Fault, distance: int) -> bool:
    if cause.severity is Severity.WARN:
        return True
    is_near = is_direct(follower, distance)
    if cause.type is AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA and not is_near:
        # It breaks what reads the table, and a job in between writes a schema of its own.
        return True
    if follower.type is AlertType.FAILED_JOB:
        # Few jobs fail on data that is merely old.
        return cause.is_freshness
    # Missing data makes a table old, and wrong data makes it wrong. Its own writer can do either.
    is_by_its_writer = is_near and cause.type in _OF_JOBS
    is_of_another_sort = _is_missing(cause) != follower.is_freshness
    return follower.test_id is not None and is_of_another_sort and not is_by_its_writer


def remoteness(cause: Fault, follower: Fault, distance: int) -> int:
    """The hops that a cause upstream counts as. Never fewer than they are."""
    return distance + is_symptom(cause) + _UNLIKELY_HOPS * _is_unlikely(cause, follower, distance)


def preference(cause: Fault) -> Preference:
    """Among causes that are equally near: no symptom, the last to go bad, the most severe."""
    age = END_OF_TIME - cause.bad_since
    return is_symptom(cause), age, -cause.severity.rank, not cause.is_open, cause.entity_id
