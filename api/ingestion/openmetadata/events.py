"""One change event as a batch. What Tocsin has no use for is an empty one."""

from collections.abc import Iterable

from msgspec.structs import replace

from api.ingestion.openmetadata import entities, remarks
from api.ingestion.openmetadata.documents import Document, Event
from api.ingestion.openmetadata.entities import PLACE, mention
from api.ingestion.openmetadata.names import SOURCE, is_known, named, referred
from api.ingestion.openmetadata.results import Results, results_in
from api.ingestion.parsing import read_envelope
from model.activity import Author
from model.errors import Invalid
from model.reports import Batch, CatalogEvent, Deletion, EdgeReport, Problem
from model.shapes import Patch
from model.values import digest

FORMAT = "openmetadata"
_NOTHING = Batch(FORMAT)
_DELETIONS = ("entitySoftDeleted", "entityDeleted")
_EDITS = ("entityUpdated", "entityFieldsChanged", "entityRestored", "logicalTestCaseAdded")
_OF_LINEAGE = ("entityLineageAdded", "entityLineageUpdated", "entityLineageDeleted")
# An event does not say whether its user is a bot. OpenMetadata's own have these endings.
_BOTS = ("-bot", "_bot", "applicationbot")


def _catalog_event(event: Event, subject: object, background: Iterable[Patch]) -> CatalogEvent:
    user, envelope = event.envelope.name("userName"), event.envelope
    is_bot = (user or "").lower().endswith(_BOTS) or envelope.name("impersonatedBy") is not None
    return CatalogEvent(
        place=PLACE,
        key=digest(envelope.text("id") or repr(envelope.values)),
        subject=digest(subject),
        at=event.at,
        author=Author(user, is_bot) if user else None,
        background=tuple({(it.shape.oddrn, it.stated): it for it in background}.values()),
    )


def _of_entity(event: Event) -> Batch:
    name = named(event.entity_type, event.fqn)
    if name is None:
        raise Invalid("The event needs an `entityFullyQualifiedName`.")
    is_deletion = event.type in _DELETIONS
    # A deleted entity may still list its last changes.
    results = results_in(name, event) if event.type in ("entityCreated", "entityUpdated") else None
    is_edit = results is None and event.type in _EDITS
    patch, found = entities.after(name, event, is_edit), results or Results()
    background = list(entities.surroundings(name, event.entity))
    if results is not None or event.type != "entityCreated":
        background.append(entities.before(name, event, patch, is_edit))
    else:
        patch = replace(patch, stated=(*patch.stated, "version"))
    # A status comes with a part of its pipeline, and must not overtake an edit.
    is_bare = results is not None and name.type in ("pipeline", "ingestionPipeline")
    subject = event.envelope.text("entityId") or name
    catalog_event = _catalog_event(event, subject, (*background, *found.mentions))
    return Batch(
        FORMAT,
        SOURCE,
        sources=found.sources,
        patches=() if is_deletion or is_bare else (patch,),
        runs=found.runs,
        polls=found.polls,
        execution=found.execution,
        deletions=(Deletion(PLACE, name.oddrn, event.at),) if is_deletion else (),
        catalog_event=replace(catalog_event, is_final=event.type == "entityDeleted"),
    )


def _of_lineage(event: Event) -> Batch:
    """The event's own name has both ends, without their types. A table's has four parts."""
    ends = [referred(event.entity[key]) for key in ("fromEntity", "toEntity")]
    if not event.entity["toEntity"]:
        tables = [named("table", each) for each in (event.fqn or "").split("--upstream-->")]
        ends = [each if each and len(each.parts) == 4 else None for each in tables]
    if len(ends) != 2 or not (ends[0] and ends[1]):
        return _NOTHING
    sql = event.entity["lineageDetails"].text("sqlQuery")
    edge = EdgeReport(
        ends[0].oddrn,
        ends[1].oddrn,
        is_removed=event.type == "entityLineageDeleted",
        sql=sql if event.type == "entityLineageUpdated" else None,
    )
    catalog_event = _catalog_event(event, ends, (*mention(ends[0]), *mention(ends[1])))
    return Batch(FORMAT, SOURCE, catalog_event=replace(catalog_event, edge=edge))


def _of_remark(event: Event) -> Batch:
    remark, about = remarks.remark_in(event), remarks.about(event)
    if remark is None:
        return _NOTHING
    subject = ("remark", event.envelope.text("entityId"))
    catalog_event = _catalog_event(event, subject, mention(about) if about else ())
    catalog_event = replace(catalog_event, remark=remark, about=about.oddrn if about else None)
    return Batch(FORMAT, SOURCE, catalog_event=catalog_event)


def parse(body: bytes) -> Batch:
    event = Event(Document(read_envelope(body, dict)))
    try:
        if event.type in _OF_LINEAGE:
            return _of_lineage(event)
        if event.entity_type.lower() in remarks.TYPES:
            return _of_remark(event)
        if is_known(event.entity_type) and event.type in ("entityCreated", *_EDITS, *_DELETIONS):
            return _of_entity(event)
    except Invalid as invalid:
        return Batch(FORMAT, problems=(Problem(PLACE, invalid.message),))
    return _NOTHING
