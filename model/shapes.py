"""What a source says an entity looks like. Other entities are named by ODDRN."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from model.catalog import EntityKind
from model.values import Value


class Field(Value, frozen=True, omit_defaults=True):
    oddrn: str
    name: str
    type: str
    logical_type: str | None = None
    is_nullable: bool | None = None
    is_primary_key: bool = False
    parent_oddrn: str | None = None
    description: str | None = None
    tags: tuple[str, ...] = ()


class Link(Value, frozen=True):
    name: str
    url: str


class Relationship(Value, frozen=True):
    source_oddrn: str
    target_oddrn: str


class Shape(Value, frozen=True, omit_defaults=True):
    """A list that is None was not stated, which differs from one stated as empty."""

    oddrn: str
    name: str
    kind: EntityKind
    description: str | None = None
    version: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    owners: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    metadata: dict[str, Any] | None = None
    links: tuple[Link, ...] = ()
    fields: tuple[Field, ...] | None = None
    # For patches: who listed all of the fields, and when they first were as they are.
    fields_by: str | None = None
    fields_since: datetime | None = None
    row_count: int | None = None
    parent_dataset: str | None = None
    sources: tuple[str, ...] | None = None
    targets: tuple[str, ...] | None = None
    sql: str | None = None
    inputs: tuple[str, ...] | None = None
    datasets: tuple[str, ...] | None = None
    suite_name: str | None = None
    expectation: dict[str, Any] | None = None
    members: tuple[str, ...] = ()
    group: str | None = None
    # Groups that it is in besides its parent.
    also_in: tuple[str, ...] = ()
    relationship: Relationship | None = None

    @property
    def upstream(self) -> tuple[str, ...]:
        parent = (self.parent_dataset,) if self.parent_dataset else ()
        return (*(self.sources or ()), *(self.inputs or ()), *parent)


class Patch(Value, frozen=True):
    """A part of a shape. The rest of what its source said stays, and no lost link is a break.

    Fields without `fields_by` may be only some of them, and are added to other such fields.
    """

    place: str
    shape: Shape
    # The attributes of the shape that replace earlier ones. A first patch gives all of its own.
    stated: tuple[str, ...] = ()
    # When the entity is known to have existed. None for a mere mention, which restores nothing.
    at: datetime | None = None
    # What a run was seen to read and write at that time.
    read: tuple[str, ...] = ()
    written: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    former_name: str | None = None
    # Two names with this prefix are two entities, whatever alias they share.
    distinct_under: str | None = None
    # An entity whose parent, if it has one, is this one's parent too.
    sibling: str | None = None
    # The run that wrote this. It did not, if that run has failed.
    run_key: int | None = None


class ObservedLineage(Value, frozen=True):
    """When a job was last seen to read and write each dataset."""

    job_id: int
    inputs: dict[str, datetime]
    outputs: dict[str, datetime]
    # What was last seen before this has been removed, and a re-sent event does not bring it back.
    forgotten_until: datetime | None = None


class StoredShape(Value, frozen=True):
    entity_id: int
    source_id: int
    shape: Shape


class FindingKind(StrEnum):
    FIELD_DROPPED = "FIELD_DROPPED"
    FIELD_RETYPED = "FIELD_RETYPED"
    FIELD_MADE_NULLABLE = "FIELD_MADE_NULLABLE"
    SOURCE_DROPPED = "SOURCE_DROPPED"
    TARGET_DROPPED = "TARGET_DROPPED"
    INPUT_DROPPED = "INPUT_DROPPED"


class Finding(Value, frozen=True, omit_defaults=True):
    """One backwards-incompatible difference between two shapes."""

    kind: FindingKind
    # The field's path, or the ODDRN of the dropped entity.
    name: str
    type_before: str | None = None
    type_after: str | None = None
    entity_id: int | None = None
