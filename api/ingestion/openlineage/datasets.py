"""What an event says of a dataset."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from api.ingestion.openlineage.payloads import Dataset, Name, Payload, common_facts, facet
from model.catalog import EntityKind
from model.column_lineage import ColumnRead
from model.oddrns import shortened
from model.reports import ColumnLineageReport, Deletion
from model.shapes import Field, Patch, Shape
from model.text import MAX_NAME, checked_oddrn, clean, clean_optional

_DEEPEST_FIELD = 32
_FILE_SYSTEMS = ("abfs", "abfss", "dbfs", "file", "gs", "hdfs", "s3", "s3a", "sftp", "wasbs")
_KINDS_BY_SCHEME = dict.fromkeys(_FILE_SYSTEMS, EntityKind.FILE) | {"kafka": EntityKind.KAFKA_TOPIC}
_KINDS = {
    "FILE": EntityKind.FILE,
    "TABLE": EntityKind.TABLE,
    "TOPIC": EntityKind.KAFKA_TOPIC,
    "VIEW": EntityKind.VIEW,
}


class _Field(Payload):
    name: str
    type: str | None = None
    description: str | None = None
    fields: "list[_Field] | None" = None


class _Schema(Payload):
    fields: list[_Field] | None = None


class _Symlink(Name):
    type: str | None = None


class _Symlinks(Payload):
    identifiers: list[_Symlink] | None = None


class _DatasetType(Payload):
    dataset_type: str


class _Lifecycle(Payload):
    lifecycle_state_change: str
    previous_identifier: Name | None = None


class _InputField(Name):
    field: str


class _OutputField(Payload):
    input_fields: list[_InputField] | None = None


class _ColumnLineage(Payload):
    fields: dict[str, _OutputField] | None = None
    dataset: list[_InputField] | None = None


def name_of(dataset: Name) -> str:
    namespace, name = dataset.namespace.rstrip("/"), dataset.name.lstrip("/")
    return checked_oddrn(f"{shortened(namespace)}/{shortened(name)}")


def _flattened(fields: list[_Field], parent: str | None = None, depth: int = 1) -> Iterator[Field]:
    for field in fields:
        name = clean(field.name, MAX_NAME)
        oddrn = f"{parent or 'columns'}/{shortened(name.casefold())}"
        yield Field(
            oddrn=oddrn,
            name=name,
            type="UNKNOWN",
            logical_type=clean_optional(field.type, MAX_NAME),
            parent_oddrn=parent,
            description=clean_optional(field.description),
        )
        if field.fields and depth < _DEEPEST_FIELD:
            yield from _flattened(field.fields, oddrn, depth + 1)


def mention(place: str, dataset: Dataset) -> Patch:
    """Of a dataset that is read, or about to be written. Its columns may be only those in use."""
    facets, name = dataset.facets, name_of(dataset)
    schema, symlinks = facet(facets, "schema", _Schema), facet(facets, "symlinks", _Symlinks)
    # A link of the type LOCATION may be a folder that other tables share.
    links = [each for each in (symlinks and symlinks.identifiers) or () if each.type != "LOCATION"]
    facts = common_facts(facets)
    stated_type = facet(facets, "datasetType", _DatasetType)
    if kind := stated_type and _KINDS.get(stated_type.dataset_type.upper()):
        facts["kind"] = kind
    guessed = _KINDS_BY_SCHEME.get(dataset.namespace.partition(":")[0].lower(), EntityKind.TABLE)
    shape = Shape(
        oddrn=name,
        name=clean((links[0] if links else dataset).name.strip() or name, MAX_NAME),
        kind=EntityKind.TABLE if links else guessed,
        fields=tuple(_flattened(schema.fields)) if schema and schema.fields else None,
    )
    aliases = tuple(alias for each in links if (alias := name_of(each)) != name)
    return Patch(place, replace(shape, **facts), tuple(facts), aliases=aliases)


def outcome(
    place: str, dataset: Dataset, at: datetime, writer: str
) -> tuple[list[Patch], list[Deletion]]:
    """Of a dataset that has been written, renamed or dropped.

    Columns without types are the documented ones, as dbt lists them without a catalog.
    """
    change = facet(dataset.facets, "lifecycleStateChange", _Lifecycle)
    verb, patch = change and change.lifecycle_state_change.upper(), mention(place, dataset)
    shape, former = patch.shape, None
    if verb == "DROP":
        return [], [Deletion(place, shape.oddrn, at)]
    if shape.fields and all(field.logical_type for field in shape.fields):
        shape = replace(shape, fields_by=writer)
    if change and verb == "RENAME" and change.previous_identifier:
        former = name_of(change.previous_identifier)
    patch = replace(patch, shape=shape, at=at)
    if former in (None, shape.oddrn):
        return [patch], []
    renamed = replace(patch, former_name=former, stated=(*patch.stated, "name"))
    return [renamed], [Deletion(place, former, at)] if former else []


def column_lineage(place: str, dataset: Dataset) -> list[ColumnLineageReport]:
    stated = facet(dataset.facets, "columnLineage", _ColumnLineage)
    if stated is None:
        return []
    by_output = [(name, each.input_fields) for name, each in (stated.fields or {}).items()]
    reads = (
        ColumnRead(name_of(read), clean(read.field, MAX_NAME), clean_optional(output, MAX_NAME))
        for output, inputs in (*by_output, (None, stated.dataset))
        for read in inputs or ()
    )
    return [ColumnLineageReport(place, name_of(dataset), tuple(reads))]
