"""Writes notices, each for the clearance of its destination."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from domain.access.occurrences import description_seen
from domain.access.visibility import Sight
from domain.activity.wording import named_changes
from domain.alerts.wording import short_name
from domain.catalog.relations import Relations
from domain.quality import check_wording
from domain.state.store import Store
from model.activity import Aspect
from model.alerts import Alert, AlertType, AnomalyDetails, Occurrence, RunDetails, StatusReason
from model.catalog import Direction, Entity, EntityKind
from model.channels import Channel
from model.checks import Measurement
from model.events import EntityChange, EntityEventKind
from model.ids import public_id
from model.incidents import Incident
from model.messages import AlertFacts, EntityFacts, Figures, Notice, NoticeKind
from model.routing import Audience
from model.shapes import Link
from model.text import clean

_ERROR_LINES, _ERROR_LINE_LENGTH = 5, 300
_NAMES_LISTED = 10
_RECOVERED = {
    AlertType.FAILED_JOB: "Job {name} has recovered.",
    AlertType.FAILED_DQ_TEST: "Test {name} passes again{where}.",
    AlertType.CONTRACT_VIOLATION: "Contract {name} is met again{where}.",
    AlertType.UNUSUAL_DURATION: "Job {name} takes its usual time again.",
    AlertType.OVERDUE: "Job {name} has succeeded, and is no longer overdue.",
    AlertType.SOURCE_UNHEALTHY: "Data source {source} is reporting again.",
}
_WHY_CLOSED = {
    StatusReason.ENTITY_DELETED: "its entity or test was deleted",
    StatusReason.TEST_MOVED: "its test now checks other datasets",
    StatusReason.RUN_CORRECTED: "its run was corrected",
    StatusReason.MERGED: "another alert stands for it, since their entities were merged",
    StatusReason.TURNED_OFF: "its check was turned off",
}


class Reader(NamedTuple):
    """What a destination may be shown."""

    sight: Sight
    audience: Audience
    channel: Channel | None

    @property
    def shows_owners(self) -> bool:
        return self.channel is None or self.channel.shows_owners

    @property
    def downstream_depth(self) -> int:
        return self.channel.downstream_depth if self.channel else 1

    def figures(self, measured: Measurement | None) -> Figures | None:
        if measured is None:
            return None
        examples = measured.examples
        if not (self.channel and self.channel.shows_example_values):
            examples = tuple(map(check_wording.masked_example, examples))
        return Figures(
            check_wording.expected(measured),
            check_wording.observed(measured),
            check_wording.previous(measured),
            examples,
        )


def _error_lines(sight: Sight, occurrence: Occurrence) -> tuple[str, ...]:
    """The producer's own words, without the sentence of ours that they follow."""
    details = occurrence.details
    if isinstance(details, RunDetails):
        lines = occurrence.description.partition(f" in run {details.run_name}: ")[2].splitlines()
    else:
        lines = description_seen(sight, occurrence).splitlines()[1:]
    said = (details.url, details.summary) if isinstance(details, AnomalyDetails) else ()
    return error_lines_of(line for line in lines if line not in said)


def error_lines_of(lines: Iterable[str]) -> tuple[str, ...]:
    kept = (line.rstrip() for line in lines if line.strip())
    return tuple(clean(line, _ERROR_LINE_LENGTH) for line in islice(kept, _ERROR_LINES))


def _links(named: Iterable[tuple[str, str | None]]) -> tuple[Link, ...]:
    return tuple(Link(name, url) for name, url in named if url)


def bare_facts(entity: Entity, reader: Reader) -> EntityFacts:
    """Without what is downstream."""
    records = reader.sight.store.mirror.records
    source = reader.sight.only(records.sources.get(entity.home_id))
    namespace = records.namespace_of(entity)
    owners = records.owners.each(entity.owner_ids) if reader.shows_owners else []
    return EntityFacts(
        id=public_id(Entity, entity.id),
        oddrn=entity.oddrn,
        name=short_name(entity),
        kind=entity.kind,
        data_source=source.name if source else None,
        namespace=namespace.name if namespace else None,
        owners=tuple(owner.name for owner in owners),
    )


