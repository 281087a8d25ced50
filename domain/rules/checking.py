"""Refuses a rule that is malformed or could never fire, and says why."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSimError
from msgspec.structs import replace

from domain.access.session import Viewer
from domain.rules.destinations import ENDINGS, asks_for
from domain.rules.feasibility import can_fire
from domain.rules.offerings import FAILING, OFFERINGS, Offering
from domain.rules.schedules import next_digest
from domain.state.records import Records
from model.activity import ActivityKind, RuleSource
from model.catalog import Entity
from model.channels import ChannelKind
from model.environments import environment_named
from model.errors import Invalid, NotFound
from model.ids import parse_id
from model.rules import Clause, Condition, DigestSchedule, Rule, RuleDestination
from model.rules import ConditionKind as By
from model.text import MAX_NAME, MAX_ODDRN_BYTES, typed_text

MAX_CLAUSES, MAX_VALUES, MAX_DESTINATIONS, MAX_FAILURES = 20, 1_000, 100, 1_000
_ENDS = (*ENDINGS, ActivityKind.TASK_RESOLVED, ActivityKind.TASK_CLOSED)
NAMING_ENTITIES = (By.ENTITY_IDS, By.UPSTREAM_OF, By.DOWNSTREAM_OF)


def field_of(kind: str) -> str:
    first, *rest = kind.lower().split("_")
    return first + "".join(map(str.capitalize, rest))


def _values(given: Sequence[str], *field: str) -> tuple[str, ...]:
    if not 0 < len(given) <= MAX_VALUES:
        raise Invalid(
            f"Give from 1 to {MAX_VALUES:,} values: an empty list matches nothing.", *field
        )
    return tuple(dict.fromkeys(typed_text(each, MAX_ODDRN_BYTES, *field) for each in given))


def _oddrn(viewer: Viewer, records: Records, given: str, *field: str) -> str:
    """An id is kept as its ODDRN, which means the same in another installation."""
    entities = records.entities
    entity = viewer.sight.only(entities.find(given) or entities.get(parse_id(Entity, given)))
    if entity is None:
        raise NotFound(f"There is no entity {given[:200]!r}.", *field)
    return entity.oddrn


def _condition(
    viewer: Viewer, records: Records, offering: Offering, given: Condition, *field: str
) -> Condition:
    kind, options = given.kind, offering.options(given.kind)
    field = (*field, field_of(kind))
    values = _values(given.values, *field)
    if options and (unknown := [each for each in values if each not in options]):
        message = f"{offering.source} never has {unknown[0][:60]}, only {', '.join(options)}."
        raise Invalid(message, *field)
    if kind in NAMING_ENTITIES:
        values = tuple(_oddrn(viewer, records, each, *field) for each in values)
    elif kind is By.ENVIRONMENTS:
        values = tuple(environment_named(each, *field) for each in values)
    elif kind is By.ENTITY_NAMES:
        values = tuple(each.rstrip("/") for each in values)
        if not all(values):
            raise Invalid("A name needs more than slashes.", *field)
    in_suites = kind is By.RUN_STATUSES_IN_SUITES
    return Condition(
        kind, values, _values(given.suite_names, *field, "suiteNames") if in_suites else ()
    )


def _clauses(viewer: Viewer, records: Records, rule: Rule, part: str) -> tuple[Clause, ...]:
    offering, checked = OFFERINGS[rule.source], []
    offered: tuple[By, ...] = getattr(offering, part)
    if len(getattr(rule, part)) > MAX_CLAUSES:
        raise Invalid(f"Give at most {MAX_CLAUSES} {part}.", "input", part)
    for n, clause in enumerate(getattr(rule, part)):
        field, kind = ("input", part, str(n), "condition"), clause.condition.kind
        if kind not in offered:
            takes = (
                f"these {part}: {', '.join(map(field_of, offered))}" if offered else f"no {part}"
            )
            raise Invalid(
                f"{rule.source} does not take {field_of(kind)} here. It takes {takes}.", *field
            )
        condition = _condition(viewer, records, offering, clause.condition, *field)
        checked.append(replace(clause, condition=condition))
    return tuple(checked)


def _check_destination(records: Records, rule: Rule, given: RuleDestination, *field: str) -> None:
    offering = OFFERINGS[rule.source]
    if given.relation:
        if given.relation not in offering.relations:
            raise Invalid(f"An event of {rule.source} has no {given.relation}.", *field)
    elif given.user_id is not None:
        user = records.users.get(given.user_id)
        if user is None or not user.is_active:
            raise NotFound("There is no such active user.", *field)
    elif (channel := records.live_channel(given.channel_id)) is None:
        raise NotFound("There is no such channel.", *field)
    elif channel.kind is ChannelKind.PAGERDUTY and not offering.can_page:
        raise Invalid("Only a rule on ALERT or TASK can page, since only those end.", *field)
    elif channel.kind.takes_only_alerts and not offering.can_page:
        raise Invalid("This channel's format holds only alerts. Use ALERT as the source.", *field)
    elif rule.digest and not channel.kind.is_for_people:
        raise Invalid("A digest is for people. A webhook or PagerDuty takes none.", *field)
    elif channel.kind is ChannelKind.PAGERDUTY and can_fire(rule) and not can_fire(rule, FAILING):
        raise Invalid("No open alert can pass these filters, so it would never page.", *field)


def _check_digest(viewer: Viewer, digest: DigestSchedule) -> None:
    try:
        ZoneInfo(digest.time_zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Invalid(
            "Give a time zone such as Europe/Zurich.", "input", "digest", "timeZone"
        ) from None
    try:
        if len(digest.cron.split()) != 5:
            raise CronSimError("it needs five fields")
        next_digest(digest, viewer.store.clock())
    except (CronSimError, StopIteration) as error:
        message = f"This is not a cron schedule that comes due, such as 0 9 * * 1-5: {error}."
        raise Invalid(message, "input", "digest", "cron") from None


def checked(viewer: Viewer, records: Records, rule: Rule) -> Rule:
    """Returns it as it is stored. A refusal's field is a path in RuleCreateInput."""
    rule = replace(
        rule,
        name=typed_text(rule.name, MAX_NAME, "input", "name"),
        filters=_clauses(viewer, records, rule, "filters"),
        triggers=_clauses(viewer, records, rule, "triggers"),
    )
    if not 0 < len(rule.destinations) <= MAX_DESTINATIONS:
        raise Invalid(f"Give from 1 to {MAX_DESTINATIONS} destinations.", "input", "destinations")
    for n, destination in enumerate(rule.destinations):
        _check_destination(records, rule, destination, "input", "destinations", str(n))
    if not 0 < rule.failures_in_a_row <= MAX_FAILURES:
        raise Invalid(f"Give from 1 to {MAX_FAILURES:,}.", "input", "failuresInARow")
    if (rule.is_on_change_only or rule.failures_in_a_row > 1) and not OFFERINGS[
        rule.source
    ].has_results:
        field = "isOnChangeOnly" if rule.is_on_change_only else "failuresInARow"
        raise Invalid(f"This is about results, and {rule.source} has none.", "input", field)
    if rule.digest:
        _check_digest(viewer, rule.digest)
    if not can_fire(rule):
        message = (
            "No event can pass these clauses together, so the rule would never fire. "
            "They join from left to right, with AND unless told otherwise."
        )
        is_the_triggers = not can_fire(replace(rule, filters=()))
        raise Invalid(message, "input", "triggers" if is_the_triggers else "filters")
    is_folded = rule.source is RuleSource.ALERT and not rule.digest
    if is_folded and not (can_fire(rule, FAILING) or asks_for(rule, _ENDS)):
        message = (
            "Only endings can pass, and those go to whoever heard of the failure. To get them "
            "alone, name them in eventTypes, such as ALERT_RESOLVED."
        )
        raise Invalid(message, "input", "filters")
    return replace(rule, destinations=tuple(dict.fromkeys(rule.destinations)))
