"""From a part of a pushed project to a batch."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from api.ingestion.dbt.names import NodeId, Project, node_id
from api.ingestion.dbt.payloads import WAREHOUSE_PATTERN, Contents, Node, Request
from api.ingestion.dbt.results import run_report
from api.ingestion.openlineage.datasets import name_of
from api.ingestion.openlineage.payloads import Name
from api.ingestion.parsing import read_envelope, read_items
from model.catalog import EntityKind
from model.errors import Invalid
from model.oddrns import openlineage_job, shortened
from model.reports import Batch, Inventory, RunReport
from model.shapes import Field, Link, Patch, Shape
from model.table_names import relation_name
from model.text import (
    MAX_NAME,
    checked_oddrn,
    clean,
    clean_names,
    clean_optional,
    http_link,
    parse_time,
)

_NODE = msgspec.json.Decoder(Node)


def _fields(columns: dict[str, str | None]) -> Iterator[Field]:
    for name, its_type in columns.items():
        oddrn = f"columns/{shortened(name.casefold())}"
        yield Field(oddrn, clean(name, MAX_NAME), "UNKNOWN", clean_optional(its_type, MAX_NAME))


class _Reading:
    def __init__(self, request: Request[msgspec.Raw]) -> None:
        if not re.fullmatch(r"[a-zA-Z]\w{0,50}", request.adapter):
            raise Invalid("`adapter` is the name of a dbt adapter, such as postgres.")
        if request.warehouse is not None and not re.fullmatch(WAREHOUSE_PATTERN, request.warehouse):
            raise Invalid("`warehouse` is an OpenLineage namespace, such as postgres://db1:5432.")
        self._request = request
        self.project, self.at = Project(request.project), parse_time(request.generated_at)

    def _table_name(self, path: str) -> str:
        if not path.strip():
            raise Invalid("A table's path cannot be blank.")
        if warehouse := self._request.warehouse:
            return name_of(Name(warehouse, path))
        return checked_oddrn(relation_name(self._request.adapter, shortened(path)))

    def _table(self, place: str, node: Node, path: str, facts: dict[str, Any]) -> Iterator[Patch]:
        kind = EntityKind.VIEW if node.is_view else EntityKind.TABLE
        table = Shape(self._table_name(path), clean(path, MAX_NAME), kind, **facts)
        yield Patch(place, table, ("name", "kind", *facts), self.at)
        if node.catalog and node.catalog.columns:
            fields = tuple(_fields(node.catalog.columns))
            listed = replace(table, fields=fields, fields_by=self.project.oddrn)
            yield Patch(place, listed, at=parse_time(node.catalog.at))

    def _own(self, place: str, node: Node, its_id: NodeId, facts: dict[str, Any]) -> Patch:
        shape, task = self.project.shape_of(its_id), self._request.task
        reads = tuple(sorted(set(map(self._table_name, node.reads))))
        table = () if node.table is None else (self._table_name(node.table),)
        if shape.kind is EntityKind.JOB:
            facts = facts | {"sources": reads, "targets": table}
        elif shape.kind is EntityKind.TEST:
            facts = facts | {"datasets": table or reads}
        else:
            links = (Link("Open", url),) if (url := http_link(node.url)) else ()
            facts = facts | {"inputs": reads, "links": links}
        if task and node.result:
            facts["group"] = openlineage_job(task.namespace, task.name)
        return Patch(place, replace(shape, **facts), tuple(facts), self.at)

    def node(self, place: str, node: Node) -> tuple[list[Patch], list[RunReport]]:
        if not (its_id := node_id(node.id)):
            raise Invalid(f"{node.id[:80]!r} is not the unique id of a model, test or the like.")
        facts = {
            "description": clean_optional(node.description),
            "owners": clean_names(node.owners),
            "tags": clean_names(node.tags),
        }
        patches = [] if node.table is None else list(self._table(place, node, node.table, facts))
        if its_id.resource == "source" and not node.check:
            return patches, []
        patches.append(self._own(place, node, its_id, facts))
        if node.result is None or its_id.resource == "exposure":
            return patches, []
        run = run_report(place, self.project, its_id, node.result, node.check, node.column)
        return patches, [run]

    def inventory(self, contents: Contents) -> Inventory:
        nodes = map(self.project.oddrn_of, filter(None, map(node_id, contents.ids)))
        tables = map(self._table_name, contents.tables)
        return Inventory(self.at, (self.project.suite.oddrn, *nodes, *tables))


def parse(body: bytes) -> Batch:
    request = read_envelope(body, Request[msgspec.Raw])
    reading = _Reading(request)
    read, problems = read_items("nodes", request.nodes, _NODE, reading.node)
    if not read:
        return Batch("dbt", problems=problems)
    project, invocation_id = reading.project, request.invocation_id
    patches = [patch for its_patches, _ in read for patch in its_patches]
    if any(patch.shape.kind is EntityKind.TEST for patch in patches):
        patches.insert(0, Patch("project", project.suite, at=reading.at))
    return Batch(
        "dbt",
        project.oddrn,
        patches=tuple(patches),
        runs=tuple(run for _, runs in read for run in runs),
        problems=problems,
        wants_outcomes=True,
        inventory=reading.inventory(request.contents) if request.contents else None,
        execution=project.execution(invocation_id, request.is_last) if invocation_id else None,
    )
