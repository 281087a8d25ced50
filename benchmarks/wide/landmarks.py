"""The ids of an estate's awkward places."""

from benchmarks.wide.shapes import PIPELINES, check, dataset, job
from benchmarks.wide.visit import Visit

_ENTITY = """query ($oddrn: String!) {
  entity(oddrn: $oddrn) { id alerts(first: 1) { nodes { id incident { id } } } }
}"""
_NAMED = """{
  suite: entities(filter: {search: "every_column"}) { nodes { id } }
  rare_tag: tags(search: "rare") { nodes { id } }
  common_tag: tags(search: "tag_1") { nodes { id } }
  team: owners(search: "team_1") { nodes { id } }
  finance: namespaces { nodes { id } }
  warehouse: dataSources(search: "warehouse") { nodes { id } }
  pipelines: dataSources(search: "pipelines") { nodes { id } }
  everything: channels(search: "everything") { nodes { id } }
  broken: channels(search: "broken") { nodes { id } }
  user: users(search: "user_1") { nodes { id } }
}"""


async def find_landmarks(visit: Visit) -> None:
    oddrns = {name: dataset(name) for name in ("hub", "noisy", "broad", "ledger")}
    oddrns |= {name: job(name) for name in ("load_hub", "stuck", "flapping")}
    oddrns |= {"head": job("step_0"), "tail": job(f"step_{visit.shape.links - 1}")}
    oddrns |= {"consumer": job("consumer_1"), "test": check("unique_0")}
    oddrns["dag"] = f"{PIPELINES}/dags/nightly"
    for name, oddrn in oddrns.items():
        entity = (await visit.server.query(_ENTITY, oddrn=oddrn))["entity"]
        visit.ids[name] = entity["id"]
        for alert in entity["alerts"]["nodes"]:
            visit.ids[f"{name} alert"] = alert["id"]
            visit.ids[f"{name} incident"] = alert["incident"]["id"]
    for name, found in (await visit.server.query(_NAMED)).items():
        visit.ids[name] = found["nodes"][0]["id"]
