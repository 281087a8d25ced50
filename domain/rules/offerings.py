"""What each source offers a rule, and what its events can be."""

from typing import NamedTuple

from model.activity import ActivityKind as Kind
from model.activity import Aspect
from model.activity import RuleSource as Source
from model.alerts import AlertType, RunStatus
from model.rules import YES, Relation
from model.rules import ConditionKind as By
from model.severity import Severity

_Values = dict[By, frozenset[str]]


class Occasion(NamedTuple):
    """One sort of event, by the conditions that have a closed set of values."""

    # It has exactly one value of each of these.
    one_of: _Values
    # And any number of these.
    any_of: _Values


class Offering(NamedTuple):
    source: Source
    filters: tuple[By, ...]
    triggers: tuple[By, ...]
    occasions: tuple[Occasion, ...]
    relations: tuple[Relation, ...]
    # The sources of the events that it sees.
    covers: frozenset[Source]

    @property
    def can_page(self) -> bool:
        return self.source in (Source.ALERT, Source.TASK)

    @property
    def has_results(self) -> bool:
        return By.RUN_STATUSES in self.triggers

    def options(self, kind: By) -> list[str]:
        """Empty where any text may be given."""
        kind = By.RUN_STATUSES if kind is By.RUN_STATUSES_IN_SUITES else kind
        found = (part.get(kind, ()) for occasion in self.occasions for part in occasion)
        return [YES] if kind is By.IS_BOT else sorted({each for values in found for each in values})


def _of(*values: str) -> frozenset[str]:
    return frozenset(values)


def _happens(*kinds: Kind, also: tuple[Kind, ...] = ()) -> Occasion:
    return Occasion({By.EVENT_TYPES: _of(*kinds)}, {By.EVENT_TYPES: _of(*also)})


def _results(*statuses: RunStatus) -> tuple[Occasion, ...]:
    def occasion(values: _Values) -> Occasion:
        return Occasion({By.EVENT_TYPES: _of(Kind.RESULT_REPORTED), **values}, {})

    failure = {By.RUN_STATUSES: _of(RunStatus.FAILED), By.SEVERITIES: _of(*Severity)}
    return occasion(failure), occasion({By.RUN_STATUSES: _of(*statuses) - {RunStatus.FAILED}})


def _entity_occasions(source: Source) -> tuple[Occasion, ...]:
    links = (
        Kind.LINEAGE_ADDED,
        Kind.LINEAGE_UPDATED,
        Kind.LINEAGE_DELETED,
        Kind.TEST_ADDED_TO_SUITE,
    )
    also = links if source is Source.ALL else ()
    updated = _happens(Kind.ENTITY_UPDATED, also=also)
    updated.any_of[By.METADATA_CHANGES] = _of(Aspect.DESCRIPTION, Aspect.TAGS)
    updated.any_of.update({By.SCHEMA_CHANGED: _of(YES), By.METRICS_UPDATED: _of(YES)})
    gone = (Kind.ENTITY_DELETED, Kind.ENTITY_SOFT_DELETED, Kind.ENTITY_RESTORED)
    if source is Source.USER:
        return (_happens(Kind.ENTITY_CREATED, Kind.ENTITY_UPDATED, *gone),)
    return updated, _happens(Kind.ENTITY_CREATED, also=also), _happens(*gone)


def _alerts(*kinds: Kind, also: tuple[Kind, ...] = ()) -> Occasion:
    occasion = _happens(*kinds, also=also)
    types = _of(*AlertType) - {AlertType.QUALITY_DROP}
    occasion.one_of.update({By.SEVERITIES: _of(*Severity), By.ALERT_TYPES: types})
    return occasion


FAILING = _alerts(Kind.ALERT_OPENED, Kind.ALERT_RECURRED, Kind.ALERT_ESCALATED, Kind.ALERT_REOPENED)
_ALERTS = (
    FAILING,
    _alerts(
        Kind.ALERT_RESOLVED,
        Kind.ALERT_RESOLVED_AUTOMATICALLY,
        also=(Kind.TASK_RESOLVED, Kind.TASK_CLOSED),
    ),
)
_TASKS = (
    _happens(Kind.INCIDENT_ACKNOWLEDGED, Kind.INCIDENT_ASSIGNED),
    _happens(Kind.TASK_CREATED, Kind.TASK_UPDATED, Kind.TASK_RESOLVED, Kind.TASK_CLOSED),
)
_COMMENTS = (
    _happens(Kind.POST_CREATED, also=(Kind.THREAD_CREATED, Kind.THREAD_UPDATED)),
    _happens(Kind.POST_UPDATED, Kind.THREAD_UPDATED),
)
_DECIDED = (RunStatus.SUCCESS, RunStatus.FAILED, RunStatus.ABORTED)
_SUITE_RUNS = Occasion(
    {By.EVENT_TYPES: _of(Kind.RESULT_REPORTED)},
    {
        By.EVENT_TYPES: _of(Kind.SUITE_RAN),
        By.RUN_STATUSES: _of(*_DECIDED),
        By.SEVERITIES: _of(*Severity),
    },
)
_RESULTS = {
    Source.PIPELINE: _results(*RunStatus),
    Source.INGESTION_PIPELINE: _results(
        *_DECIDED, RunStatus.QUEUED, RunStatus.RUNNING, RunStatus.PARTIAL_SUCCESS
    ),
    Source.TEST_CASE: _results(*RunStatus),
    Source.TEST_SUITE: (_SUITE_RUNS,),
    Source.DATA_CONTRACT: _results(*_DECIDED),
}
_OTHERS = _happens(Kind.HALTS_CHANGED, Kind.QUALITY_DROPPED)
_TRIGGERS = {
    Source.TABLE: (By.SCHEMA_CHANGED, By.METRICS_UPDATED),
    Source.TOPIC: (By.SCHEMA_CHANGED,),
    Source.CONTAINER: (By.SCHEMA_CHANGED,),
    **dict.fromkeys(_RESULTS, (By.RUN_STATUSES,)),
    Source.TEST_CASE: (By.RUN_STATUSES, By.RUN_STATUSES_IN_SUITES),
}

