"""What ODD Platform has words for. Programs that were written for it know no others."""

from enum import IntEnum

from model.alerts import AlertType
from model.catalog import EntityKind
from model.messages import Notice, NoticeKind

ALERT_TYPES = (
    AlertType.FAILED_JOB,
    AlertType.FAILED_DQ_TEST,
    AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA,
    AlertType.DISTRIBUTION_ANOMALY,
)
# ODD calls any news of an alert that is already open a reopening.
EVENT_TYPES = {
    NoticeKind.OPENED: "CREATED",
    NoticeKind.RECURRED: "REOPENED",
    NoticeKind.ESCALATED: "REOPENED",
    NoticeKind.REOPENED: "REOPENED",
    NoticeKind.RESOLVED: "RESOLVED",
    NoticeKind.RECOVERED: "RESOLVED_AUTOMATICALLY",
    NoticeKind.CLOSED: "RESOLVED_AUTOMATICALLY",
}


class EntityType(IntEnum):
    """With the ids that ODD gives them."""

    TABLE = 1
    FILE = 2
    FEATURE_GROUP = 3
    KAFKA_TOPIC = 4
    JOB = 5
    ML_EXPERIMENT = 6
    ML_MODEL_TRAINING = 7
    ML_MODEL_INSTANCE = 8
    DASHBOARD = 9
    ML_MODEL_ARTIFACT = 10
    VIEW = 11
    MICROSERVICE = 13
    API_CALL = 16
    DAG = 17
    GRAPH_NODE = 18
    DATABASE_SERVICE = 19
    API_SERVICE = 20
    KAFKA_SERVICE = 21
    DOMAIN = 22
    VECTOR_STORE = 23
    LOOKUP_TABLE = 24
    ENTITY_RELATIONSHIP = 25
    GRAPH_RELATIONSHIP = 26


def type_name(kind: EntityKind) -> str:
    if kind is EntityKind.TEST:
        return EntityKind.JOB
    is_known = kind in EntityType.__members__ or kind is EntityKind.ML_MODEL
    return kind if is_known else EntityKind.UNKNOWN


def has_form_for(notice: Notice) -> bool:
    return notice.kind in EVENT_TYPES and bool(notice.alert and notice.alert.type in ALERT_TYPES)
