from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from itertools import chain

from model.environments import environment_of
from model.severity import Severity
from model.values import Ids, Record, Value


class EntityKind(StrEnum):
    TABLE = "TABLE"
    VIEW = "VIEW"
    FILE = "FILE"
    FEATURE_GROUP = "FEATURE_GROUP"
    KAFKA_TOPIC = "KAFKA_TOPIC"
    GRAPH_NODE = "GRAPH_NODE"
    VECTOR_STORE = "VECTOR_STORE"
    LOOKUP_TABLE = "LOOKUP_TABLE"
    JOB = "JOB"
    TEST = "TEST"
    DATA_CONTRACT = "DATA_CONTRACT"
    MICROSERVICE = "MICROSERVICE"
    API_CALL = "API_CALL"
    DASHBOARD = "DASHBOARD"
    DAG = "DAG"
    ML_EXPERIMENT = "ML_EXPERIMENT"
    ML_MODEL = "ML_MODEL"
    ML_MODEL_TRAINING = "ML_MODEL_TRAINING"
    ML_MODEL_INSTANCE = "ML_MODEL_INSTANCE"
    ML_MODEL_ARTIFACT = "ML_MODEL_ARTIFACT"
    DATABASE_SERVICE = "DATABASE_SERVICE"
    API_SERVICE = "API_SERVICE"
    KAFKA_SERVICE = "KAFKA_SERVICE"
    DOMAIN = "DOMAIN"
    ENTITY_RELATIONSHIP = "ENTITY_RELATIONSHIP"
    GRAPH_RELATIONSHIP = "GRAPH_RELATIONSHIP"
    GLOSSARY = "GLOSSARY"
    TERM = "TERM"
    BUSINESS_RULE = "BUSINESS_RULE"
    TEST_SUITE = "TEST_SUITE"
    CHART = "CHART"
    DASHBOARD_DATA_MODEL = "DASHBOARD_DATA_MODEL"
    DATABASE = "DATABASE"
    DATABASE_SCHEMA = "DATABASE_SCHEMA"
    DASHBOARD_SERVICE = "DASHBOARD_SERVICE"
    PIPELINE_SERVICE = "PIPELINE_SERVICE"
    ML_MODEL_SERVICE = "ML_MODEL_SERVICE"
    STORAGE_SERVICE = "STORAGE_SERVICE"
    METADATA_SERVICE = "METADATA_SERVICE"
    TAG = "TAG"
    CLASSIFICATION = "CLASSIFICATION"
    DATA_PRODUCT = "DATA_PRODUCT"
    ANNOUNCEMENT = "ANNOUNCEMENT"
    INGESTION_PIPELINE = "INGESTION_PIPELINE"
    UNKNOWN = "UNKNOWN"


HANDMADE_SOURCE_ODDRN = "//tocsin"
HANDMADE_KINDS = (
    EntityKind.GLOSSARY,
    EntityKind.TERM,
    EntityKind.BUSINESS_RULE,
    EntityKind.TEST_SUITE,
    EntityKind.DOMAIN,
    EntityKind.CHART,
    EntityKind.DASHBOARD_DATA_MODEL,
    EntityKind.DATABASE,
    EntityKind.DATABASE_SCHEMA,
    EntityKind.DATABASE_SERVICE,
    EntityKind.DASHBOARD_SERVICE,
    EntityKind.KAFKA_SERVICE,
    EntityKind.PIPELINE_SERVICE,
    EntityKind.ML_MODEL_SERVICE,
    EntityKind.STORAGE_SERVICE,
    EntityKind.METADATA_SERVICE,
    EntityKind.TAG,
    EntityKind.CLASSIFICATION,
    EntityKind.DATA_PRODUCT,
    EntityKind.ANNOUNCEMENT,
)


class Direction(StrEnum):
    DOWNSTREAM = "DOWNSTREAM"
    UPSTREAM = "UPSTREAM"


class Owner(Record, frozen=True):
    name: str


class Tag(Record, frozen=True):
    name: str


class Namespace(Record, frozen=True):
    name: str
    is_restricted: bool = False
    owner_ids: Ids = ()


class DataSource(Record, frozen=True):
    oddrn: str
    name: str
    description: str | None = None
    namespace_id: int | None = None

    @property
    def environment(self) -> str | None:
        return environment_of(self.oddrn)


class PrefixMapping(Value, frozen=True):
    """A name that begins with the prefix is also known with the replacement in its place."""

    prefix: str
    replacement: str


