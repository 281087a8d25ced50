"""Which of the rules' sources an entity belongs to."""

from model.activity import RuleSource
from model.alerts import AlertType
from model.catalog import Entity, EntityKind

_KINDS = {
    RuleSource.TABLE: "TABLE VIEW LOOKUP_TABLE FEATURE_GROUP VECTOR_STORE GRAPH_NODE",
    RuleSource.TOPIC: "KAFKA_TOPIC",
    RuleSource.CONTAINER: "FILE",
    RuleSource.PIPELINE: "JOB DAG ML_MODEL_TRAINING",
    RuleSource.TEST_CASE: "TEST",
    RuleSource.ML_MODEL: "ML_MODEL ML_MODEL_INSTANCE ML_MODEL_ARTIFACT ML_EXPERIMENT",
    RuleSource.MESSAGING_SERVICE: "KAFKA_SERVICE",
    RuleSource.GLOSSARY_TERM: "TERM",
}
_SOURCES = {
    **{kind: RuleSource.__members__.get(kind, RuleSource.ALL) for kind in EntityKind},
    **{EntityKind[kind]: source for source, kinds in _KINDS.items() for kind in kinds.split()},
}
# ODD gives databases and schemas the type of a service, and tells them apart by their ODDRNs.
_LEVELS = {"databases": RuleSource.DATABASE, "schemas": RuleSource.DATABASE_SCHEMA}
OF_RESULTS = {
    AlertType.FAILED_JOB: RuleSource.PIPELINE,
    AlertType.FAILED_DQ_TEST: RuleSource.TEST_CASE,
    AlertType.CONTRACT_VIOLATION: RuleSource.DATA_CONTRACT,
}


def source_of(entity: Entity) -> RuleSource:
    source = _SOURCES[entity.kind]
    if source is RuleSource.DATABASE_SERVICE:
        return _LEVELS.get(entity.oddrn.rpartition("/")[0].rpartition("/")[2], source)
    return source
