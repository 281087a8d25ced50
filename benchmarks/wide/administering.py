"""What an admin does."""

import re

from benchmarks.wide.stopwatch import SOME, at
from benchmarks.wide.visit import Visit, literal


async def _made(visit: Visit, call: str, field: str) -> str:
    """The new record's id, as a literal."""
    return literal(at(await visit.change("", call, f"{field} {{ id }}"), f"{field}.id"))


async def _each(visit: Visit, *calls: str) -> None:
    for call in calls:
        await visit.change("", call)


async def _newcomer(visit: Visit, invitation_url: str) -> None:
    server, password = visit.server, "seven bells at dawn"
    invitation = {"invitation": re.split("[/#=]", invitation_url)[-1]}
    url, sent = f"{server.url}/auth/sign-in", visit.as_the_console
    async with server.http.post(url, json=invitation, headers=sent) as reply:
        (cookie,) = reply.cookies.values()
    visit.tokens["newcomer"] = cookie.value
    await visit.change("", f'passwordSet(new: "{password}")', who="newcomer")
    for is_live in ("true", "false"):
        call = f"followedViewSet(input: {{view: UPSTREAM, isLive: {is_live}}})"
        await visit.change("", call, who="newcomer")
    credentials, request = {"name": "newcomer", "password": password}, "POST /auth/sign-in"
    await visit.http(("REST", f"{request}: a password"), request, {}, body=lambda: credentials)


async def _access(visit: Visit) -> None:
    teams = literal([f"team_{n}" for n in range(visit.shape.owners)])
    person = 'name: "newcomer", role: EDITOR, email: "newcomer@example.com"'
    user = await _made(visit, f"userCreate(input: {{{person}}})", "user")
    token = await _made(visit, f'userTokenCreate(userId: {user}, name: "laptop")', "token")
    namespace = await _made(visit, 'namespaceCreate(name: "pipelines")', "namespace")
    source = f'dataSourceId: "{visit.ids["pipelines"]}"'
    await _each(
        visit,
        f"userUpdate(id: {user}, input: {{ownerNames: {teams}}})",
        f"tokenRevoke(id: {token})",
        'ingestionTokenCreate(input: {name: "airflow"})',
        f"dataSourceNamespaceSet({source}, namespaceId: {namespace})",
        f"namespaceRestrict(id: {namespace}, ownerNames: {teams})",
    )
    given = {"view": "ALL", "filter": {"statuses": ["OPEN"]}, "first": 50}
    for page in ("QueueAlerts", "QueueIncidents"):
        await visit.console(f"{page}: most entities hidden", {"page.nodes": SOME}, "head", **given)
    await visit.console("Named: most entities hidden", {"owners.nodes": SOME}, "head", owners=True)
    await visit.change("", f"namespaceUnrestrict(id: {namespace})")
    await _newcomer(visit, at(await visit.change("", f"userInvite(id: {user})", "url"), "url"))


async def _sources(visit: Visit) -> None:
    await _each(
        visit,
        'dataSourceCreate(input: {oddrn: "//kafka/host/wide", name: "kafka"})',
        f'dataSourceHeartbeatSet(dataSourceId: "{visit.ids["warehouse"]}", intervalSeconds: 86400)',
        'environmentPause(name: "staging")',
        'environmentResume(name: "staging")',
    )
    poll = f'namespace: "polled", url: "{visit.webhook}/broken", credentials: {{token: "none"}}'
    source = await _made(visit, f"airflowPollSet(input: {{{poll}}})", "dataSource")
    await _each(
        visit,
        f"airflowPollNow(dataSourceId: {source})",
        f"airflowPollRemove(dataSourceId: {source})",
        "settingsUpdate(input: {overdueMarginPercent: 30})",
    )
    await visit.settle()


async def _notifications(visit: Visit) -> None:
    ids, destination = visit.ids, f'destination: {{slackWebhook: {{url: "{visit.webhook}/new"}}}}'
    channel = await _made(visit, f'channelCreate(input: {{name: "new", {destination}}})', "channel")
    await visit.change("", f"channelTest(id: {channel})", "isDelivered", {"isDelivered": True})
    everything = literal(ids["everything"])
    draft = f'name: "mine", source: ALERT, destinations: [{{channelId: {channel}}}]'
    rule = await _made(visit, f"ruleCreate(input: {{{draft}}})", "rule")
    await visit.console("RulesList", {"rules.nodes.#": 1})
    await visit.console("RulesOne", {"node.name": "mine"}, id=rule.strip('"'))
    await _each(
        visit,
        f"ruleUpdate(id: {rule}, input: {{expectedVersion: 1, isEnabled: false}})",
        f"ruleDelete(id: {rule})",
        f"channelUpdate(id: {channel}, input: {{minimumSeverity: FAIL}})",
        f"channelSecretRotate(id: {everything})",
        f"channelEscalationSet(id: {channel}, to: {{channelId: {everything}, afterMinutes: 5}})",
        f"channelDelete(id: {channel})",
        f'deliveryRetry(id: "{ids["failed delivery"]}")',
        f'deliveriesRetryFailed(channelId: "{ids["broken"]}")',
    )


async def measure(visit: Visit) -> None:
    for part in (_access, _sources, _notifications):
        await part(visit)
