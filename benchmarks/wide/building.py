"""Builds an estate through the public API, or finds it built."""

import shutil
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web

from benchmarks.estate import Item, batches, table
from benchmarks.server import Server, started
from benchmarks.wide.shapes import PIPELINES, WAREHOUSE, Shape, anomaly, check, dataset, job

# Its failures are dated by the clock, and folding treats those of two days ago as history.
_KEPT_SECONDS = 86_400
_ROLL_UP_GAP_SECONDS = 20


@asynccontextmanager
async def receiver() -> AsyncIterator[str]:
    """A webhook on loopback, which refuses whatever is sent to `/broken`."""

    async def take(request: web.BaseRequest) -> web.Response:
        await request.read()
        return web.Response(status=400 if request.path == "/broken" else 200, text="ok")

    runner = web.ServerRunner(web.Server(take))
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def change(server: Server, call: str, selection: str = "", **declared: Any) -> Any:
    """Each of `declared` is a variable's type and its value."""
    heading = ", ".join(f"${name}: {its_type}" for name, (its_type, _) in declared.items())
    body = f"{{ it: {call} {{ userErrors {{ message }} {selection} }} }}"
    values = {name: value for name, (_, value) in declared.items()}
    payload = (await server.query(f"mutation {heading and f'({heading})'} {body}", **values))["it"]
    if payload["userErrors"]:
        raise RuntimeError(f"{call}: {payload['userErrors']}")
    return payload


async def entity_id(server: Server, oddrn: str) -> str:
    return str((await server.query(f'{{ entity(oddrn: "{oddrn}") {{ id }} }}'))["entity"]["id"])


async def send(server: Server, source: str, items: Iterable[Item]) -> None:
    for batch in batches(items, 2_000):
        body = {"data_source_oddrn": source, "items": batch}
        await server.post("/ingestion/entities", msgspec.json.encode(body))


async def _fire(server: Server, anomalies: Iterable[Item], query: str = "") -> None:
    for batch in batches(anomalies, 1_000):
        body = msgspec.json.encode({"alerts": batch})
        await server.post(f"/ingestion/alert/alertmanager{query}", body)


async def _user(server: Server, name: str, owners: list[str]) -> str:
    given = ("UserCreateInput!", {"name": name, "role": "EDITOR", "ownerNames": owners})
    created = await change(server, "userCreate(input: $user)", "user { id }", user=given)
    return str(created["user"]["id"])


async def _people(server: Server, shape: Shape) -> dict[str, str]:
    """The tokens of those who ask."""
    teams = [f"team_{n}" for n in range(shape.owners)]
    for number, team in enumerate(teams):
        user_id = await _user(server, f"user_{number}", [team])
        follower = {"target": {"userId": user_id}, "scopes": ["FAILURE"]}
        await change(
            server,
            f'recipientsSet(entityId: "{await entity_id(server, job(f"consumer_{number}"))}", '
            "input: $input)",
            input=("RecipientsSetInput!", {"expectedVersion": 0, "recipients": [follower]}),
        )
    askers = {name: [name] for name in ("head", "tail", "platform")}
    askers["manager"] = teams
    tokens = {}
    for name, owners in askers.items():
        call = f'userTokenCreate(userId: "{await _user(server, name, owners)}", name: "benchmark")'
        tokens[name] = (await change(server, call, "secret"))["secret"]
    return tokens


async def _settings(server: Server, webhook: str) -> None:
    made = await change(server, 'namespaceCreate(name: "finance")', "namespace { id }")
    secret, payroll = made["namespace"]["id"], await entity_id(server, dataset("payroll"))
    await change(server, f'entityNamespaceSet(entityId: "{payroll}", namespaceId: "{secret}")')
    await change(server, f'namespaceRestrict(id: "{secret}", ownerNames: ["finance"])')
    for name, whose in (("everything", {"isDefault": True}), ("broken", {"ownerNames": ["head"]})):
        channel = {"name": name, "destination": {"webhook": {"url": f"{webhook}/{name}"}}, **whose}
        await change(server, "channelCreate(input: $it)", it=("ChannelCreateInput!", channel))


async def point_channels(server: Server, webhook: str | None) -> None:
    """None pauses them: a receiver's port may be another program's by the next run."""
    for channel in (await server.query("{ channels { nodes { id name } } }"))["channels"]["nodes"]:
        edit: Item = {"isPaused": webhook is None}
        if webhook:
            edit["destination"] = {"webhook": {"url": f"{webhook}/{channel['name']}"}}
        call = f'channelUpdate(id: "{channel["id"]}", input: $edit)'
        await change(server, call, edit=("ChannelUpdateInput!", edit))


async def _suite(server: Server, shape: Shape) -> None:
    call = 'entityCreate(input: {kind: TEST_SUITE, name: "every_column"})'
    suite = (await change(server, call, "entity { id }"))["entity"]["id"]
    tests = [await entity_id(server, check(f"unique_{n}")) for n in range(shape.tests)]
    await change(server, f'testsLink(id: "{suite}", testIds: $ids)', ids=("[ID!]!", tests))


async def _build(server: Server, shape: Shape, webhook: str) -> dict[str, str]:
    now = datetime.now(UTC)
    sources = [{"oddrn": WAREHOUSE, "name": "warehouse"}, {"oddrn": PIPELINES, "name": "pipelines"}]
    await server.post("/ingestion/datasources", msgspec.json.encode({"items": sources}))
    await send(server, WAREHOUSE, shape.tables())
    await send(server, PIPELINES, shape.jobs())
    await _suite(server, shape)
    tokens = await _people(server, shape)
    # The oldest alert of all, and the only one of its severity, environment, tag and name.
    rare = {"alertname": "Unbalanced", "severity": "critical"}
    oldest = now - timedelta(days=25)
    await _fire(server, [anomaly("ledger", "rare", oldest, "firing", **rare)], "?env=staging")
    await _fire(server, [anomaly("payroll", "hidden", now)])
    await send(server, PIPELINES, shape.past_runs(now))
    await _fire(server, shape.anomalies(now))
    await server.until_quiet(2)
    await _settings(server, webhook)
    await send(server, PIPELINES, shape.failures(now))
    narrower = table(dataset("broad"), shape.columns * 9 // 10) | {"owner": "platform"}
    await send(server, WAREHOUSE, [narrower])
    await server.until_quiet(_ROLL_UP_GAP_SECONDS)
    await point_channels(server, None)
    return tokens


async def built(folder: Path, shape: Shape) -> dict[str, str]:
    """Builds the estate unless the folder has it, and returns its askers' tokens by name."""
    tokens = folder / "tokens.json"
    if not tokens.exists() or tokens.stat().st_mtime < time.time() - _KEPT_SECONDS:
        print(f"Building the {shape.name} estate in {folder}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        async with receiver() as webhook, started(folder) as server:
            made = await _build(server, shape, webhook)
        tokens.write_bytes(msgspec.json.encode(made))
    return msgspec.json.decode(tokens.read_bytes(), type=dict[str, str])
