"""Changing TOCSIN_SECRET_KEY, and losing it."""

import pytest

from model.errors import CannotStart
from tests.airflow_api import MockAirflow
from tests.harness import running_server
from tests.notifying import Notifying
from tests.polling import Polling
from tests.receivers import WebhookReceiver
from tests.test_audit import actions


async def test_a_new_key_takes_over_every_secret_and_the_old_one_stops_the_start(dsn, clock):
    def start(key, fallback=None):
        keys = {"secret_key": key, "secret_key_fallback": fallback}
        return running_server(dsn, clock, outbound_allow="127.0.0.1", **keys)

    async def is_refused(*keys):
        with pytest.raises(CannotStart, match=r"another key.*TOCSIN_SECRET_KEY_FALLBACK"):
            async with start(*keys):
                pass

    async with start("old"):
        await is_refused("new")
    async with WebhookReceiver() as hook, MockAirflow(clock) as airflow:

        async def all_works(server):
            assert await server.admin.do("channelTest", "isDelivered", id=channel_id)
            state = "dataSource { airflowPoll { error dagCount } }"
            polled = await server.admin.do("airflowPollNow", state, dataSourceId=polling.id)
            assert polled["airflowPoll"] == {"error": None, "dagCount": 1}

        airflow.dag("daily")
        async with start("old", "new") as earlier:
            made = await Notifying(earlier, None, None).channel(
                "hook", {"webhook": {"url": hook.url}}
            )
            channel_id, hook.secret = made["channel"]["id"], made["signingSecret"]
            await (polling := Polling(earlier, airflow)).set_up()
            link = f"/unsubscribe/{earlier.service.post.vault.seal(('a@example.com', None))}"
            await is_refused("new", "wrong")
            async with start("new", "old") as later:
                await all_works(earlier)
                assert (await later.admin.get(link)).status_code == 200
        async with start("new") as server:
            await all_works(server)
            assert await actions(server.admin, search="SECRET_KEY") == [
                "Change of TOCSIN_SECRET_KEY"
            ]
    await is_refused("old")


@pytest.mark.heavy
def test_a_lost_key_is_given_up_only_on_request(tocsin):
    tocsin.env["TOCSIN_OUTBOUND_ALLOW"] = "127.0.0.1"
    process = tocsin.start_first_time()
    create = "mutation ($it: ChannelCreateInput!) { channelCreate(input: $it) { channel { id } } }"
    given = {"name": "hook", "destination": {"webhook": {"url": f"{tocsin.url}/hook"}}}
    assert "channel_" in tocsin.post("/graphql", {"query": create, "variables": {"it": given}}).text
    process.terminate()
    process.wait()
    (tocsin.data / "secret.key").unlink()

    assert "This would remove the channel hook." in tocsin.run("forget-key").stdout
    refused = tocsin.run("serve")
    assert refused.returncode == 1
    assert refused.stderr.startswith("The database was encrypted with another key.")
    assert "Removed the channel hook." in tocsin.run("forget-key", "--yes").stdout
    tocsin.serve()
    listed = tocsin.post("/graphql", {"query": "{ channels { totalCount } }"}).json()
    assert listed["data"] == {"channels": {"totalCount": 0}}
