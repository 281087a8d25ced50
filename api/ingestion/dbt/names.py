"""What a project's nodes and runs are called, whichever way they are reported."""

import re
from typing import NamedTuple

from model.alerts import AlertType
from model.catalog import EntityKind
from model.errors import Invalid
from model.oddrns import oddrn_under
from model.shapes import Shape
from model.suites import Execution
from model.text import MAX_NAME, clean
from model.values import digest

# By the start of a unique id. A source stands for the check of its freshness.
KINDS = {
    "model": EntityKind.JOB,
    "seed": EntityKind.JOB,
    "snapshot": EntityKind.JOB,
    "function": EntityKind.JOB,
    "operation": EntityKind.JOB,
    "test": EntityKind.TEST,
    "unit_test": EntityKind.TEST,
    "source": EntityKind.TEST,
    "exposure": EntityKind.DASHBOARD,
}
_UNIQUE_ID = re.compile(rf"({'|'.join(KINDS)})\.([^.]+)\.(\S.*)")
_HASH = re.compile(r"(?<=.)\.[0-9a-f]{10}$")


class NodeId(NamedTuple):
    resource: str
    # Empty for a data test: the assertions of dbt-ol give neither its package nor its hash.
    package: str
    name: str


def data_test(name: str) -> NodeId:
    return NodeId("test", "", name)


def node_id(unique_id: str) -> NodeId | None:
    """None for what Tocsin does not keep, such as an analysis or a metric."""
    if not (match := _UNIQUE_ID.fullmatch(unique_id)):
        return None
    node = NodeId(*match.groups())
    return data_test(_HASH.sub("", node.name)) if node.resource == "test" else node


def run_key(alert_type: AlertType, invocation_id: str) -> int:
    """A node runs once in an invocation."""
    return digest((alert_type, invocation_id))


class Project:
    def __init__(self, name: str) -> None:
        if not name.strip():
            raise Invalid("The project's name cannot be blank.")
        self.oddrn = oddrn_under("//dbt/projects", name)
        suite_name = clean(f"{name} tests", MAX_NAME)
        self.suite = Shape(f"{self.oddrn}/tests", suite_name, EntityKind.TEST_SUITE)

    def oddrn_of(self, node: NodeId) -> str:
        folder = "freshness" if node.resource == "source" else f"{node.resource}s"
        return oddrn_under(self.oddrn, folder, ".".join(filter(None, (node.package, node.name))))

    def shape_of(self, node: NodeId) -> Shape:
        """The suite is not a test's `group`, which is left for the task that ran it."""
        kind = KINDS[node.resource]
        name = f"freshness({node.name})" if node.resource == "source" else node.name
        also_in = (self.suite.oddrn,) if kind is EntityKind.TEST else ()
        return Shape(self.oddrn_of(node), clean(name, MAX_NAME), kind, also_in=also_in)

    def execution(self, invocation_id: str, is_finished: bool) -> Execution:
        key = digest((self.oddrn, invocation_id))
        return Execution(key, clean(invocation_id, MAX_NAME), is_finished)
