"""The parts of the OpenDataDiscovery specification that Tocsin reads.

Some clients write every unset key as null and others leave it out, so whatever can be done without
is optional here, even where the specification requires it.
"""

from typing import Any

import msgspec


class _Part(msgspec.Struct, gc=False):
    pass


class ItemList(_Part):
    items: list[msgspec.Raw] | None = None


class CollectorAlert(_Part):
    data_source_oddrn: str
    message: str | None = None
    type: str | None = None


class DataEntityList(_Part):
    data_source_oddrn: str
    items: list[msgspec.Raw] | None = None


class DataSource(_Part):
    oddrn: str
    name: str
    description: str | None = None
    namespace_name: str | None = None


class Named(_Part):
    name: str | None = None
    url: str | None = None


class Metadata(_Part):
    metadata: dict[str, Any] | None = None


class FieldType(_Part):
    type: str
    logical_type: str | None = None
    is_nullable: bool | None = None


class Field(_Part):
    oddrn: str
    name: str
    type: FieldType
    parent_field_oddrn: str | None = None
    is_primary_key: bool | None = None
    description: str | None = None
    tags: list[Named] | None = None


class Dataset(_Part):
    field_list: list[Field] | None = None
    rows_number: float | None = None
    parent_oddrn: str | None = None


class Transformer(_Part):
    inputs: list[str] | None = None
    outputs: list[str] | None = None
    sql: str | None = None
    source_code_url: str | None = None


class Consumer(_Part):
    inputs: list[str] | None = None


class QualityTest(_Part):
    suite_name: str | None = None
    dataset_list: list[str] | None = None
    expectation: dict[str, Any] | None = None
    suite_url: str | None = None
    linked_url_list: list[Named] | None = None


class Run(_Part):
    status: str
    transformer_oddrn: str | None = None
    data_quality_test_oddrn: str | None = None
    start_time: str | None = None
    end_time: str | None = None
    # Whatever its form, it must not cost the alert.
    status_reason: Any = None


class Group(_Part):
    entities_list: list[str] | None = None
    group_oddrn: str | None = None


class Relationship(_Part):
    source_dataset_oddrn: str
    target_dataset_oddrn: str


class DataEntity(_Part):
    oddrn: str
    type: str
    name: str | None = None
    version: str | int | None = None
    description: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    owner: str | None = None
    tags: list[Named] | None = None
    metadata: list[Metadata] | None = None
    dataset: Dataset | None = None
    data_transformer: Transformer | None = None
    data_transformer_run: Run | None = None
    data_quality_test: QualityTest | None = None
    data_quality_test_run: Run | None = None
    data_consumer: Consumer | None = None
    data_entity_group: Group | None = None
    data_relationship: Relationship | None = None
