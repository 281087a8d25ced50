"""ODD's REST API, exports, and the commands that call the server."""

import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from benchmarks.wide.reports import validation
from benchmarks.wide.shapes import PIPELINES, dataset, job
from benchmarks.wide.stopwatch import SOME, Expected
from benchmarks.wide.visit import Visit


def _number(public_id: str) -> str:
    return public_id.partition("_")[2]


async def _call(
    visit: Visit, request: str, expected: Expected, of: str = "", body: object = None
) -> None:
    """`of` names the landmark whose number is the path's id."""
    visit.covered.add(request.partition("?")[0])
    sent = request.replace("{id}", _number(visit.ids[of])) if of else request
    case = ("REST", f"{request}: {of}" if of else request)
    who = "admin" if "collectors" in request else "platform"
    await visit.http(case, sent, expected, who, (lambda: body) if body else None, 1 if body else 3)


async def _odd(visit: Visit) -> None:
    shape, page, full = visit.shape, "page=1&size=30", {"#": 30}
    week_ago = f"{datetime.now(UTC) - timedelta(days=7):%FT00:00:00Z}"
    for request, expected in {
        f"/api/alerts/list?{page}": full,
        f"/api/alerts/list?{page}&type=DOWNSTREAM&status=OPEN": full,
        f"/api/alerts/list?{page}&tag_ids={_number(visit.ids['rare_tag'])}": {"#": 1},
        f"/api/alerts/list?{page}&end_date={week_ago}": full,
        f"/api/alerts/list?page={shape.alerts // 31}&size=30": full,
        "/api/alerts/list?page=1&size=1000": {"#": 1_000},
        "/api/alerts/counts": {"downstream_count": shape.storm},
        f"/api/alerts/counts?begin_date={week_ago}": {"total_count": SOME},
        f"/api/alerts?{page}": {"items.#": 30},
        f"/api/alerts/my?{page}": {"items.#": 30},
        f"/api/alerts/dependents?{page}": {"page_info.total": 0},
        "/api/alerts/totals": {"my_total": SOME},
        f"/ingestion/entities/degs/children?oddrn={PIPELINES}/dags/nightly": {
            "items.#": shape.consumers // 2
        },
        "/api/openapi.json": {"paths": SOME},
    }.items():
        await _call(visit, f"GET {request}", expected)
    entity = "/api/dataentities/{id}"
    for name, total in (("noisy", shape.alerts), ("stuck", 1), ("broad", SOME)):
        await _call(visit, f"GET {entity}/alerts?{page}", {"page_info.total": total}, name)
    await _call(visit, f"GET {entity}/alerts/list?{page}&status=OPEN", full, "noisy")
    await _call(
        visit, f"GET {entity}/alerts/counts?status=OPEN", {"": shape.open_anomalies}, "noisy"
    )
    await _call(visit, f"GET {entity}/alert_config", {}, "noisy")
    for end in (datetime.now(UTC) + timedelta(hours=1), None):
        halt = {"distribution_anomaly_halt_until": end}
        await _call(visit, f"PUT {entity}/alert_config", {}, "noisy", halt)
    for status in ("RESOLVED", "OPEN"):
        form = {"status": status}
        await _call(visit, "PUT /api/alerts/{id}/status", form, "noisy alert", form)
    await _call(visit, "POST /api/collectors", {"token.value": SOME}, body={"name": "collector"})


async def _files(visit: Visit) -> None:
    for path, lines in {
        "/export/alerts.csv?search=unbalanced": 2,
        "/export/alerts.jsonl?view=DOWNSTREAM": visit.shape.storm,
        "/export/recipients.csv": SOME,
        "/export/recipients.xlsx": SOME,
    }.items():
        await visit.http(("REST", f"GET {path}"), f"GET {path}", {"#": lines}, "platform")
    token = {"token": visit.tokens["platform"]}
    await visit.http(("REST", "POST /auth/sign-in"), "POST /auth/sign-in", {}, body=lambda: token)


async def _commands(visit: Visit, folder: Path) -> None:
    results, sheet, config = (str(folder / name) for name in ("gx.json", "r.csv", "tocsin.yaml"))
    (folder / "gx.json").write_bytes(msgspec.json.encode(validation(datetime.now(UTC))))
    for name, arguments, says in (
        ("--help", [], "Usage"),
        ("alerts list", [], "alert_"),
        ("alerts list --status all --search unbalanced", [], "alert_"),
        ("alerts export --severity critical", [], "ledger"),
        ("alerts resolve", [visit.ids["stuck alert"]], "alert_"),
        ("push run", ["--source", PIPELINES, job("flapping"), "--", "true"], ""),
        ("push gx", ["--dataset", dataset("broad"), results], "Sent 1 result"),
        ("recipients export", [sheet], ""),
        ("recipients import", [sheet], "0 added"),
        ("config export", [config], ""),
        ("config apply", [config], "0 added"),
    ):
        await visit.command(f"tocsin {name}", [*name.split(), *arguments], says)
    await visit.command("tocsin gate", ["gate", dataset("mart_1")], "Not safe", code=1)


async def measure(visit: Visit) -> None:
    await _odd(visit)
    await _files(visit)
    with tempfile.TemporaryDirectory() as folder:
        await _commands(visit, Path(folder))
