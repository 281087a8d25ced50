"""A rule: a source, filters, triggers and destinations, matched against events."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from model.activity import RuleSource
from model.values import START_OF_TIME, Record, Value

# The one value of a condition that simply holds or does not.
YES = "true"


class ConditionKind(StrEnum):
    """Each is named for its field of ConditionInput."""

    ENTITY_NAMES = "ENTITY_NAMES"
    DOMAIN_NAMES = "DOMAIN_NAMES"
    OWNER_NAMES = "OWNER_NAMES"
    TABLE_NAMES = "TABLE_NAMES"
    TARGET_NAMES = "TARGET_NAMES"
    IS_BOT = "IS_BOT"
    EVENT_TYPES = "EVENT_TYPES"
    UPDATER_NAMES = "UPDATER_NAMES"
    METADATA_CHANGES = "METADATA_CHANGES"
    ENTITY_IDS = "ENTITY_IDS"
    MENTIONED_NAMES = "MENTIONED_NAMES"
    TAG_NAMES = "TAG_NAMES"
    SEVERITIES = "SEVERITIES"
    ALERT_TYPES = "ALERT_TYPES"
    DATA_SOURCES = "DATA_SOURCES"
    ENVIRONMENTS = "ENVIRONMENTS"
    UPSTREAM_OF = "UPSTREAM_OF"
    DOWNSTREAM_OF = "DOWNSTREAM_OF"
    SCHEMA_CHANGED = "SCHEMA_CHANGED"
    METRICS_UPDATED = "METRICS_UPDATED"
    RUN_STATUSES = "RUN_STATUSES"
    RUN_STATUSES_IN_SUITES = "RUN_STATUSES_IN_SUITES"


class ConditionEffect(StrEnum):
    INCLUDE = "INCLUDE"
    EXCLUDE = "EXCLUDE"


class ConditionJoin(StrEnum):
    AND = "AND"
    OR = "OR"


class Condition(Value, frozen=True, omit_defaults=True):
    """It holds when the event has any of the values."""

    kind: ConditionKind
    values: tuple[str, ...]
    # For RUN_STATUSES_IN_SUITES.
    suite_names: tuple[str, ...] = ()


class Clause(Value, frozen=True):
    condition: Condition
    effect: ConditionEffect = ConditionEffect.INCLUDE
    # How it joins everything before it.
    join: ConditionJoin = ConditionJoin.AND

    @classmethod
    def of(
        cls,
        kind: ConditionKind,
        given: bool | Sequence[str],
        effect: ConditionEffect,
        join: ConditionJoin,
        suite_names: Sequence[str] = (),
    ) -> "Clause":
        """To include what is false is to exclude what is true."""
        if given is False:
            effect = next(each for each in ConditionEffect if each is not effect)
        values = (YES,) if isinstance(given, bool) else tuple(map(str, given))
        return cls(Condition(kind, values, tuple(suite_names)), effect, join)


class Relation(StrEnum):
    OWNERS = "OWNERS"
    RECIPIENTS = "RECIPIENTS"
    ADMINS = "ADMINS"
    ASSIGNEE = "ASSIGNEE"
    MENTIONED = "MENTIONED"
    DOWNSTREAM_OWNERS = "DOWNSTREAM_OWNERS"


class RuleDestination(Value, frozen=True, omit_defaults=True):
    """Exactly one field is set."""

    channel_id: int | None = None
    user_id: int | None = None
    relation: Relation | None = None


class DigestSchedule(Value, frozen=True):
    cron: str
    time_zone: str


class Rule(Record, frozen=True):
    """A draft has the id 0."""

    name: str
    source: RuleSource
    destinations: tuple[RuleDestination, ...]
    filters: tuple[Clause, ...] = ()
    triggers: tuple[Clause, ...] = ()
    is_enabled: bool = True
    is_on_change_only: bool = False
    failures_in_a_row: int = 1
    digest: DigestSchedule | None = None
    version: int = 0
    author_id: int | None = None
    created_at: datetime = START_OF_TIME
    # It hears only of events after this place in the log: where it was made, or last enabled.
    since_position: int = 0
    # Kept so that decisions can name it.
    is_deleted: bool = False


class RuleStage(StrEnum):
    SOURCE = "SOURCE"
    TIME = "TIME"
    FILTER = "FILTER"
    TRIGGER = "TRIGGER"
    REPETITION = "REPETITION"


class RuleVerdict(Value, frozen=True):
    is_match: bool
    stage: RuleStage
    # Its place among the filters or triggers, where one of them decided.
    clause_index: int | None = None
