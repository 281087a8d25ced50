"""Chooses how a list is read. The tallies know what Postgres's planner could only guess.

Matches may all lie far down the list's order, so a walk is given up once it has cost about what
gathering them would.
"""

from msgspec.structs import replace

from domain.alerts import tallies
from domain.alerts.tallies import Tallies
from model.alerts import AlertStatus
from model.incidents import IncidentFilter, IncidentStatus
from persistence.alert_criteria import Criteria
from persistence.alert_plans import GATHERING, WALKING, Plan

# Fetching a row by its entity costs about this many steps of a walk.
_BY_ENTITY_COST = 2
# Past one in so many of the alerts with their statuses, matches are cheaper to scan for.
_FEW = 4
# Where the tallies cannot count the matches there may be none, so a walk gets this much less.
_DOUBT = 10


def _plan(known: Tallies, criteria: Criteria, limit: int, index: Criteria, is_whole: bool) -> Plan:
    """`index` is all that a walk can pass. `is_whole` is false if more than criteria narrows it."""
    if criteria.incident_ids:
        return GATHERING
    if is_whole and criteria == index:
        return WALKING
    at_most, walked = known.count(criteria), known.count(index)
    is_exact = is_whole and tallies.can_count(criteria)
    if is_exact and at_most * _FEW > walked:
        return WALKING
    scanned = known.count(Criteria(statuses=criteria.statuses))
    steps = min(at_most * _BY_ENTITY_COST, scanned // 2) // (1 if is_exact else _DOUBT)
    is_worth_a_walk = limit * walked <= steps * at_most
    entity_ids = known.entities_with_matches(criteria) if at_most * _FEW <= scanned else None
    return Plan(steps if is_worth_a_walk else 0, entity_ids)


def plan_for(known: Tallies, criteria: Criteria, limit: int = 0) -> Plan:
    """For a page of `limit` alerts, or a count."""
    return _plan(known, criteria, limit, Criteria(statuses=criteria.statuses), is_whole=True)


def plan_for_incidents(
    known: Tallies, criteria: Criteria, wanted: IncidentFilter, limit: int = 0
) -> Plan:
    if wanted.status is IncidentStatus.OPEN:
        criteria = replace(criteria, statuses=(AlertStatus.OPEN,))
    is_whole = wanted in (IncidentFilter(wanted.alerts, it) for it in (None, IncidentStatus.OPEN))
    return _plan(known, criteria, limit, Criteria(), is_whole)
