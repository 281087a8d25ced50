"""The model's enums, as clients see them. Expect new values."""

from model.access import Role
from model.alerts import AlertOrder, AlertStatus, AlertType, AlertView, RunStatus, StatusReason
from model.catalog import Direction, EntityKind
from model.events import AlertEventKind
from model.halts import HaltDuration
from model.health import PollFailure
from model.recipients import RecipientScope
from model.routing import Reach
from model.severity import Severity
from model.shapes import FindingKind
from schema.fields import expose_enum

expose_enum(
    AlertType,
    "What kind of problem an alert is about.",
    FAILED_JOB="A job's latest run failed. Its next success resolves it.",
    FAILED_DQ_TEST="A test's latest run failed on this dataset. Its next pass resolves it.",
    BACKWARDS_INCOMPATIBLE_SCHEMA="A field or a link was dropped or retyped. A person resolves it.",
    DISTRIBUTION_ANOMALY="An outside monitor, such as Alertmanager, fired on the entity.",
    QUALITY_DROP="The quality score fell, and no failed test explains it. It closes when back.",
    UNUSUAL_DURATION="A run took far longer or shorter than usual. A usual one resolves it.",
    OVERDUE="A job has not succeeded within its cadence. A success resolves it.",
    SOURCE_UNHEALTHY="A data source is not reporting. Its next good poll resolves it.",
    CONTRACT_VIOLATION="A contract on this entity was not met. A later success resolves it.",
)
expose_enum(
    AlertStatus,
    "Where an alert stands.",
    OPEN="It needs attention.",
    RESOLVED="A person closed it.",
    RESOLVED_AUTOMATICALLY="Tocsin closed it. `statusReason` says whether it recovered.",
)
expose_enum(
    StatusReason,
    "Why an alert got a status.",
    RAISED="Tocsin opened it.",
    RESOLVED_BY_HAND="A person resolved it.",
    REOPENED_BY_HAND="A person reopened it.",
    RECOVERED="The job succeeded, the test passed, or the anomaly stopped firing.",
    ENTITY_DELETED="Its entity or test was deleted. Nothing is known to have recovered.",
    TEST_MOVED="Its test now checks other datasets. Nothing is known to have recovered.",
    TURNED_OFF="The check that raised it was turned off. Nothing is known to have recovered.",
    MERGED="Its entity was merged with another, on which the same problem was open.",
    RUN_CORRECTED="The failed run was corrected to neither a failure nor a success.",
)
expose_enum(
    Severity,
    "How bad a problem is. An open alert keeps the worst that it has seen.",
    WARN="Worth a look.",
    FAIL="Something is broken. The default.",
    CRITICAL="Worth waking someone.",
)
expose_enum(
    AlertView,
    "Whose alerts to list. All but ALL are empty for a user who acts for no owner.",
    ALL="Every alert that the viewer may see.",
    MY_OBJECTS="Those on entities that the viewer owns.",
    DOWNSTREAM="Those at any depth downstream of what the viewer owns, without the owned.",
    UPSTREAM="Those at any depth upstream of what the viewer owns, without the owned.",
)
expose_enum(
    AlertOrder,
    "Newest first.",
    LAST_OCCURRED="An alert that recurs moves to the top.",
    OPENED="Stable under paging.",
)
expose_enum(
    AlertEventKind,
    "What happened to an alert.",
    OPENED="It was raised.",
    RECURRED="It got another occurrence.",
    ESCALATED="It got an occurrence of a worse severity.",
    RESOLVED="A person resolved it.",
    RESOLVED_AUTOMATICALLY="Tocsin closed it, or stored it closed as it ended within one batch.",
    REOPENED="A person reopened it.",
    UPDATED="Any other change, such as an anomaly that stopped firing.",
    DELETED="It aged out.",
)
expose_enum(
    RunStatus,
    "How a run of a job or test stands. Only SUCCESS and FAILED change alerts.",
    QUEUED="Not begun.",
    RUNNING="Begun, and not finished.",
    SUCCESS="It succeeded or passed.",
    PARTIAL_SUCCESS="Only a part succeeded, such as one map index or a backfill.",
    RETRIED="A try that failed, and is followed by another.",
    FAILED="It failed. ODD's BROKEN is FAILED.",
    ABORTED="It was stopped.",
    SKIPPED="It was not run.",
    UNKNOWN="The producer does not know.",
)
expose_enum(
    FindingKind,
    "How a schema change can break a consumer.",
    FIELD_DROPPED="A field is gone, or was renamed.",
    FIELD_RETYPED="A field has another type.",
    FIELD_MADE_NULLABLE="A field that was never null now can be.",
    SOURCE_DROPPED="A job or view no longer reads one of its sources.",
    TARGET_DROPPED="A job no longer writes one of its targets.",
    INPUT_DROPPED="A consumer no longer reads one of its inputs.",
)
expose_enum(
    Direction,
    "A way along lineage.",
    name="LineageDirection",
    DOWNSTREAM="The way that data flows.",
    UPSTREAM="Against the flow.",
)
expose_enum(
    HaltDuration,
    "How long a halt lasts.",
    HALF_HOUR="30 minutes.",
    HOUR="60 minutes.",
    THREE_HOURS="3 hours.",
    DAY="24 hours.",
    WEEK="7 days.",
)
expose_enum(
    Role,
    "What a user may do.",
    ADMIN="Manages users, tokens and namespaces, sees everything, and may report.",
    EDITOR="Works any alert and entity that they can see.",
    VIEWER="Reads, and works the alerts and entities that they own.",
)
expose_enum(
    EntityKind,
    "What an entity is.",
    TABLE="A table.",
    VIEW="A view, which is both a dataset and a transformation.",
    FILE="A file, or a folder of them.",
    FEATURE_GROUP="A feature store's dataset.",
    KAFKA_TOPIC="A topic or stream.",
    GRAPH_NODE="A node type of a graph database.",
    VECTOR_STORE="A collection of embeddings.",
    LOOKUP_TABLE="A table of reference values.",
    JOB="A job or task.",
    TEST="A data quality test.",
    DATA_CONTRACT="A data contract. Its `datasets` hold its target.",
    MICROSERVICE="A service. Its links may come and go without an alert.",
    API_CALL="An endpoint that data comes from.",
    DASHBOARD="A dashboard or report.",
    DAG="A group of jobs.",
    ML_EXPERIMENT="A group of training runs.",
    ML_MODEL="A model.",
    ML_MODEL_TRAINING="A job that trains a model.",
    ML_MODEL_INSTANCE="A deployed model.",
    ML_MODEL_ARTIFACT="A stored model.",
    DATABASE_SERVICE="A database or a schema.",
    API_SERVICE="A group of endpoints.",
    KAFKA_SERVICE="A group of topics.",
    DOMAIN="A business area.",
    ENTITY_RELATIONSHIP="A foreign key.",
    GRAPH_RELATIONSHIP="An edge type of a graph database.",
    GLOSSARY="A group of terms, and of other glossaries.",
    TERM="A word of the business, with its meaning.",
    BUSINESS_RULE="Something that must hold, with the tests that check it.",
    TEST_SUITE="A group of tests.",
    CHART="One chart of a dashboard.",
    DASHBOARD_DATA_MODEL="What a dashboard's charts are drawn from.",
    DATABASE="A database.",
    DATABASE_SCHEMA="A schema of a database.",
    DASHBOARD_SERVICE="A tool that has dashboards.",
    PIPELINE_SERVICE="An orchestrator.",
    ML_MODEL_SERVICE="A model registry.",
    STORAGE_SERVICE="A store of files.",
    METADATA_SERVICE="Another catalog.",
    TAG="A label of a classification, with its meaning.",
    CLASSIFICATION="A group of such labels.",
    DATA_PRODUCT="Entities that are offered as one.",
    ANNOUNCEMENT="A notice to the users of some data.",
    INGESTION_PIPELINE="A catalog's collector. Its polls are the data source's with its ODDRN.",
    UNKNOWN="A placeholder, or something that its source could not classify.",
)
expose_enum(
    RecipientScope,
    "What a recipient hears of.",
    FAILURE="Alerts on the entity, of that test or the suite's tests, and of jobs that write it.",
    CHANGE="It was modified or deleted. On a group, this covers everything beneath it.",
    QUALITY="Its share of passing checks fell by the minimum drop or more.",
)
expose_enum(
    PollFailure,
    "Why a data source is not reporting.",
    AUTH_FAILED="It refused the collector's credentials.",
    NOT_FOUND="What the collector polls was not found.",
    RATE_LIMITED="It is limiting the collector.",
    TIMED_OUT="It did not answer in time.",
    UNREACHABLE="The collector could not connect to it.",
    COLLECTOR_ERROR="The collector failed in another way.",
    TOKEN_EXPIRED="Its Tocsin token has expired.",
    TOKEN_REVOKED="Its Tocsin token was revoked.",
    SILENT="Its heartbeats have stopped.",
)
expose_enum(
    Reach,
    "Whether word of an alert got out.",
    SOMEBODY="A channel or a person has been told of it or of its incident, or is about to be.",
    NOBODY="It concerned no audience, was kept from all, or every delivery of it is failing.",
    UNDECIDED="It has not been routed yet.",
)
