"""The console's pages of alerts, incidents and entities, and the impact of each."""

from benchmarks.wide.shapes import PIPELINES, dataset, job
from benchmarks.wide.stopwatch import SOME
from benchmarks.wide.visit import Visit

_FOUND = {"node": SOME}
_WHO = "platform"
_GATE = """query ($oddrn: String!, $include: [AlertType!]) {
  gate(oddrn: $oddrn, include: $include) { isSafe reasons { summary } }
}"""
_LINEAGE = """query ($oddrn: String!) { entity(oddrn: $oddrn) {
  lineage(depth: 1000, first: 2000) {
    nodes { entity { id name } } edges { source { id } target { id } }
  }
} }"""
_LISTS_OF_ENTITY = """query ($oddrn: String!) { entity(oddrn: $oddrn) {
  alerts { totalCount nodes { summary } } activity { nodes { summary } }
} }"""
_LATEST_OF_EACH = """{
  entities(filter: {kinds: [TABLE], search: "o"}) {
    nodes { alerts(first: 3) { totalCount nodes { id } } }
  }
}"""


async def _alerts_and_incidents(visit: Visit) -> None:
    shape = visit.shape
    for name in ("head", "tail", "load_hub", "consumer", "noisy", "broad", "stuck", "flapping"):
        for page in ("AlertPage", "AlertOccurrences", "AlertDecisions"):
            await visit.console(f"{page}: {name}", _FOUND, _WHO, id=visit.ids[f"{name} alert"])
        await visit.console(
            f"BlastRadius: alert of {name}", _FOUND, _WHO, id=visit.ids[f"{name} alert"]
        )
    for name, members, reruns in (
        ("head", shape.links, shape.links),
        ("load_hub", SOME, SOME),
        ("noisy", SOME, None),
        ("broad", SOME, None),
        ("flapping", SOME, 0),
    ):
        its = visit.ids[f"{name} incident"]
        await visit.console(f"IncidentPage: {name}", {"node.alertCount": members}, _WHO, id=its)
        rows = {"node.alerts.nodes": SOME}
        await visit.console(f"IncidentAlerts: {name}", rows, _WHO, id=its, first=20)
        await visit.console(
            f"IncidentTimeline: {name}", {"node.timeline.nodes": SOME}, _WHO, id=its
        )
        await visit.console(f"BlastRadius: incident of {name}", _FOUND, _WHO, id=its)
        plan = _FOUND if reruns is None else {"node.rerunPlan.totalCount": reruns}
        await visit.console(f"RerunPlan: {name}", plan, _WHO, id=its)


async def _entities(visit: Visit) -> None:
    shape, ids = visit.shape, visit.ids
    for name in ("head", "tail", "hub", "noisy", "broad", "flapping", "dag", "suite"):
        for page in ("EntityPage", "EntityAlerts", "EntityRuns", "EntityQuality"):
            await visit.console(f"{page}: {name}", _FOUND, _WHO, id=ids[name])
        await visit.console(f"LineageAround: {name}", _FOUND, _WHO, id=ids[name], up=5, down=5)
        wanted = {"entityIds": [ids[name]]}
        await visit.console(f"ActivityList: {name}", {"activity.nodes": SOME}, _WHO, filter=wanted)
    for page in (
        "EntityNotifications",
        "EntityWindows",
        "HaltFormHalts",
        "SettingsRecipientConfig",
    ):
        await visit.console(page, _FOUND, _WHO, id=ids["hub"])
    kept = {"node.shape.fields.#": shape.columns * 9 // 10}
    await visit.console("EntityFields: broad", kept, _WHO, id=ids["broad"])
    for name, field in (("broad", "tests"), ("dag", "members"), ("suite", "members")):
        rows, is_group = {f"node.{field}.nodes": SOME}, field == "members"
        await visit.console(f"EntityRelated: {name}", rows, _WHO, id=ids[name], isMembers=is_group)
    for name, below in (("hub", shape.consumers * 3 // 2), ("head", shape.depth - 1)):
        radius = {"node.blastRadius.totalCount": below}
        await visit.console(f"BlastRadius: {name}", radius, _WHO, id=ids[name])
    for name, nodes in (("hub", SOME), ("link_0", shape.depth)):
        drawn = {"entity.lineage.nodes.#": nodes}
        await visit.ask(f"lineage, 2,000 nodes: {name}", _LINEAGE, drawn, _WHO, oddrn=dataset(name))
    every = {"entity.alerts.totalCount": shape.alerts}
    await visit.ask("entity: noisy", _LISTS_OF_ENTITY, every, _WHO, oddrn=dataset("noisy"))
    await visit.ask("entities, each with alerts", _LATEST_OF_EACH, {"entities.nodes": SOME}, _WHO)


async def _catalog(visit: Visit) -> None:
    for name, (wanted, count) in {
        "everything": ({}, SOME),
        "a common word": ({"search": "consumer_"}, visit.shape.consumers // 2),
        "a rare word": ({"search": "ledger"}, 1),
        "a kind": ({"kinds": ["DASHBOARD"]}, visit.shape.consumers // 2),
        "a rare tag": ({"tagIds": [visit.ids["rare_tag"]]}, 1),
        "deleted": ({"isDeleted": True}, 0),
    }.items():
        await visit.console(f"Catalog: {name}", {"entities.totalCount": count}, _WHO, filter=wanted)
    some = {"entities.nodes": SOME}
    await visit.console("EntityChoices", some, _WHO, search="b", id=visit.ids["hub"])
    groups = dict.fromkeys(("owners", "tags", "dataSources"), True)
    await visit.console(
        "Named", {"owners.nodes": SOME}, _WHO, namespaces=True, channels=True, **groups
    )
    await visit.console("RulesSuggestions", some, _WHO, search="t", entities=True, **groups)
    await visit.console("ChosenNames", {"nodes.0": SOME}, _WHO, ids=[visit.ids["team"]])


async def _gates(visit: Visit) -> None:
    shape = visit.shape
    for name, (oddrn, is_safe) in {
        "the chain's end": (dataset(f"link_{shape.links - 1}"), False),
        "below the hub": (dataset("mart_1"), False),
        "the DAG of the hub's jobs": (f"{PIPELINES}/dags/nightly", False),
        "the noisy table": (dataset("noisy"), True),
        "a flapping job": (job("flapping"), True),
    }.items():
        await visit.ask(f"gate: {name}", _GATE, {"gate.isSafe": is_safe}, _WHO, oddrn=oddrn)
    given = {"oddrn": dataset("noisy"), "include": ["DISTRIBUTION_ANOMALY"]}
    await visit.ask("gate: with anomalies", _GATE, {"gate.isSafe": False}, _WHO, **given)


async def measure(visit: Visit) -> None:
    for part in (_alerts_and_incidents, _entities, _catalog, _gates):
        await part(visit)
