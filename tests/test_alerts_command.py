import csv
import io
import json
import signal

import pytest

from tests.commands import finished, next_line, url_of
from tests.odd import anomaly, job, run

HOSTILE = "\x1b]0;title\x07\x9b31m\u202e"


async def listed(terminal, *options, **env):
    outcome = await terminal.run("alerts", "list", "--json", *options, **env)
    assert (outcome.code, outcome.err) == (0, "")
    return json.loads(outcome.out)


def names(page):
    return [each["entity"]["oddrn"].rpartition("/")[2] for each in page["alerts"]]


async def watching(terminal, *options, **env):
    process = await terminal.start("alerts", "watch", *options, **env)
    assert (await next_line(process.stderr)).startswith("Watching")
    return process


async def heard(process, count):
    events = [json.loads(await next_line(process.stdout)) for _ in range(count)]
    return [(each["kind"], each["alertId"]) for each in events]


async def test_a_list_is_a_table_of_what_is_open(admin, terminal):
    assert await terminal.run("alerts", "list") == (0, "", "No alerts match.\n")
    await admin.ingest(run("load", "FAILED", 1, reason="Disk full"), run("old", "FAILED", 2))
    await admin.ingest(run("old", "SUCCESS", 3))
    heading, row = (await terminal.run("alerts", "list")).out.splitlines()
    assert heading.split() == ["ID", "SEVERITY", "TYPE", "AGE", "SEEN", "SUMMARY"]
    assert row.split()[:3] == ["alert_1", "fail", "failed_job"]
    assert row[heading.index("SUMMARY") :] == "Job load failed: Disk full"
    assert "auto-resolved" in (await terminal.run("alerts", "list", "--status=all")).out


async def test_each_filter_narrows_the_list(admin, terminal):
    await admin.ingest(
        job("mine", owner="ana"),
        run("mine", "FAILED", 1, reason="Disk full"),
        run("fixed", "FAILED", 2),
        run("fixed", "SUCCESS", 3),
    )
    await admin.fire(anomaly("odd", 60, severity="critical"))
    ana = await admin.new_user("ana", owners=["ana"])
    for option, expected in {
        "--status=resolved": ["fixed"],
        "--status=all": ["odd", "fixed", "mine"],
        "--view=my_objects": ["mine"],
        "--type=failed_job": ["mine"],
        "--severity=critical": ["odd"],
        "--search=full disk": ["mine"],
        "--since=2027-01-03T12:30Z": ["odd"],
        "--since=99999d": ["odd", "mine"],
    }.items():
        assert names(await listed(terminal, option, TOCSIN_TOKEN=ana.token)) == expected, option


async def test_pages_miss_nothing_although_an_alert_recurs_between_them(admin, terminal):
    await admin.ingest(*(run(f"j{n}", "FAILED", n) for n in range(600)))
    first = await listed(terminal, "--limit=550")
    await admin.ingest(run("j0", "FAILED", 700))
    rest = await listed(terminal, f"--after={first['nextCursor']}")
    assert (first["totalCount"], rest["nextCursor"]) == (600, None)
    assert names(first) + names(rest) == [f"j{n}" for n in reversed(range(600))]
    assert len((await listed(terminal, "--all"))["alerts"]) == 600
    assert (await terminal.run("alerts", "list")).err.startswith("50 of 600 shown.")


async def test_a_producers_text_cannot_drive_the_terminal(admin, terminal):
    plain, as_json = await watching(terminal), await watching(terminal, "--json")
    await admin.ingest(run("a\u2028\x85b", "FAILED", 1, reason=HOSTILE))
    shown = [await next_line(plain.stdout), await next_line(as_json.stdout)]
    assert json.loads(shown[1])["alert"]["summary"].endswith(HOSTILE)
    for command in ("list", "list --json", "export", "export --json", "resolve alert_1"):
        shown.append((await terminal.run("alerts", *command.split())).out)
    for text in shown:
        assert "\\u001b]0;title" in text
        assert not set(text) & set("\x1b\x07\x9b\u202e\u2028\x85")
    assert json.loads(shown[5])["summary"].endswith(HOSTILE)


async def test_resolving_goes_on_past_an_id_that_is_refused(admin, terminal):
    await admin.ingest(run("a", "FAILED", 1), run("b", "FAILED", 2))
    outcome = await terminal.run("alerts", "resolve", "alert_9", "alert_1", "--note=Known")
    assert (outcome.code, outcome.err) == (1, "alert_9: There is no such alert.\n")
    assert outcome.out.splitlines()[1].split()[:2] == ["alert_1", "resolved"]
    history = await admin.node("alert_1", "Alert", "statusHistory { note }")
    assert history["statusHistory"][-1] == {"note": "Known"}
    outcome = await terminal.run("alerts", "resolve", "alert_2", "--json")
    assert (outcome.code, json.loads(outcome.out)["alerts"][0]["status"]) == (0, "RESOLVED")


