"""The parts of an OpenLineage event that Tocsin reads."""

from typing import Any, TypeVar

import msgspec

from model.text import clean_names, clean_optional

T = TypeVar("T")
Facets = dict[str, msgspec.Raw] | None


class Payload(msgspec.Struct, rename="camel", gc=False):
    pass


class Name(Payload):
    namespace: str
    name: str


class Job(Name):
    facets: Facets = None


class Dataset(Name):
    facets: Facets = None
    input_facets: Facets = None


class Run(Payload):
    run_id: str
    facets: Facets = None


class Event(Payload):
    event_time: str
    event_type: str | None = None
    run: Run | None = None
    job: Job | None = None
    inputs: list[Dataset] | None = None
    outputs: list[Dataset] | None = None
    dataset: Dataset | None = None


def facet(facets: Facets, key: str, facet_type: type[T]) -> T | None:
    """One that cannot be read counts as absent: it must not cost the alert.

    One marked `_deleted` has no other content, so it reads as empty.
    """
    try:
        return (
            msgspec.json.decode(facets[key], type=facet_type) if facets and key in facets else None
        )
    except (msgspec.DecodeError, RecursionError):
        return None


class Parent(Payload):
    run: Run
    job: Name


class JobType(Payload):
    integration: str | None = None
    job_type: str | None = None


class ErrorMessage(Payload):
    message: str | None = None
    stack_trace: str | None = None


class SourceCode(Payload):
    url: str | None = None


class _Owner(Payload):
    name: str


class _Ownership(Payload):
    owners: list[_Owner] | None = None


class _Tag(Payload):
    key: str
    value: str | None = None
    source: str | None = None
    field: str | None = None


class _Tags(Payload):
    tags: list[_Tag] | None = None


class _Documentation(Payload):
    description: str | None = None


def _tag_name(tag: _Tag) -> str:
    """Airflow repeats a plain tag as its value, and dbt gives it the value true."""
    return tag.key if tag.value in (None, "", "true", tag.key) else f"{tag.key}:{tag.value}"


def common_facts(facets: Facets) -> dict[str, Any]:
    """What jobs and datasets both say of themselves, by attribute of a shape."""
    facts: dict[str, Any] = {}
    if ownership := facet(facets, "ownership", _Ownership):
        facts["owners"] = clean_names([each.name for each in ownership.owners or ()])
    if tagged := facet(facets, "tags", _Tags):
        own = (t for t in tagged.tags or () if not t.field and t.source != "OPENLINEAGE_CLIENT")
        facts["tags"] = clean_names(list(map(_tag_name, own)))
    if documentation := facet(facets, "documentation", _Documentation):
        facts["description"] = clean_optional(documentation.description)
    return facts
