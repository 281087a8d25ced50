from datetime import datetime
from typing import Annotated, Any

import strawberry
from graphql import GraphQLError
from strawberry.schema.config import StrawberryConfig

import schema.enums  # noqa: F401  (Must be described before any type uses them.)
from model.errors import Invalid
from model.text import parse_time
from resolvers import nodes
from schema.access import AccessMutations, AccessQueries
from schema.activity import ActivityQueries, ActivitySubscriptions
from schema.airflow_polls import AirflowPollMutations
from schema.alert_operations import AlertMutations, AlertQueries, AlertSubscriptions
from schema.audit import AuditQueries
from schema.catalog_operations import CatalogMutations, CatalogQueries
from schema.channel_operations import ChannelMutations, ChannelQueries
from schema.common import Node
from schema.deliveries import DeliveryMutations, DeliveryQueries
from schema.environments import EnvironmentMutations, EnvironmentQueries
from schema.execution.errors import MaskingSchema
from schema.execution.inputs import prepare_inputs
from schema.execution.preparation import Preparation
from schema.execution.sharing import SharingExecutor
from schema.fields import Info, about, resolved
from schema.halts import HaltMutations, HaltQueries
from schema.impact_operations import ImpactMutations, ImpactQueries
from schema.incident_operations import IncidentMutations, IncidentQueries, IncidentSubscriptions
from schema.ingestion import IngestionMutations, IngestionQueries
from schema.insights import InsightQueries
from schema.quality import QualityMutations
from schema.recipients import RecipientMutations, RecipientQueries
from schema.restoration import RestorationMutations, RestorationQueries
from schema.rules import RuleMutations, RuleQueries
from schema.suites import SuiteMutations


@strawberry.type(description="What can be read. Every field but `gate` needs a user's token.")
class Query(
    AlertQueries,
    IncidentQueries,
    ImpactQueries,
    InsightQueries,
    ActivityQueries,
    RuleQueries,
    CatalogQueries,
    EnvironmentQueries,
    HaltQueries,
    AccessQueries,
    AuditQueries,
    IngestionQueries,
    RecipientQueries,
    ChannelQueries,
    DeliveryQueries,
    RestorationQueries,
):
    @resolved(Node | None, "Looks anything up by its id. Null if unknown or hidden.")
    @staticmethod
    async def node(info: Info, id: Annotated[strawberry.ID, about("Its id.")]) -> Any:
        return await nodes.find(info.context, id)

    @resolved(list[Node | None], "Looks up to 500 things up by their ids, in the same order.")
    @staticmethod
    async def nodes(info: Info, ids: Annotated[list[strawberry.ID], about("Their ids.")]) -> Any:
        return await nodes.find_each(info.context, ids)


@strawberry.type(description="What can be changed.")
class Mutation(
    AlertMutations,
    IncidentMutations,
    RuleMutations,
    CatalogMutations,
    EnvironmentMutations,
    HaltMutations,
    AccessMutations,
    IngestionMutations,
    AirflowPollMutations,
    ImpactMutations,
    RecipientMutations,
    ChannelMutations,
    DeliveryMutations,
    QualityMutations,
    SuiteMutations,
    RestorationMutations,
):
    pass


@strawberry.type(description="Live changes. They end with an error when the token does.")
class Subscription(AlertSubscriptions, IncidentSubscriptions, ActivitySubscriptions):
    pass


def _parse_instant(value: object) -> datetime:
    try:
        return parse_time(str(value))
    except Invalid as invalid:
        raise GraphQLError(invalid.message) from None


def _checked_instant(value: object) -> datetime:
    """It is left to the JSON encoder, which is far quicker than `isoformat`."""
    if not isinstance(value, datetime):
        raise TypeError(f"{type(value).__name__} is not a time")
    return value


_INSTANT = strawberry.scalar(
    name="DateTime",
    description="An instant in ISO 8601. Output is in UTC, as is input that names no zone.",
    serialize=_checked_instant,
    parse_value=_parse_instant,
)


def build_schema(executor: Any = SharingExecutor) -> strawberry.Schema:
    built = MaskingSchema(
        Query,
        Mutation,
        Subscription,
        extensions=[Preparation],
        execution_context_class=executor,
        config=StrawberryConfig(scalar_map={datetime: _INSTANT}),
    )
    prepare_inputs(built._schema)
    return built
