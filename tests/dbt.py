"""dbt's files and dbt-ol's events, with the fields that those programs write."""

import json

from tests.openlineage import at, entity, event, parent, table

PROJECT = "//dbt/projects/shop"


def model(name, *parents, schema="sales", kind="model", **fields):
    return f"{kind}.shop.{name}", {
        "name": name,
        "database": "shop",
        "schema": schema,
        "alias": name,
        "relation_name": f'"shop"."{schema}"."{name}"',
        "original_file_path": f"models/{name}.sql",
        "depends_on": {
            "nodes": [each if "." in each else f"model.shop.{each}" for each in parents]
        },
        **fields,
    }


def check(name, tested, digest="0123456789"):
    return f"test.shop.{name}.{digest}", {
        "name": name,
        "attached_node": f"model.shop.{tested}",
        "depends_on": {"nodes": [f"model.shop.{tested}"]},
        "column_name": "id",
        "test_metadata": {"name": name.partition("_")[0]},
    }


def source(name, schema="sales", **fields):
    node = {"name": name, "database": "shop", "schema": schema, "identifier": name, **fields}
    return f"source.shop.raw.{name}", node


def result(node, status, **fields):
    said = {"unique_id": node[0], "status": status, "timing": []}
    return said | {"relation_name": node[1].get("relation_name"), **fields}


class Target:
    """A target folder. An invocation is known by its minute."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def write(self, name, minute, metadata=None, **content):
        given = {"generated_at": at(minute), "invocation_id": f"run-{minute}", **(metadata or {})}
        (self.folder / f"{name}.json").write_text(json.dumps({"metadata": given, **content}))

    def manifest(self, minute, *nodes, **rest):
        lists = {"nodes": {}, "sources": {}}
        for unique_id, node in nodes:
            lists["sources" if unique_id.startswith("source.") else "nodes"][unique_id] = node
        project = {"project_name": "shop", "adapter_type": "postgres"}
        self.write("manifest", minute, project, **lists, **rest)

    def build(self, minute, nodes, *results, **args):
        self.manifest(minute, *nodes)
        args = {"which": "build", "target": "prod", **args}
        self.write("run_results", minute, results=results, args=args)

    def catalog(self, minute, name, schema="sales", **types):
        listed = {
            "metadata": {"database": "shop", "schema": schema, "name": name},
            "columns": {column: {"type": its_type} for column, its_type in types.items()},
        }
        self.write("catalog", minute, nodes={f"model.shop.{name}": listed}, sources={})

    def log(self, minute, target):
        logs = self.folder.parent / "logs"
        logs.mkdir(exist_ok=True)
        with (logs / "dbt.log").open("a") as log:
            log.write(f"{'=' * 30} 03:00:00.000000 | run-{minute} {'=' * 30}\n")
            log.write(
                f"03:00:01 [info ] [MainThread]: Concurrency: 2 threads (target='{target}')\n"
            )


def ol_event(kind, job_type, unique_id, minute, inputs=(), outputs=(), invocation=None, **facets):
    job_facets = {
        "jobType": {"integration": "DBT", "jobType": job_type},
        "dbt_node": {"unique_id": unique_id},
    }
    facets["dbt_run"] = {"project_name": "shop", "invocation_id": f"run-{invocation or minute}"}
    if job_type != "JOB":
        facets["parent"] = parent("dbt-run-shop", "wrapper")
    run_id = f"{unique_id}/{invocation or minute}"
    return event(kind, unique_id, run_id, minute, inputs, outputs, job_facets, **facets)


def asserted(name, *assertions):
    return table(name, dataQualityAssertions={"assertions": list(assertions)})


def assertion(name, success, actual=None, severity="error"):
    said = {"name": name, "assertion": name.partition("_")[0], "column": "id", "success": success}
    return said | {"severity": severity} | ({} if actual is None else {"actual": str(actual)})


async def statuses(caller, oddrn):
    runs = (await entity(caller, oddrn, "runs { nodes { status } }"))["runs"]["nodes"]
    return [each["status"] for each in runs]


async def incidents(caller):
    """The entity of each open one's root, and how many of its alerts are open."""
    found = await caller.query(
        """{ incidents(filter: {status: OPEN}) {
          nodes { openAlertCount rootCause { entity { name } } }
        } }"""
    )
    return sorted(
        (it["rootCause"]["entity"]["name"], it["openAlertCount"]) for it in found["nodes"]
    )
