import asyncio
import fcntl
import shutil
import subprocess
import sys
from contextlib import AsyncExitStack

import pytest
from playwright.async_api import async_playwright, expect

from tests.console.browsing import DESKTOP, Tab
from tests.installation import ROOT

expect.set_options(timeout=15_000)


def _build():
    with (ROOT / "web" / "package.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([sys.executable, ROOT / "scripts" / "setup-web"], check=True)


@pytest.fixture(scope="session")
async def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.fail("chromium is not on PATH. Run: sudo scripts/setup-debian chromium")
    await asyncio.to_thread(_build)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program)
        yield browser
        await browser.close()


@pytest.fixture
async def browse(chromium):
    """Opens a browser of its own for a caller, signed in by their token unless that is None.

    A script's error, a breach of the content security policy or a request elsewhere fails the test.
    """
    tabs = []
    async with AsyncExitStack() as stack:

        async def open_tab(caller, path="/"):
            url = caller.server.url
            context = await chromium.new_context(
                viewport=DESKTOP, reduced_motion="reduce", timezone_id="Europe/Lisbon"
            )
            await stack.enter_async_context(context)
            if caller.token:
                reply = await context.request.post(
                    f"{url}/auth/sign-in",
                    data={"token": caller.token},
                    headers={"Origin": url, "X-Tocsin-Console": "1"},
                )
                assert reply.ok
            tabs.append(Tab(await context.new_page(), url))
            await tabs[-1].visit(path)
            return tabs[-1]

        yield open_tab
    assert [fault for tab in tabs for fault in tab.faults] == []
