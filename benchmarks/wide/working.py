"""What people do about alerts, incidents and entities."""

from datetime import UTC, datetime

from benchmarks.wide.shapes import PIPELINES, WAREHOUSE, dataset, job
from benchmarks.wide.stopwatch import SOME, at
from benchmarks.wide.visit import Visit, literal

_ALERTS = """query ($filter: AlertFilter) {
  alerts(filter: $filter) { totalCount eventCursor nodes { id } }
}"""
_HALTS = "query ($id: ID!) { node(id: $id) { ... on Entity { haltConfig { version } } } }"


async def _alerts(visit: Visit) -> None:
    ids = visit.ids
    for name in ("tail", "consumer", "noisy", "head", "load_hub"):
        for verb, status in (("Resolve", "RESOLVED"), ("Reopen", "OPEN")):
            call, done = f'alert{verb}(id: "{ids[f"{name} alert"]}")', {"alert.status": status}
            await visit.change(name, call, "alert { status }", done)
            await visit.settle()
    wanted = {"statuses": ["OPEN"], "entityIds": [ids["noisy"]]}
    page = (await visit.server.query(_ALERTS, filter=wanted))["alerts"]
    call = f"alertsResolve(ids: {literal([each['id'] for each in page['nodes']])})"
    await visit.change("a page of the noisy table", call, "alerts { id }", {"alerts.#": 50})
    page = (await visit.server.query(_ALERTS, filter={"search": "unbalanced"}))["alerts"]
    seen = literal(page["eventCursor"])
    call = f'alertsResolveMatching(filter: {{search: "unbalanced"}}, eventCursor: {seen})'
    await visit.change("a rare word", call, "resolvedCount", {"resolvedCount": 1})


async def _incidents(visit: Visit) -> None:
    ids = visit.ids
    for name in ("head", "load_hub"):
        its = f'id: "{ids[f"{name} incident"]}"'
        for call in (
            f"incidentAcknowledge({its})",
            f"incidentUnacknowledge({its})",
            f'incidentAssign({its}, userId: "{ids["user"]}")',
        ):
            await visit.change(name, call, "incident { status }", {"incident.status": "OPEN"})
            await visit.settle()
        latest = "incident { timeline(first: 1) { nodes { commentId } } }"
        said = await visit.change(name, f'incidentComment({its}, text: "On it, @user_2")', latest)
        comment = at(said, "incident.timeline.nodes.0.commentId")
        await visit.change(name, f'incidentCommentUpdate(id: "{comment}", text: "On it")')
    for name, root in (("tail", "head"), ("consumer", "load_hub")):
        call = f'incidentSplit(alertIds: ["{ids[f"{name} alert"]}"])'
        apart = await visit.change(
            name, call, "incident { id alertCount }", {"incident.alertCount": 1}
        )
        into, merged = ids[f"{root} incident"], at(apart, "incident.id")
        await visit.change(name, f'incidentsMerge(intoId: "{into}", ids: ["{merged}"])')


async def _halts(visit: Visit) -> None:
    for name, its_type in (("noisy", "DISTRIBUTION_ANOMALY"), ("broad", "FAILED_DQ_TEST")):
        its = visit.ids[name]
        for edit in (f"halts: [{{type: {its_type}, until: {{hours: 1}}}}]", f"clear: [{its_type}]"):
            version = at(await visit.server.query(_HALTS, id=its), "node.haltConfig.version")
            given = f"{{expectedVersion: {version}, {edit}}}"
            await visit.change(name, f'haltConfigUpdate(entityId: "{its}", input: {given})')
    target = f'target: {{downstreamOfEntityId: "{visit.ids["hub"]}"}}'
    call = f'maintenanceWindowCreate(input: {{{target}, until: {{hours: 1}}, reason: "Moving"}})'
    window = await visit.change("below the hub", call, "maintenanceWindow { id }")
    await visit.console("MaintenanceWindows", {"maintenanceWindows.nodes.#": 1}, "platform")
    await visit.console("MaintenanceHalts", {"haltsInForce.nodes.#": 1}, "platform")
    covered = {"node.maintenanceWindows.nodes.#": 1}
    await visit.console("EntityWindows: covered", covered, "platform", id=visit.ids["consumer"])
    await visit.change(
        "below the hub", f'maintenanceWindowEnd(id: "{at(window, "maintenanceWindow.id")}")'
    )


