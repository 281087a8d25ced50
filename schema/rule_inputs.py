"""A rule as a client writes it."""

from typing import Any

import strawberry

from model import rules as model
from model.activity import ActivityKind, Aspect, RuleSource
from model.alerts import AlertType, RunStatus
from model.rules import ConditionEffect, ConditionJoin, ConditionKind, Relation
from model.severity import Severity
from resolvers import rules
from schema.fields import expose_enum, optional, plain

expose_enum(
    ConditionEffect,
    "What a clause does with the events that its condition holds for.",
    INCLUDE="It lets them through.",
    EXCLUDE="It keeps them out.",
)
expose_enum(
    ConditionJoin,
    "How a clause joins everything before it.",
    AND="Both must pass.",
    OR="Either is enough.",
)
expose_enum(
    Relation,
    "A destination that depends on the event. Users are told by mail.",
    name="RuleRelation",
    OWNERS="The users who act for the entity's owners, and those owners' channels.",
    RECIPIENTS="The entity's recipients, whatever their scopes.",
    ADMINS="Every admin.",
    ASSIGNEE="The incident's assignee.",
    MENTIONED="The users whom a comment or an assignment names.",
    DOWNSTREAM_OWNERS="As OWNERS, for all that lies downstream.",
)


@strawberry.input(description="Results of the tests in some suites.")
class SuiteStatusesInput:
    run_statuses: list[RunStatus] = plain("The statuses.")
    suite_names: list[str] = plain("The suites, by name or ODDRN.")


@strawberry.input(one_of=True, description="It holds if any listed value does, letter for letter.")
class ConditionInput:
    entity_names: strawberry.Maybe[list[str]] = plain(
        "Entities by ODDRN, dotted path or name, and all beneath them. A test is beneath its "
        "suites and datasets."
    )
    domain_names: strawberry.Maybe[list[str]] = plain(
        "Entities in these domains. A test in none is in those of its suites."
    )
    owner_names: strawberry.Maybe[list[str]] = plain(
        "Entities with these owners. A test with none has those of its suites."
    )
    table_names: strawberry.Maybe[list[str]] = plain(
        "Tests of exactly these datasets, by ODDRN, dotted path or name."
    )
    target_names: strawberry.Maybe[list[str]] = plain(
        "Contracts on exactly these entities, by ODDRN, dotted path or name."
    )
    is_bot: strawberry.Maybe[bool] = plain(
        "Events that an ingestion token or the clock caused, and no user."
    )
    event_types: strawberry.Maybe[list[ActivityKind]] = plain("Events that are one of these.")
    updater_names: strawberry.Maybe[list[str]] = plain("Events that these users or tokens caused.")
    metadata_changes: strawberry.Maybe[list[Aspect]] = plain("Changes to DESCRIPTION or TAGS.")
    entity_ids: strawberry.Maybe[list[strawberry.ID]] = plain(
        "Exactly these entities, by id or ODDRN."
    )
    mentioned_names: strawberry.Maybe[list[str]] = plain(
        "Comments and assignments that name these users, or one who acts for these owners. "
        "`all`: any."
    )
    tag_names: strawberry.Maybe[list[str]] = plain("Entities with these tags.")
    severities: strawberry.Maybe[list[Severity]] = plain(
        "Alerts and failed results of these severities."
    )
    alert_types: strawberry.Maybe[list[AlertType]] = plain("Alerts of these types.")
    environments: strawberry.Maybe[list[str]] = plain("Events of these, such as `production`.")
    data_sources: strawberry.Maybe[list[str]] = plain(
        "Entities of these data sources, by name or ODDRN."
    )
    upstream_of: strawberry.Maybe[list[str]] = plain(
        "What lies upstream of these entities, by id or ODDRN, at any depth."
    )
    downstream_of: strawberry.Maybe[list[str]] = plain(
        "What lies downstream of these entities, by id or ODDRN, at any depth."
    )
    schema_changed: strawberry.Maybe[bool] = plain(
        "Trigger: columns changed or, of a container, its parent or members."
    )
    metrics_updated: strawberry.Maybe[bool] = plain(
        "Trigger: a table's row count or metadata changed."
    )
    run_statuses: strawberry.Maybe[list[RunStatus]] = plain(
        "Trigger: a result with one of these statuses, or a suite's run with such a result."
    )
    run_statuses_in_suites: strawberry.Maybe[SuiteStatusesInput] = plain(
        "Trigger: such a result of a test in some suites."
    )