class Notices:
    def __init__(self, store: Store, base_url: str) -> None:
        self._mirror = store.mirror
        self._relations = Relations(store.mirror)
        self._base_url = base_url
        self._entities: dict[tuple[object, ...], EntityFacts] = {}

    def link_to(self, thing: Alert | Entity | Incident) -> Link:
        if isinstance(thing, Incident):
            return Link("Incident", f"{self._base_url}/incidents/{public_id(Incident, thing.id)}")
        if isinstance(thing, Alert):
            return Link("Alert", f"{self._base_url}/alerts/{public_id(Alert, thing.id)}")
        return Link("Entity", f"{self._base_url}/entities/{public_id(Entity, thing.id)}")

    def of_suite(
        self, suite: Entity | None, alerts: Iterable[Alert], reader: Reader
    ) -> EntityFacts | None:
        """A suite takes on the owners, and what is downstream, of the datasets that fail."""
        if suite is None:
            return None
        records = self._mirror.records
        failing = frozenset(alert.entity_id for alert in alerts if alert.is_open)
        owned = (suite, *records.entities.each(sorted(failing))) if reader.shows_owners else ()
        owners = records.owners.each(dict.fromkeys(i for each in owned for i in each.owner_ids))
        facts = self.entity_facts(suite, reader, failing)
        return replace(facts, owners=tuple(owner.name for owner in owners))

    def entity_facts(
        self, entity: Entity, reader: Reader, sources: frozenset[int] | None = None
    ) -> EntityFacts:
        sources = sources or frozenset([entity.id])
        key = (
            entity.id,
            sources,
            reader.sight.barred,
            reader.shows_owners,
            reader.downstream_depth,
        )
        if key not in self._entities:
            records, sight = self._mirror.records, reader.sight
            foreign = self._mirror.index.of_other_environments({records.environment_of(entity)})
            avoided = foreign | sight.hidden.ids
            walk = self._mirror.lineage.walk(Direction.DOWNSTREAM, sources, avoided)
            layers = list(islice(walk, 1, reader.downstream_depth + 1))
            nearest = records.entities.each(islice(chain.from_iterable(layers), _NAMES_LISTED))
            self._entities[key] = replace(
                bare_facts(entity, reader),
                downstream=tuple(map(short_name, nearest)),
                downstream_ids=tuple(each.id for each in nearest),
                downstream_count=sum(map(len, layers)),
                may_lack_downstream=bool(sight.unhealthy_sources_of(chain(sources, *layers))),
            )
        return self._entities[key]

    def sentence(self, kind: NoticeKind, alert: Alert, reader: Reader) -> str:
        records = self._mirror.records
        actor = records.actor(alert.status_updated_by_id) if reader.shows_owners else None
        by = f" by {actor.name}" if actor else ""
        if kind is NoticeKind.RECOVERED and alert.type in _RECOVERED:
            entity, test = records.entities[alert.entity_id], records.entities.get(alert.test_id)
            home = records.sources.get(entity.home_id)
            is_suite = entity.kind is EntityKind.TEST_SUITE
            return ("Suite {name} runs again." if is_suite else _RECOVERED[alert.type]).format(
                name=short_name(test or entity),
                where=f" on {short_name(entity)}" if test and test.id != entity.id else "",
                source=home.name if home else entity.oddrn,
            )
        lead = {
            NoticeKind.ESCALATED: f"Now {alert.severity}. ",
            NoticeKind.REOPENED: f"Reopened{by}. ",
            NoticeKind.RESOLVED: f"Resolved{by}. ",
            NoticeKind.RECOVERED: "No longer firing. ",
            NoticeKind.CLOSED: f"No longer open, as {_WHY_CLOSED.get(alert.status_reason)}. ",
        }
        return lead.get(kind, "") + alert.summary

    def of_alert(
        self,
        kind: NoticeKind,
        at: datetime,
        alert: Alert,
        latest: Occurrence | None,
        note: str | None,
        reader: Reader,
        lead: str = "",
    ) -> Notice:
        entities, alert_id = self._mirror.records.entities, public_id(Alert, alert.id)
        entity, test = entities[alert.entity_id], entities.get(alert.test_id)
        details = latest.details if latest else None
        run = details if isinstance(details, RunDetails) else None
        anomaly = details if isinstance(details, AnomalyDetails) else None
        suites = self._relations.groups_of(test, EntityKind.TEST_SUITE) if test else []
        suite = next(filter(reader.sight.sees, suites), None)
        runbook = (test.runbook_url if test else None) or entity.runbook_url
        return Notice(
            kind=kind,
            at=at,
            sentence=lead + self.sentence(kind, alert, reader),
            alert=AlertFacts(
                id=alert_id,
                type=alert.type,
                status=alert.status,
                severity=alert.severity,
                summary=alert.summary,
                occurrence_count=alert.occurrence_count,
                opened_at=alert.opened_at,
                failing_for=max(at - alert.opened_at, timedelta()),
                test_name=short_name(test) if test else None,
                suite_name=short_name(suite) if suite else None,
                trigger=run.trigger if run else None,
                error_lines=_error_lines(reader.sight, latest) if latest else (),
                figures=reader.figures(run.measurement if run else None),
            ),
            entity=self.entity_facts(entity, reader),
            links=_links(
                [
                    ("Alert", self.link_to(alert).url),
                    ("Run log", run.log_url if run else None),
                    ("Graph", anomaly.url if anomaly else None),
                    ("Runbook", (anomaly.runbook_url if anomaly else None) or runbook),
                ]
            ),
            note=note,
        )

    def of_entity(self, at: datetime, change: EntityChange, reader: Reader) -> Notice:
        entity = self._mirror.records.entities[change.entity.id]
        changes = named_changes(
            tuple(each for each in change.aspects if each is not Aspect.METRICS), change.columns
        )
        happened = (
            "changed" if change.kind is EntityEventKind.UPDATED else f"was {change.kind.lower()}"
        )
        is_deleted = change.kind in (EntityEventKind.DELETED, EntityEventKind.PURGED)
        return Notice(
            kind=NoticeKind.ENTITY_DELETED if is_deleted else NoticeKind.ENTITY_CHANGED,
            at=at,
            sentence=f"{short_name(entity)} {happened}{changes}.",
            entity=self.entity_facts(entity, reader),
            links=(self.link_to(entity),),
        )
