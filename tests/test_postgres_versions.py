"""One Tocsin moves from its embedded database through each version of Postgres, and back."""

from contextlib import AsyncExitStack

import asyncpg
import httpx
import pytest

from persistence.embedded import binaries
from persistence.embedded.server import embedded_postgres
from tests.commands import finished
from tests.operating import Processes, failed_now, for_other_processes, lines_of, make_default
from tests.receivers import WebhookReceiver

NEWEST_MAJOR = 18


@pytest.mark.heavy
@pytest.mark.timeout(1200)
async def test_a_backup_goes_to_any_version_and_tocsin_works_there(tmp_path, monkeypatch):
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        http = await enter(httpx.AsyncClient(timeout=60, trust_env=False))
        hook, tocsin = await enter(WebhookReceiver()), await enter(Processes(tmp_path, http))
        server, names, where = await tocsin.launch("serve"), ["embedded"], {}
        await make_default(server.admin, hook)
        await server.admin.ingest(failed_now("embedded"))
        await hook.wait_for(1, seconds=60)

        async def back_up_and_stop(file):
            assert (await tocsin.run("backup", file, **where)).code == 0
            server.process.terminate()
            stopped = await finished(server.process)
            assert [each for each in lines_of(stopped.err) if each["level"] == "ERROR"] == []

        await back_up_and_stop(file := "embedded.zip")
        for major in range(NEWEST_MAJOR, binaries.OLDEST_MAJOR - 1, -1):
            monkeypatch.setattr(
                binaries, "locate", lambda _, it=major: binaries.from_conda_forge(it)
            )
            async with embedded_postgres(tmp_path / str(major)) as dsn:
                # As on a managed Postgres, Tocsin owns its database and is no superuser.
                root = await asyncpg.connect(dsn)
                assert root.get_server_version().major == major
                await root.execute("CREATE ROLE plain LOGIN")
                await root.execute("CREATE DATABASE alerts OWNER plain")
                await root.close()
                url = for_other_processes(dsn).replace(
                    "/postgres?user=tocsin", "/alerts?user=plain"
                )
                where = {"TOCSIN_DATABASE_URL": url}

                restored = await tocsin.run("restore", file, **where)
                assert (restored.code, "NOTHING IS BEING SENT" in restored.out) == (0, True), (
                    restored
                )
                server = await tocsin.launch("serve", **where)
                names.append(f"on_{major}")
                await server.admin.ingest(failed_now(names[-1]))
                assert await server.admin.open_on() == sorted(names)
                assert len(hook.accepted) == len(names) - 1
                assert (await tocsin.run("resume", TOCSIN_URL=server.url)).code == 0
                await hook.wait_for(len(names), seconds=60)
                await back_up_and_stop(file := f"{major}.zip")
        assert [each["data"]["entity"]["name"] for each in hook.accepted] == names
