import pytest
from playwright.async_api import expect

from model.values import utc_now
from persistence import backup
from tests.odd import run
from tests.operating import make_default
from tests.receivers import WebhookReceiver

WARNING = "Nothing is being sent: this Tocsin was restored from a backup"


@pytest.fixture
async def server(dsn, start_server):
    await backup.adopt(dsn, utc_now())
    return await start_server(outbound_allow="127.0.0.1")


async def test_everyone_sees_that_nothing_is_sent_and_an_admin_resumes(server, admin, browse):
    async with WebhookReceiver() as hook:
        await make_default(admin, hook)
        await admin.ingest(run("load", "FAILED", 1))
        await server.service.router.run_once()
        editor = await browse(await admin.new_user("ana"), "/entities")
        await editor.sees(WARNING)
        await expect(editor.button("Resume and send them")).to_have_count(0)

        tab = await browse(admin, "/alerts")
        await tab.sees("Messages waiting: 1.")
        await tab.is_accessible("restored")
        assert hook.requests == []
        await tab.button("Resume and send them").click()
        await expect(tab.get_by_text(WARNING)).to_have_count(0)
        await hook.wait_for(1)
