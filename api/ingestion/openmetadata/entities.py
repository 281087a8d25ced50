"""What an event says of its entity, and of those that it names."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from api.ingestion.openmetadata.columns import fields_after, fields_before
from api.ingestion.openmetadata.documents import Document, Event
from api.ingestion.openmetadata.names import SOURCE, Name, linked, named, referred
from model.catalog import EntityKind
from model.shapes import Link, Patch, Shape
from model.text import http_link

PLACE = "event"
# OpenMetadata's fields by the attribute that they give. Some were singular in earlier versions.
_FIELDS = {
    "description": ("description",),
    "owners": ("owners", "owner"),
    "tags": ("tags",),
    "also_in": ("domains", "domain", "testSuites"),
    "members": ("tests", "children"),
    "row_count": ("profile",),
    "metadata": ("customMetrics",),
    "links": ("sourceUrl",),
}
_UNSAID = Shape("", "", EntityKind.UNKNOWN)


def _listed(entity: Document, *keys: str) -> list[Document]:
    return [it for key in keys for it in entity.each(key) or [entity[key]] if it]


def _owners(references: list[Document]) -> tuple[str, ...]:
    return tuple(sorted({name for each in references if (name := each.name())}))


def _tags(labels: list[Document]) -> tuple[str, ...]:
    return tuple(sorted({name for each in labels if (name := each.name("tagFQN"))}))


def _groups(entity: Document) -> dict[Name, Document]:
    """Its domains and suites, each with what is said of it."""
    keys = {"domain": ("domains", "domain"), "testSuite": ("testSuites",)}
    return {
        name: each
        for entity_type, its_keys in keys.items()
        for each in _listed(entity, *its_keys)
        if (name := referred(each, entity_type))
    }


def _holder(name: Name, entity: Document) -> Name | None:
    key = {"testCase": "testSuite", "ingestionPipeline": "service"}.get(name.type)
    return referred(entity[key]) if key else name.parent


def target_of(name: Name, entity: Document) -> Name | None:
    """What a test or a contract checks."""
    if name.type == "testCase":
        return linked(entity.text("entityLink")) or name.table
    return referred(entity["entity"]) if name.type == "dataContract" else None


def _shape(name: Name, entity: Document) -> Shape:
    holder, target = _holder(name, entity), target_of(name, entity)
    is_view = name.type == "table" and (entity.text("tableType") or "").endswith("View")
    members_key = {"testSuite": "tests", "container": "children"}.get(name.type, "")
    members = filter(None, map(referred, entity.each(members_key)))
    metrics = {it.name() or "": it.text("expression") for it in entity.each("customMetrics")}
    rows, url = entity["profile"].number("rowCount"), http_link(entity.text("sourceUrl"))
    return Shape(
        oddrn=name.oddrn,
        name=name.label,
        kind=EntityKind.VIEW if is_view else name.kind,
        description=entity.text("description"),
        owners=_owners(_listed(entity, *_FIELDS["owners"])),
        tags=_tags(entity.each("tags")),
        metadata={"customMetrics": metrics} if metrics else None,
        links=(Link("Source", url),) if url else (),
        row_count=None if rows is None else int(rows),
        datasets=(target.oddrn,) if target else None,
        members=tuple(sorted(each.oddrn for each in members)),
        group=holder.oddrn if holder else None,
        also_in=tuple(sorted(each.oddrn for each in _groups(entity) if each != holder)),
    )


def surroundings(name: Name, entity: Document) -> Iterator[Patch]:
    """Of all that it lies in or checks, outermost first."""
    if name.type == "testSuite":
        entity = Document({key: entity.values.get(key) for key in ("domains", "domain")})
    groups = _groups(entity)
    for other in filter(None, (target_of(name, entity), _holder(name, entity), *groups)):
        # A test's suites come whole, with the owners and domains that it falls back on.
        yield from mention(other, groups.get(other) if other.type == "testSuite" else None)


def mention(name: Name, entity: Document | None = None) -> Iterator[Patch]:
    yield from surroundings(name, entity or Document())
    yield Patch(PLACE, _shape(name, entity or Document()))


def _former_name(name: Name, event: Event) -> Name | None:
    """Of one that was renamed, or moved to another parent."""
    *above, own = name.parts
    if old := event.change_of("name").text("oldValue"):
        own = f'"{old}"' if "." in old and '"' not in old else old
    if moved := event.changes_of("parent"):
        parents = (each["oldValue"].text("fullyQualifiedName") for each in moved)
        above = [*filter(None, parents)][:1] or above[: name.type != "domain"]
    fqn = event.change_of("fullyQualifiedName").text("oldValue") or ".".join((*above, own))
    return named(name.type, fqn) if fqn != name.fqn else None


def after(name: Name, event: Event, is_edit: bool) -> Patch:
    """An event has only the fields that its request loaded. An empty one may be one of the rest."""
    shape, former = _shape(name, event.entity), _former_name(name, event) if is_edit else None
    stated = [
        attribute
        for attribute in (*_FIELDS, "group", "datasets")
        if getattr(shape, attribute) != getattr(_UNSAID, attribute)
        or (event.entity and event.changes_of(*_FIELDS.get(attribute, ())))
    ]
    # The version makes an event of an edit to what Tocsin does not keep.
    stated += [
        "oddrn",
        "name",
        *["version"] * is_edit,
        *["kind"] * ("tableType" in event.entity.values),
    ]
    fields, relation = fields_after(event), name.relation(event.entity.text("serviceType"))
    version = str(event.envelope.number("currentVersion") or 0)
    return Patch(
        PLACE,
        replace(shape, version=version, fields=fields, fields_by=SOURCE if fields else None),
        tuple(stated),
        at=event.at,
        aliases=(relation,) if relation else (),
        former_name=former.oddrn if former else None,
        distinct_under=f"{SOURCE}/",
    )


def before(name: Name, event: Event, patch: Patch, is_edit: bool) -> Patch:
    """The entity with the event's changes undone, for Tocsin to compare with if it knows none."""
    shape, undone = patch.shape, dict[str, Any]()
    if is_edit:
        undone = {"version": "", "fields": fields_before(event)}
        for attribute, fields in _FIELDS.items():
            if event.changes_of(*fields):
                undone[attribute] = getattr(_UNSAID, attribute)
        if event.type == "logicalTestCaseAdded":
            undone["members"] = ()
        if described := event.change_of("description"):
            undone["description"] = described.text("oldValue")
        for attribute, names in (("owners", _owners), ("tags", _tags)):
            changes = event.changes_of(*_FIELDS[attribute])
            new, old = (
                names([it for each in changes for it in _listed(each, key)])
                for key in ("newValue", "oldValue")
            )
            undone[attribute] = tuple(sorted({*getattr(shape, attribute)} - {*new} | {*old}))
        if former := _former_name(name, event):
            holder = _holder(former, event.entity)
            undone |= {"name": former.label, "group": holder and holder.oddrn}
    return replace(
        patch, shape=replace(shape, **undone), stated=(*patch.stated, "version"), at=None
    )