_OF_ASSETS = (
    By.ENTITY_NAMES,
    By.DOMAIN_NAMES,
    By.OWNER_NAMES,
    By.IS_BOT,
    By.TAG_NAMES,
    By.DATA_SOURCES,
    By.ENVIRONMENTS,
)
_OF_LINEAGE = (By.UPSTREAM_OF, By.DOWNSTREAM_OF)
_OF_CHANGES = (By.EVENT_TYPES, By.UPDATER_NAMES, By.METADATA_CHANGES)
_OF_ALERTS = (By.SEVERITIES, By.ALERT_TYPES)
_USUAL = (*_OF_ASSETS, *_OF_CHANGES, *_OF_LINEAGE)
_FILTERS = {
    Source.ALL: (*_USUAL, By.ENTITY_IDS, By.MENTIONED_NAMES, *_OF_ALERTS),
    Source.CONTAINER: (*_OF_ASSETS, *_OF_LINEAGE),
    Source.PIPELINE: (*_USUAL, By.SEVERITIES),
    Source.INGESTION_PIPELINE: (*_OF_ASSETS, *_OF_CHANGES),
    Source.TEST_CASE: (*_OF_ASSETS, *_OF_LINEAGE, By.TABLE_NAMES, By.SEVERITIES),
    Source.TEST_SUITE: (*_OF_ASSETS, By.SEVERITIES),
    Source.DATA_CONTRACT: (*_OF_ASSETS, *_OF_LINEAGE, By.TARGET_NAMES, By.SEVERITIES),
    Source.DOMAIN: tuple(each for each in _USUAL if each is not By.DOMAIN_NAMES),
    Source.USER: (By.ENTITY_NAMES, By.DOMAIN_NAMES, By.IS_BOT, By.EVENT_TYPES, By.UPDATER_NAMES),
    Source.ANNOUNCEMENT: (),
    Source.TASK: (By.MENTIONED_NAMES,),
    Source.CONVERSATION: (By.MENTIONED_NAMES,),
    Source.ALERT: (*_OF_ASSETS, *_OF_LINEAGE, By.EVENT_TYPES, *_OF_ALERTS),
}

_OF_ENTITIES = (Relation.ADMINS, Relation.OWNERS, Relation.RECIPIENTS, Relation.DOWNSTREAM_OWNERS)
_RELATIONS = {
    **dict.fromkeys((Source.ALL, Source.TASK, Source.CONVERSATION), tuple(Relation)),
    Source.ALERT: (*_OF_ENTITIES, Relation.ASSIGNEE),
    Source.INGESTION_PIPELINE: (Relation.ADMINS, Relation.OWNERS),
    Source.USER: (Relation.ADMINS,),
}


def _occasions(source: Source) -> tuple[Occasion, ...]:
    special = {
        Source.ALERT: _ALERTS,
        Source.TASK: (*_ALERTS, *_TASKS),
        Source.CONVERSATION: _COMMENTS,
    }
    if source is Source.ALL:
        results = (each for occasions in _RESULTS.values() for each in occasions)
        return (*_entity_occasions(source), *results, *_ALERTS, *_TASKS, *_COMMENTS, _OTHERS)
    return special.get(source) or (*_entity_occasions(source), *_RESULTS.get(source, ()))


_COVERS = {Source.ALL: frozenset(Source), Source.TASK: frozenset({Source.TASK, Source.ALERT})}
OFFERINGS = {
    source: Offering(
        source=source,
        filters=_FILTERS.get(source, _USUAL),
        triggers=_TRIGGERS.get(source, ()),
        occasions=_occasions(source),
        relations=_RELATIONS.get(source, _OF_ENTITIES),
        covers=_COVERS.get(source, frozenset({source})),
    )
    for source in Source
}