class Declaration(Value, frozen=True, omit_defaults=True):
    """How one source links an entity to the rest. `digest` stands for its whole shape."""

    source_id: int
    digest: int
    name: str
    kind: EntityKind
    # Leaves out what moves with every poll, such as the row count.
    definition_digest: int = 0
    # Four bytes each for its columns, description, metrics and SQL.
    part_digests: bytes = b""
    owner_ids: Ids = ()
    tag_ids: Ids = ()
    input_ids: Ids = ()
    output_ids: Ids = ()
    dataset_ids: Ids = ()
    member_ids: Ids = ()
    group_ids: Ids = ()

    @property
    def linked_ids(self) -> set[int]:
        lists = (self.input_ids, self.output_ids, self.dataset_ids, self.member_ids, self.group_ids)
        return set(chain.from_iterable(lists))


def _merged(groups: Iterable[Ids]) -> Ids:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))


class Entity(Record, frozen=True):
    oddrn: str
    home_id: int | None = None
    # In the order in which their sources first declared the entity.
    declarations: tuple[Declaration, ...] = ()
    # The sources that name it, kept while it has no home.
    referrer_ids: Ids = ()
    assigned_namespace_id: int | None = None
    assigned_owner_ids: Ids = ()
    assigned_tag_ids: Ids = ()
    deleted_at: datetime | None = None
    runbook_url: str | None = None
    severity: Severity | None = None
    aliases: tuple[str, ...] = ()
    # One that was merged away is a deleted placeholder, and its names are the survivor's aliases.
    merged_into_id: int | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return (self.oddrn, *self.aliases)

    def declaration_by(self, source_id: int | None) -> Declaration | None:
        for declaration in self.declarations:
            if declaration.source_id == source_id:
                return declaration
        return None

    @property
    def main_declaration(self) -> Declaration | None:
        if len(self.declarations) > 1:
            return self.declaration_by(self.home_id) or self.declarations[0]
        return self.declarations[0] if self.declarations else None

    @property
    def name(self) -> str:
        declaration = self.main_declaration
        return declaration.name if declaration else self.oddrn

    @property
    def kind(self) -> EntityKind:
        declaration = self.main_declaration
        return declaration.kind if declaration else EntityKind.UNKNOWN

    @property
    def parent_id(self) -> int | None:
        declaration = self.main_declaration
        return declaration.group_ids[0] if declaration and declaration.group_ids else None

    @property
    def is_placeholder(self) -> bool:
        return not self.declarations

    @property
    def is_deleted(self) -> bool:
        return self.deleted_at is not None

    def _linked(self, attribute: str, assigned: Ids = ()) -> Ids:
        declarations = self.declarations
        if not (declarations or assigned):
            return ()
        if len(declarations) == 1 and not assigned:
            only: Ids = getattr(declarations[0], attribute)
            return only
        return _merged([assigned, *(getattr(each, attribute) for each in declarations)])

    @property
    def owner_ids(self) -> Ids:
        return self._linked("owner_ids", self.assigned_owner_ids)

    @property
    def tag_ids(self) -> Ids:
        return self._linked("tag_ids", self.assigned_tag_ids)

    @property
    def dataset_ids(self) -> Ids:
        return self._linked("dataset_ids")

    @property
    def member_ids(self) -> Ids:
        return self._linked("member_ids")

    @property
    def group_ids(self) -> Ids:
        return self._linked("group_ids")

    @property
    def edges(self) -> set[tuple[int, int]]:
        """The lineage edges that this entity declares, each as (from, to)."""
        if not self.declarations:
            return set()
        own = self.id
        return {(other, own) for other in self._linked("input_ids") if other != own} | {
            (own, other) for other in self._linked("output_ids") if other != own
        }


class EntityFilter(Value, frozen=True):
    words: tuple[str, ...] = ()
    kinds: tuple[EntityKind, ...] = ()
    source_ids: Ids = ()
    namespace_ids: Ids = ()
    tag_ids: Ids = ()
    owner_ids: Ids = ()
    is_deleted: bool = False


class LineageNode(Value, frozen=True):
    entity: Entity
    # Hops from the root: negative upstream.
    distance: int


class LineageEdge(Value, frozen=True):
    source: Entity
    target: Entity


class LineageGraph(Value, frozen=True):
    nodes: list[LineageNode]
    edges: list[LineageEdge]
    is_truncated: bool