async def test_watch_catches_up_after_a_lost_connection(admin, terminal, relay):
    await admin.ingest(run("a", "FAILED", 1))
    process = await watching(terminal, "--json")
    await admin.ingest(run("b", "FAILED", 2))
    assert await heard(process, 2) == [("LISTED", "alert_1"), ("OPENED", "alert_2")]
    relay.cut()
    await relay.turned_away.wait()
    await admin.ingest(run("c", "FAILED", 3))
    await admin.ingest(run("c", "SUCCESS", 4))
    relay.is_cut = False
    assert await heard(process, 2) == [("OPENED", "alert_3"), ("RESOLVED_AUTOMATICALLY", "alert_3")]
    process.send_signal(signal.SIGINT)
    outcome = await finished(process)
    assert (outcome.code, outcome.out) == (130, "")
    assert [line[:15] for line in outcome.err.splitlines()] == [
        "Connection lost",
        "Connected again",
    ]


async def test_after_a_reset_watch_shows_how_the_list_differs(admin, terminal):
    owners = {"kept": "ana", "given": "ana", "taken": "bo"}
    await admin.ingest(*(job(name, owner=owner) for name, owner in owners.items()))
    await admin.ingest(*(run(name, "FAILED", 1) for name in owners))
    ids = {each["entity"]["name"]: each["id"] for each in await admin.alerts()}
    ana = await admin.new_user("ana", owners=["ana"])
    options = ("--json", "--new", "--view=my_objects")
    process = await watching(terminal, *options, TOCSIN_TOKEN=ana.token)
    await admin.ingest(job("given", owner="bo"), job("taken", owner="ana"))
    assert await heard(process, 2) == [("UNLISTED", ids["given"]), ("LISTED", ids["taken"])]
    await admin.ingest(run("kept", "FAILED", 2))
    assert await heard(process, 1) == [("RECURRED", ids["kept"])]


async def test_watch_ends_when_its_token_is_revoked(admin, terminal):
    ana = await admin.new_user("ana")
    process = await watching(terminal, TOCSIN_TOKEN=ana.token)
    await admin.do("tokenRevoke", id=ana.token_id)
    outcome = await finished(process)
    assert outcome.code == 1
    assert "revoked" in outcome.err


async def test_an_export_is_the_endpoints_with_the_same_filters(admin, terminal):
    await admin.ingest(run("a", "FAILED", 1), run("b", "FAILED", 2), run("b", "SUCCESS", 3))
    assert await terminal.run("alerts", "export", "open.csv") == (0, "", "")
    whole = await admin.get("/export/alerts.csv?statuses=OPEN")
    assert (terminal.folder / "open.csv").read_bytes() == whole.content
    printed = (await terminal.run("alerts", "export", "--status=resolved")).out
    assert [row["entityOddrn"][-1] for row in csv.DictReader(io.StringIO(printed))] == ["b"]
    await terminal.run("alerts", "export", "all.jsonl", "--status=all")
    assert len([*map(json.loads, (terminal.folder / "all.jsonl").read_text().splitlines())]) == 2


async def test_an_export_that_breaks_off_leaves_the_last_one(admin, terminal, relay):
    await admin.ingest(*(run(f"j{n}", "FAILED", n) for n in range(50)))
    (last := terminal.folder / "open.csv").write_text("last")
    relay.most_bytes = 2_000
    assert (await terminal.run("alerts", "export", "open.csv")).code == 1
    assert ([*terminal.folder.iterdir()], last.read_text()) == ([last], "last")


@pytest.mark.parametrize("command", ["list", "watch", "export", "resolve alert_1"])
async def test_a_wrong_setting_gets_one_line(admin, terminal, dead_port, command):
    for env, said in (
        ({"TOCSIN_TOKEN": ""}, "Set TOCSIN_TOKEN"),
        ({"TOCSIN_TOKEN": (await admin.new_producer()).token}, "ingestion token"),
        ({"TOCSIN_URL": url_of(dead_port)}, "did not answer"),
    ):
        outcome = await terminal.run("alerts", *command.split(), **env)
        assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1)
        assert said in outcome.err


async def test_bad_arguments_are_explained(terminal):
    for command, said in {
        "list --since=soon": "Give an age",
        "list --after=nonsense": "cursor",
        "export a.txt": "must end in .csv or .jsonl",
        "export a.csv --json": "must end in .jsonl",
        "export nowhere/a.csv": "Cannot write nowhere/a.csv",
    }.items():
        outcome = await terminal.run("alerts", *command.split())
        assert outcome.code and said in outcome.err, outcome


async def test_client_commands_load_nothing_of_the_server(terminal):
    script = "import sys, api.cli, api.push.run, api.push.gx; print(*sys.modules)"
    loaded = (await terminal.run("-c", script, program="python")).out.split()
    assert "api.push.gx" in loaded
    assert not {"domain", "starlette", "strawberry", "sqlalchemy", "httpx"} & set(loaded)
