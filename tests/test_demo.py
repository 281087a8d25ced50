"""`tocsin demo`, as a process."""

import signal
import socket
import subprocess

import httpx
import pytest

from tests.installation import wait_until

OPEN = """{
  incidentCounts(filter: {status: OPEN}) { all myObjects downstream upstream }
  incidents(filter: {status: OPEN}) {
    nodes {
      summary alertCount rootCause { type decisions { nodes { audiences { reason } } } }
    }
  }
  insights { total { messageCount timeToAcknowledge { count } timeToResolve { medianSeconds } } }
  deliveries(filter: {statuses: [FAILED]}) { totalCount }
}"""
SIZES = "{ incidents(filter: {status: OPEN}) { nodes { summary openAlertCount } } }"
LEAD_OUTSIDE = """mutation {
  channelCreate(input: {name: "Out", destination: {webhook: {url: "https://hooks.invalid/"}}}) {
    userErrors { message }
  }
  airflowPollSet(input: {
    namespace: "out", url: "https://airflow.invalid", credentials: {username: "a", password: "b"}
  }) { userErrors { message } }
}"""


def reached_somebody(incident):
    decisions = incident["rootCause"]["decisions"]["nodes"]
    return any(each["reason"] == "TOLD" for it in decisions for each in it["audiences"])


@pytest.mark.timeout(240)
def test_the_demo_has_a_past_goes_on_failing_and_keeps_to_itself(tocsin, capfd):
    temporary = tocsin.folder / "temporary"
    temporary.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as taken, httpx.Client(trust_env=False) as browser:
        port = taken.getsockname()[1]
        ignored = {
            "TOCSIN_DATABASE_URL": f"postgresql:///tocsin?host={tocsin.folder}",
            "TOCSIN_BASE_URL": f"http://127.0.0.1:{port}",
            "TOCSIN_KEEP_EVENTS_DAYS": "not a number",
            "TOCSIN_NOTIFICATIONS": "false",
            "http_proxy": f"http://127.0.0.1:{port}",
        }
        demo = subprocess.Popen(
            [tocsin.program, "demo", "--port", str(port)],
            env=tocsin.env | ignored | {"TMPDIR": str(temporary)},
            stdout=subprocess.PIPE,
            text=True,
        )
        tocsin.processes.append(demo)
        link = next(line for line in demo.stdout if "/welcome#" in line).split()[-1]
        url, invitation = link.split("/welcome#")
        assert httpx.URL(url).port != port
        assert any(temporary.iterdir())
        browser.headers.update({"Origin": url, "X-Tocsin-Console": "1"})
        browser.post(f"{url}/auth/sign-in", json={"invitation": invitation}).raise_for_status()

        def ask(document):
            reply = browser.post(f"{url}/graphql", json={"query": document}, timeout=30)
            return reply.json()["data"]

        found = ask(OPEN)
        assert all(found["incidentCounts"].values())
        # The first live cascade may have begun.
        earlier = [it for it in found["incidents"]["nodes"] if "depot" not in it["summary"]]
        assert sorted((it["rootCause"]["type"], it["alertCount"]) for it in earlier) == [
            ("BACKWARDS_INCOMPATIBLE_SCHEMA", 1),
            ("FAILED_DQ_TEST", 2),
            ("FAILED_JOB", 1),
            ("FAILED_JOB", 6),
            ("OVERDUE", 1),
        ]
        (untold,) = [it for it in earlier if not reached_somebody(it)]
        assert "train_demand_forecast" in untold["summary"]
        total = found["insights"]["total"]
        assert total["messageCount"] > 100
        assert total["timeToAcknowledge"]["count"] > 20
        assert total["timeToResolve"]["medianSeconds"] > 1_800
        assert found["deliveries"]["totalCount"] == 0
        for payload in ask(LEAD_OUTSIDE).values():
            (refusal,) = payload["userErrors"]
            assert "sends nothing off this machine" in refusal["message"]
        wait_until(
            lambda: any(
                "ingest_depot_scans" in it["summary"] and it["openAlertCount"] > 1
                for it in ask(SIZES)["incidents"]["nodes"]
            )
        )

    demo.send_signal(signal.SIGINT)
    assert (demo.wait(), list(temporary.iterdir()), tocsin.data.exists()) == (0, [], False)
    assert "ERROR" not in capfd.readouterr().err
