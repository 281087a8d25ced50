"""Rules, what a form needs to build one, and trying one before it is saved."""

from datetime import date, datetime
from typing import Annotated, Any

import strawberry

from model import rules as model
from model.activity import RuleSource
from model.rules import ConditionEffect, ConditionJoin, ConditionKind, Relation, RuleStage
from resolvers import deliveries, rules
from schema.access import User
from schema.activity import Activity
from schema.channels import Channel
from schema.common import CountedConnection, Node, Payload
from schema.fields import (
    Info,
    about,
    computed,
    describes,
    expose_enum,
    mutation,
    plain,
    refusable,
    result,
    searched,
)
from schema.rule_inputs import RuleCreateInput, RuleUpdateInput

expose_enum(
    RuleStage,
    "The step of a rule that decided on an event, in the order they are taken.",
    SOURCE="Whether the event is of its source.",
    TIME="Whether the rule existed and was enabled then.",
    FILTER="One of its filters.",
    TRIGGER="One of its triggers.",
    REPETITION="Its options on changes of status and failures in a row.",
)


@strawberry.type(description="What a clause looks for.")
class Condition:
    kind: ConditionKind = plain("Which field of ConditionInput it was given as.")
    values: list[str] = plain('Enum values by name, entities by ODDRN, and "true" for a Boolean.')
    suite_names: list[str] = plain("Empty unless it is RUN_STATUSES_IN_SUITES.")


@strawberry.type(description="A filter or a trigger.")
class RuleClause:
    condition: Condition = plain("What it looks for.")
    effect: ConditionEffect = plain("What it does with that.")
    join: ConditionJoin = plain("How it joins everything before it.")


@strawberry.type(description="Where a rule's messages go. Exactly one field is set.")
class RuleDestination:
    channel: Channel | None = computed(rules.channel, "A channel, which may have been deleted.")
    user: User | None = computed(rules.user, "A user.")
    relation: Relation | None = plain("Whoever stands so to the event.")


@strawberry.type(description="When what a rule has matched is sent, as one message.")
class DigestSchedule:
    cron: str = plain("Five fields.")
    time_zone: str = plain("An IANA name.")


@describes(model.Rule, "Sends the events of one source that pass its filters and triggers.")
class Rule(Node):
    name: str = plain("Unique.")
    version: int = plain("Pass as `expectedVersion` to change it.")
    source: RuleSource = plain("What it watches.")
    filters: list[RuleClause] = plain("Joined from left to right.")
    triggers: list[RuleClause] = plain("The same.")
    destinations: list[RuleDestination] = plain("Where its messages go.")
    is_enabled: bool = plain("Whether it sends.")
    is_on_change_only: bool = plain("Whether it passes over a result that is as the one before.")
    failures_in_a_row: int = plain("From how many failures in a row it fires.")
    digest: DigestSchedule | None = plain("Null if each event is sent at once.")
    warnings: list[str] = computed(
        rules.warnings, "A sentence for each name in its filters that is probably a mistake."
    )
    author: User | None = computed(rules.author, "Who made it. They and admins see it.")
    created_at: datetime = plain("No run that ended before this fires it.")


@strawberry.type(description="A condition that a source takes.")
class ConditionOffer:
    kind: ConditionKind = plain("Which.")
    input_field: str = plain("Its field of ConditionInput, which the schema describes.")
    options: list[str] = plain("The values that can occur. Empty where any text may be given.")


@strawberry.type(description="What a form offers once a source is chosen.")
class RuleSourceOffer:
    source: RuleSource = plain("The source.")
    filters: list[ConditionOffer] = computed(rules.filters_offered, "What it can be narrowed by.")
    triggers: list[ConditionOffer] = computed(rules.triggers_offered, "What can fire it.")
    relations: list[Relation] = plain("The destinations by relation that its events have.")
    has_results: bool = plain("Whether it takes `isOnChangeOnly` and `failuresInARow`.")
    can_page: bool = plain("Whether it takes a PagerDuty channel.")


@strawberry.type(description="The messages of one day.")
class BacktestDay:
    day: date = plain("In UTC.")
    message_count: int = plain("How many.")


