"""The columns of a table, data model or container, and the fields of a topic."""

from collections.abc import Iterator

from api.ingestion.openmetadata.documents import Document, Event
from model.oddrns import shortened
from model.shapes import Field
from model.text import MAX_NAME

_DEEPEST = 32
_NULLABLE = {"NULL": True, "NOT_NULL": False, "PRIMARY_KEY": False}
_CHANGE_NAMES = ("columns", "dataModel.columns", "messageSchema.schemaFields")


def _flattened(columns: list[Document], parent: str | None, depth: int) -> Iterator[Field]:
    """Tags are left out: only some events have them, which would read as a change of schema."""
    for column in columns:
        name, children = column.name() or "", column.each("children")
        oddrn = f"{parent or 'columns'}/{shortened(name.casefold())}"
        constraint = column.text("constraint") or ""
        yield Field(
            oddrn=oddrn,
            name=name,
            type=column.name("dataType") or "UNKNOWN",
            # That of a struct spells out its children, and adding one is no break.
            logical_type=None if children else column.text("dataTypeDisplay", MAX_NAME),
            is_nullable=_NULLABLE.get(constraint),
            is_primary_key=constraint == "PRIMARY_KEY",
            parent_oddrn=parent,
            description=column.text("description"),
        )
        if depth < _DEEPEST:
            yield from _flattened(children, oddrn, depth + 1)


def _fields(columns: list[Document]) -> tuple[Field, ...] | None:
    """None unless all can be read, since a missing one would count as dropped."""
    fields = tuple(_flattened(columns, None, 1))
    return fields if fields and all(each.name for each in fields) else None


def _listed(event: Event) -> list[Document]:
    if event.entity_type == "topic":
        return event.entity["messageSchema"].each("schemaFields")
    is_container = event.entity_type == "container"
    return (event.entity["dataModel"] if is_container else event.entity).each("columns")


def fields_after(event: Event) -> tuple[Field, ...] | None:
    return _fields(_listed(event))


def fields_before(event: Event) -> tuple[Field, ...] | None:
    """A column of another type is one that was deleted and one that was added."""
    changes, listed = event.changes_of(*_CHANGE_NAMES), _listed(event)
    added = {column.name() for change in changes for column in change.each("newValue")}
    deleted = [column for change in changes for column in change.each("oldValue")]
    return _fields([*(it for it in listed if it.name() not in added), *deleted]) if listed else None