expose_enum(
    ConditionKind,
    "A field of ConditionInput.",
    **{
        field.python_name.upper(): field.description
        for field in getattr(ConditionInput, "__strawberry_definition__").fields  # noqa: B009
    },
)


@strawberry.input(description="A filter or a trigger.")
class RuleClauseInput:
    condition: ConditionInput = plain("What to look for. A Boolean that is false turns it round.")
    effect: ConditionEffect = plain("What to do with it.", default=ConditionEffect.INCLUDE)
    join: ConditionJoin = plain("How it joins everything before it.", default=ConditionJoin.AND)

    def as_clause(self) -> model.Clause:
        name, given = next(
            (name, some.value) for name, some in vars(self.condition).items() if some
        )
        kind, suites = ConditionKind[name.upper()], []
        if isinstance(given, SuiteStatusesInput):
            suites, given = given.suite_names, given.run_statuses
        return model.Clause.of(kind, given, self.effect, self.join, suites)


@strawberry.input(one_of=True, description="Where a rule's messages go.")
class RuleDestinationInput:
    channel_id: strawberry.Maybe[strawberry.ID] = plain("A channel.")
    user_id: strawberry.Maybe[strawberry.ID] = plain("A user, by mail.")
    relation: strawberry.Maybe[Relation] = plain("Whoever stands so to the event.")

    def as_destination(self) -> model.RuleDestination:
        return rules.destination(**{name: some.value for name, some in vars(self).items() if some})


@strawberry.input(description="When what a rule has matched is sent, as one message.")
class DigestScheduleInput:
    cron: str = plain("Five fields, such as `0 9 * * 1-5`.")
    time_zone: str = plain("An IANA name, such as Europe/Zurich.", default="UTC")


def _fields(given: dict[str, Any]) -> dict[str, Any]:
    """As the model has them."""
    for name in ("filters", "triggers"):
        if name in given:
            given[name] = tuple(each.as_clause() for each in given[name])
    if "destinations" in given:
        given["destinations"] = tuple(each.as_destination() for each in given["destinations"])
    if digest := given.get("digest"):
        given["digest"] = model.DigestSchedule(digest.cron.strip(), digest.time_zone.strip())
    return given


@strawberry.input
class _RuleOptions:
    filters: list[RuleClauseInput] | None = optional("Up to 20, joined from left to right.")
    triggers: list[RuleClauseInput] | None = optional("The same. With none, any event fires it.")
    is_enabled: bool | None = optional("At first true. What happens while it is off is never sent.")
    is_on_change_only: bool | None = optional("Only a result that differs from the one before.")
    failures_in_a_row: int | None = optional("Only from this many failures in a row. At first 1.")


@strawberry.input(description="A rule to create, or to try.")
class RuleCreateInput(_RuleOptions):
    name: str = plain("A free name.")
    source: RuleSource = plain("What it watches.")
    destinations: list[RuleDestinationInput] = plain("From 1 to 100.")
    digest: DigestScheduleInput | None = optional("Omitted: each event is sent at once.")

    def as_draft(self) -> model.Rule:
        return model.Rule(id=0, **_fields({k: v for k, v in vars(self).items() if v is not None}))


@strawberry.input(description="An omitted field is left alone.")
class RuleUpdateInput(_RuleOptions):
    expected_version: int = plain("The version that the caller read. Another is STALE_VERSION.")
    name: str | None = optional("A free name.")
    source: RuleSource | None = optional("What it watches.")
    destinations: list[RuleDestinationInput] | None = optional("From 1 to 100.")
    digest: strawberry.Maybe[DigestScheduleInput | None] = plain("Null: each event at once.")

    def changes(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        del given["expected_version"]
        return _fields(given | ({"digest": self.digest.value} if self.digest else {}))
