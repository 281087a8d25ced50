"""The parts of dbt's files that Tocsin reads. The rest, nearly all of a manifest, is skipped."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from model.errors import Invalid

T = TypeVar("T")


class Part(msgspec.Struct, gc=False):
    pass


class Metadata(Part):
    generated_at: str
    invocation_id: str | None = None
    project_name: str | None = None
    adapter_type: str | None = None
    env: dict[str, Any] | None = None


class Meta(Part):
    owner: Any = None


class Config(Part):
    materialized: str | None = None
    group: str | None = None
    meta: Meta | None = None
    tags: list[str] | str | None = None


class Period(Part):
    count: float | None = None
    period: str | None = None


class Freshness(Part):
    warn_after: Period | None = None
    error_after: Period | None = None


class DependsOn(Part):
    nodes: list[str] | None = None


class Generic(Part):
    name: str | None = None


class Node(Part):
    name: str = ""
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    relation_name: str | None = None
    original_file_path: str | None = None
    description: str | None = None
    tags: list[str] | None = None
    meta: Meta | None = None
    source_meta: Meta | None = None
    group: str | None = None
    owner: Any = None
    url: str | None = None
    config: Config | None = None
    depends_on: DependsOn | None = None
    attached_node: str | None = None
    column_name: str | None = None
    test_metadata: Generic | None = None
    freshness: Freshness | None = None


class Manifest(Part):
    metadata: Metadata
    nodes: dict[str, Node]
    sources: dict[str, Node]
    exposures: dict[str, Node] | None = None
    unit_tests: dict[str, Node] | None = None
    functions: dict[str, Node] | None = None
    groups: dict[str, Node] | None = None
    disabled: dict[str, list[Node]] | None = None


class Timing(Part):
    started_at: str | None = None
    completed_at: str | None = None


class Result(Part):
    unique_id: str
    status: str
    timing: list[Timing] | None = None
    message: str | None = None
    failures: float | None = None
    relation_name: str | None = None
    compiled_code: str | None = None
    # Of a source.
    error: str | int | None = None
    max_loaded_at_time_ago_in_s: float | None = None
    criteria: Freshness | None = None


class Arguments(Part):
    which: str | None = None
    target: str | None = None
    profile: str | None = None
    profiles_dir: str | None = None
    project_dir: str | None = None
    log_path: str | None = None
    vars: Any = None


class Results(Part):
    """run_results.json, or sources.json, which has no arguments."""

    metadata: Metadata
    results: list[Result]
    args: Arguments = msgspec.field(default_factory=Arguments)


class Relation(Part):
    name: str
    schema: str
    database: str | None = None


class Column(Part):
    type: str | None = None


class Table(Part):
    metadata: Relation
    columns: dict[str, Column]


class Catalog(Part):
    metadata: Metadata
    nodes: dict[str, Table]
    sources: dict[str, Table]


def _decoded(content: bytes, file_type: type[T]) -> T:
    try:
        return msgspec.json.decode(content, type=file_type)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, UnicodeDecodeError):
        # dbt can write NaN. Replacing it copies the file, so that is tried second.
        from api.bodies import storable_json

        return msgspec.json.decode(storable_json(content), type=file_type)


def read(path: Path, file_type: type[T]) -> T | None:
    """None if there is no such file."""
    try:
        return _decoded(path.read_bytes(), file_type)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.ValidationError, RecursionError) as error:
        raise Invalid(f"{path} is not as dbt writes it: {error}.") from None
    except msgspec.DecodeError as error:
        raise Invalid(f"{path} is cut off, or is not JSON: {error}. Has dbt ended?") from None
