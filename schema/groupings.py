"""What entities are grouped by."""

from datetime import datetime

import strawberry

from model import catalog as model
from model.health import PollFailure
from resolvers import catalog, environments, quality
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


@describes(model.DataSource, "A system that reports entities.")
class DataSource(Node):
    oddrn: str = plain("Its identity. Entities whose ODDRN lies under it have it as their home.")
    name: str = plain("Its ODDRN until it is registered with a name.")
    description: str | None = plain("Null if it has none.")
    namespace: Namespace | None = computed(catalog.namespace_of_source, "Null if it is in none.")
    environment: str = computed(environments.name_of, "The one that it reports for.")
    health: SourceHealth = computed(quality.health, "Whether it is reporting.")