async def _entities(visit: Visit) -> None:
    ids, teams = visit.ids, literal([f"team_{n}" for n in range(visit.shape.owners)])
    for name in ("hub", "noisy", "broad"):
        its = f'entityId: "{ids[name]}"'
        for call in (
            f'entityRunbookSet({its}, url: "https://example.com/runbook")',
            f"entityOwnersSet({its}, ownerNames: {teams})",
            f"entityOwnersSet({its}, ownerNames: [])",
            f'entityTagsSet({its}, tagNames: ["gold"])',
            f"entitySeveritySet({its}, severity: FAIL)",
            f'entityNamespaceSet({its}, namespaceId: "{ids["finance"]}")',
            f"entityNamespaceSet({its}, namespaceId: null)",
        ):
            await visit.change(name, call)
        await visit.settle()
    await visit.change(
        "", f'jobWatchSet(entityId: "{ids["load_hub"]}", input: {{cadenceSeconds: 864000}})'
    )
    follower = f'{{target: {{userId: "{ids["user"]}"}}, scopes: [FAILURE]}}'
    given = f"{{expectedVersion: 0, recipients: [{follower}]}}"
    await visit.change("hub", f'recipientsSet(entityId: "{ids["hub"]}", input: {given})')
    for verb in ("Unlink", "Link"):
        await visit.change("", f'tests{verb}(id: "{ids["suite"]}", testIds: ["{ids["test"]}"])')
    policy = "{expectedVersion: 0, threshold: WARN}"
    await visit.change("", f'suitePolicyUpdate(suiteId: "{ids["suite"]}", input: {policy})')
    made = await visit.change(
        "", 'entityCreate(input: {kind: DOMAIN, name: "sales"})', "entity { id }"
    )
    its = f'id: "{at(made, "entity.id")}"'
    await visit.change("", f'entityUpdate({its}, input: {{memberIds: ["{ids["hub"]}"]}})')
    await visit.change("a domain", f"entityDelete({its})")
    await visit.change("a domain", f"entityPurge({its})")


async def _results(visit: Visit) -> None:
    source, now = f'dataSourceOddrn: "{PIPELINES}"', literal(datetime.now(UTC).isoformat())
    failure = (
        f'{{jobOddrn: "{job("consumer_3")}", runId: "by hand", status: FAILED, endedAt: {now}}}'
    )
    call = f"runsReport(input: {{{source}, runs: [{failure}]}})"
    await visit.change("", call, "acceptedCount", {"acceptedCount": 1})
    contract = (
        f'contractOddrn: "{PIPELINES}/contracts/c", name: "c", targetOddrn: "{dataset("noisy")}"'
    )
    result = f'runId: "1", endedAt: {now}, failedClauses: [{{name: "rows"}}]'
    await visit.change("noisy", f"contractResultReport(input: {{{source}, {contract}, {result}}})")
    await visit.change("", f"pollReport(input: {{{source}, isSuccess: true}})")
    reads = f'{{oddrn: "{dataset("hub")}", reads: [{{oddrn: "{dataset("broad")}", column: "c1"}}]}}'
    call = f'columnLineageReport(input: {{dataSourceOddrn: "{WAREHOUSE}", entities: [{reads}]}})'
    await visit.change("hub", call, "acceptedCount", {"acceptedCount": SOME})


async def measure(visit: Visit) -> None:
    for part in (_alerts, _incidents, _halts, _entities, _results):
        await part(visit)


async def measure_undoing(visit: Visit) -> None:
    """These leave the estate without its awkward places, so they come last."""
    ids = visit.ids
    for about, call in (
        ("the chain's", f'incidentResolve(id: "{ids["head incident"]}")'),
        ("the hub's", f'incidentResolve(id: "{ids["load_hub incident"]}")'),
        (
            "a table into the noisy one",
            f'entityMerge(id: "{ids["ledger"]}", intoId: "{ids["noisy"]}")',
        ),
        ("hub", f'entityDelete(id: "{ids["hub"]}")'),
        ("hub", f'entityRestore(id: "{ids["hub"]}")'),
        ("noisy, whose open alerts close", f'entityDelete(id: "{ids["noisy"]}")'),
    ):
        await visit.settle()
        await visit.change(about, call)
