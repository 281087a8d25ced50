"""Sending a dbt project in parts, and saying what came of it."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import typer
from msgspec.structs import replace

from api.client import fail
from api.client_streams import failing_plainly, retried
from api.ingestion.dbt.payloads import WAREHOUSE_PATTERN, Contents, Node, Request, Task
from api.push.dbt_folder import Folder
from api.push.dbt_nodes import Nodes
from api.push.receipts import post, print_outcomes
from api.terminal import plain, say
from model.errors import Invalid
from model.text import counted

# It is told like any other, and neither opens nor resolves an alert of production.
_UNKNOWN = "unknown"
# A node weighs one, and as much again for each fifty columns.
_PART_WEIGHT, _COLUMNS_IN_A_NODE = 500, 50


def _task() -> Task | None:
    """The one that runs this command, by the name that Airflow's OpenLineage provider gives it."""
    setting = os.environ.get
    if len(parent := setting("OPENLINEAGE_PARENT_ID", "").rsplit("/", 2)) == 3:
        return Task(parent[0], parent[1])
    dag, task = setting("AIRFLOW_CTX_DAG_ID"), setting("AIRFLOW_CTX_TASK_ID")
    namespace = setting("AIRFLOW__OPENLINEAGE__NAMESPACE") or setting("OPENLINEAGE_NAMESPACE")
    return Task(namespace or "default", f"{dag}.{task}") if dag and task else None


def _parts(whole: Request[Node], contents: Contents) -> Iterator[Request[Node]]:
    part: list[Node] = []
    weight = 0.0
    for node in whole.nodes:
        if weight >= _PART_WEIGHT:
            yield replace(whole, nodes=part, is_last=False)
            part, weight = [], 0
        part.append(node)
        weight += 1 + len(node.catalog.columns if node.catalog else ()) / _COLUMNS_IN_A_NODE
    yield replace(whole, nodes=part, contents=contents)


def _request(folder: Folder, nodes: Nodes, warehouse: str | None) -> Request[Node]:
    metadata = folder.manifest.metadata
    reported = (each.metadata for each in (folder.runs, folder.freshness) if each)
    latest = max(reported, key=lambda each: each.generated_at, default=metadata)
    return Request(
        project=metadata.project_name or "",
        adapter=metadata.adapter_type or "",
        generated_at=metadata.generated_at,
        nodes=nodes.to_send(),
        warehouse=warehouse,
        task=_task(),
        invocation_id=latest.invocation_id or latest.generated_at,
    )


def _send(whole: Request[Node], contents: Contents, environment: str, wait: float) -> Any:
    """The replies as one, with each problem in words."""
    outcome: dict[str, Any] = {"opened": [], "resolved": [], "problems": []}
    sent = 0
    for part in _parts(whole, contents):
        reply = retried(
            partial(post, "/ingestion/dbt", msgspec.json.encode(part), environment), wait
        )
        for problem in reply["problems"]:
            index = re.fullmatch(r"nodes\[(\d+)\]", problem["place"])
            place = part.nodes[int(index[1])].id if index else problem["place"]
            problem["message"] = f"{place}: {problem['message']}"
        lists = ("opened", "resolved", "problems")
        outcome = reply | {key: outcome[key] + reply[key] for key in lists}
        sent += len(part.nodes)
        if not part.is_last:
            say(f"Sent {sent:,} of {len(whole.nodes):,} nodes…", err=True)
    return outcome


def push(path: Path, environment: str | None, warehouse: str | None, wait: float) -> None:
    if warehouse is not None and not re.fullmatch(WAREHOUSE_PATTERN, warehouse):
        fail("Give --warehouse as postgres://HOST:PORT or the like, with no user or database.")
    say(f"Reading {path}…", err=True)
    try:
        folder = Folder(path)
    except Invalid as invalid:
        fail(plain(invalid.message))
    nodes = Nodes(folder)
    whole = _request(folder, nodes, warehouse)
    if not whole.nodes:
        fail("The manifest has no models, sources or tests.")
    if strays := nodes.strays():
        left_out = counted(len(strays), "result")
        say(f"Warning: left out {left_out} of what the manifest lacks, such as {strays[0]}.", True)
    with failing_plainly():
        reply = _send(whole, nodes.contents(), environment or folder.target or _UNKNOWN, wait)
        results = counted(sum(each.result is not None for each in whole.nodes), "result")
        print_outcomes(reply, f"{counted(len(whole.nodes), 'node')} and {results}")
        for problem in reply["problems"]:
            say(problem["message"], err=True)
    if reply.get("environment") == _UNKNOWN and not environment:
        say(
            "Warning: dbt's files and log do not name the target, so this went to the "
            f"environment {_UNKNOWN}. Give --env, or a token that has an environment.",
            err=True,
        )
    if reply["problems"] or not folder.is_whole:
        raise typer.Exit(1)
