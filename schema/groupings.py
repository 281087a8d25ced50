"""What entities are grouped by."""

from datetime import datetime

import strawberry

from model import catalog as model
from model.health import PollFailure
from resolvers import airflow_polls, catalog, environments, quality
from schema.common import Node
from schema.fields import computed, describes, plain


@describes(model.Owner, "A person or team that answers for entities.")
class Owner(Node):
    name: str = plain("Unique, and matched exactly.")


@describes(model.Tag, "A label on entities.")
class Tag(Node):
    name: str = plain("Unique, and matched exactly.")


@describes(model.Namespace, "A part of the catalog, which can be restricted.")
class Namespace(Node):
    name: str = plain("Unique.")
    is_restricted: bool = plain("Whether only admins, and those who act for `owners`, see into it.")
    owners: list[Owner] = computed(catalog.owners, "Who may see into it while it is restricted.")


@strawberry.type(description="Whether Tocsin is hearing from a data source.")
class SourceHealth:
    is_unhealthy: bool = computed(quality.is_unhealthy, "Whether it has failed too often in a row.")
    failure_count: int = plain("How many polls or heartbeats in a row have failed.")
    failure: PollFailure | None = plain("The class of the latest. Null if the last poll worked.")
    failing_since: datetime | None = plain("Null if the last poll worked.")
    heartbeat_seconds: int | None = plain("How often it is expected. Null if it is not.")


@strawberry.type(description="How Tocsin polls an Airflow, and how the last poll went.")
class AirflowPoll:
    namespace: str = plain("The OpenLineage namespace of its DAGs.")
    url: str = plain("Airflow's address.")
    interval_seconds: int = plain("From the start of one poll to the next.")
    due_at: datetime = plain("When the next poll begins.")
    polled_at: datetime | None = plain("When the last one ended. Null before the first.")
    error: str | None = plain("Why it failed, never in Airflow's own words. Null if it worked.")
    version: int | None = plain("Airflow's major version. Null before the first good poll.")
    dag_count: int | None = plain("How many DAGs the last good poll saw. Null before the first.")
    run_count: int | None = plain("How many runs it reported. Null before the first.")


@describes(model.DataSource, "A system that reports entities.")
class DataSource(Node):
    oddrn: str = plain("Its identity. Entities whose ODDRN lies under it have it as their home.")
    name: str = plain("Its ODDRN until it is registered with a name.")
    description: str | None = plain("Null if it has none.")
    namespace: Namespace | None = computed(catalog.namespace_of_source, "Null if it is in none.")
    environment: str = computed(environments.name_of, "The one that it reports for.")
    health: SourceHealth = computed(quality.health, "Whether it is reporting.")
    airflow_poll: AirflowPoll | None = computed(
        airflow_polls.of_source, "Null if it is not polled, and for anyone but an admin."
    )
