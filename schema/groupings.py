"""What entities are grouped by."""

from model import catalog as model
from resolvers import catalog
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


@describes(model.DataSource, "A system that reports entities.")
class DataSource(Node):
    oddrn: str = plain("Its identity. Entities whose ODDRN lies under it have it as their home.")
    name: str = plain("Its ODDRN until it is registered with a name.")
    description: str | None = plain("Null if it has none.")
    namespace: Namespace | None = computed(catalog.namespace_of_source, "Null if it is in none.")