@strawberry.type(description="What one destination would have got.")
class BacktestDestination:
    channel: Channel | None = computed(deliveries.channel_of_verdict, "Null unless it is one.")
    user: User | None = computed(deliveries.user_of_verdict, "Null unless it is one.")
    address: str | None = computed(
        deliveries.address_of_verdict, "Null to all but them and admins."
    )
    message_count: int = plain("In all.")
    days: list[BacktestDay] = plain("Those with any, oldest first.")


@strawberry.type(description="What a rule would have sent, of the events that the viewer may see.")
class RuleBacktest:
    since: datetime | None = plain("How far back it looked. Null if there are no events.")
    is_cut_short: bool = plain("Whether the cap of 250,000 events kept it from looking further.")
    is_estimate: bool = plain(
        "Whether alerts matched. Their messages are counted without flapping, acknowledgements, "
        "suites' runs and policies, old failures, and later changes to incidents."
    )
    match_count: int = plain("How many events matched.")
    message_count: int = plain("Before a storm is merged, and as if no other rule sent the same.")
    days: list[BacktestDay] = plain("Those with any message, oldest first.")
    destinations: list[BacktestDestination] = plain("Those with the most first.")
    samples: list[Activity] = plain("The last 10 events that matched, newest first.")
    warnings: list[str] = plain("Those that the rule would have once it is saved.")


@strawberry.type(description="The outcome of trying a rule.")
class RuleBacktestPayload(Payload):
    backtest: RuleBacktest | None = result("Null if the rule would be refused.")


@strawberry.type(description="Why a rule does or does not match an event.")
class RuleExplanation:
    is_match: bool = computed(
        lambda _, it: it.verdict.is_match, "The event's `decision` has the rest."
    )
    stage: RuleStage = computed(lambda _, it: it.verdict.stage, "The step that decided.")
    clause_index: int | None = computed(
        lambda _, it: it.verdict.clause_index, "From 0. Null unless a filter or trigger decided."
    )
    sentence: str = plain("The same in words.")


@strawberry.type(description="The outcome of asking why.")
class RuleExplanationPayload(Payload):
    explanation: RuleExplanation | None = result("Null if refused.")


@strawberry.type(description="The outcome of changing a rule.")
class RulePayload(Payload):
    rule: Rule | None = result("As it is now. Null if refused.")


RuleId = Annotated[strawberry.ID, about("The rule.")]
Draft = Annotated[RuleCreateInput, about("The rule.")]


@strawberry.type
class RuleQueries:
    rule_sources: list[RuleSourceOffer] = computed(rules.offerings, "What each source takes.")
    rules: CountedConnection[Rule] = searched(
        rules.all_rules, "The viewer's, by name. An admin's: all."
    )

    @refusable(
        RuleBacktestPayload,
        "Replays the retained log through a rule, and sends nothing. Needs EDITOR.",
    )
    @staticmethod
    async def rule_backtest(
        info: Info,
        input: Draft,
        since: Annotated[datetime | None, about("Omitted: as far back as the log goes.")] = None,
    ) -> Any:
        return await rules.backtest(info.context, input.as_draft(), since)

    @refusable(
        RuleExplanationPayload, "Says which clause decides on an event. Give `id` or `input`."
    )
    @staticmethod
    async def rule_explanation(
        info: Info,
        event: Annotated[
            strawberry.ID, about("The event's number, as the activity feed gives it.")
        ],
        id: Annotated[strawberry.ID | None, about("A saved rule.")] = None,
        input: Annotated[
            RuleCreateInput | None, about("A draft, as if it had always existed.")
        ] = None,
    ) -> Any:
        return await rules.explain(info.context, event, id, input.as_draft() if input else None)


@strawberry.type
class RuleMutations:
    @mutation(RulePayload, "Creates a rule. One that could never fire is INVALID. Needs EDITOR.")
    @staticmethod
    async def rule_create(info: Info, input: Draft) -> Any:
        return await rules.create(info.context, input.as_draft())

    @mutation(RulePayload, "Changes, enables or disables a rule. For its author and admins.")
    @staticmethod
    async def rule_update(
        info: Info, id: RuleId, input: Annotated[RuleUpdateInput, about("What to change.")]
    ) -> Any:
        return await rules.update(info.context, id, input.expected_version, input.changes())

    @mutation(RulePayload, "Deletes a rule. What it has queued is still sent.")
    @staticmethod
    async def rule_delete(info: Info, id: RuleId) -> Any:
        return await rules.delete(info.context, id)
