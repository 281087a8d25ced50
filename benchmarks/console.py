"""The queue, in a real Chromium."""

import asyncio
import shutil
import statistics
import time
from contextlib import suppress

from playwright.async_api import Browser, Page, async_playwright

from benchmarks.estate import entity_list
from benchmarks.server import Server
from benchmarks.timing import report
from benchmarks.writes import failure

_LAYOUTS = {"by incident": "/alerts", "flat": "/alerts?layout=flat"}
_VISITS, _EVENTS_A_SECOND, _REQUESTS_A_SECOND = 5, 500, 10
_ROWS = "[aria-label=Queue] > li"
_NOTE_FIRST_ROW = f"""
new MutationObserver((_, observer) => {{
  if (!document.querySelector("{_ROWS}")) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => (window.usableAt = performance.now())));
}}).observe(document, {{ childList: true, subtree: true }});
"""
# From each key's press to the frame that shows it.
_TIME_KEYS = """() => {
  window.delays = [];
  addEventListener("keydown", ({ timeStamp }) =>
    requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp))));
}"""


async def _visited(browser: Browser, server: Server, token: str, path: str) -> Page:
    """With an empty cache."""
    context = await browser.new_context(viewport={"width": 1360, "height": 860})
    headers = {"Origin": server.url, "X-Tocsin-Console": "1"}
    await context.request.post(f"{server.url}/auth/sign-in", data={"token": token}, headers=headers)
    page = await context.new_page()
    await page.add_init_script(_NOTE_FIRST_ROW)
    await page.goto(server.url + path)
    await page.locator(_ROWS).first.wait_for()
    await asyncio.sleep(0.5)
    return page


async def _storm(server: Server, sent: list[tuple[str, float]]) -> None:
    began, size = time.perf_counter(), _EVENTS_A_SECOND // _REQUESTS_A_SECOND
    while True:
        await asyncio.sleep(began + len(sent) / _REQUESTS_A_SECOND - time.perf_counter())
        runs = [failure() for _ in range(size)]
        await server.post("/ingestion/entities", entity_list(runs))
        name = runs[-1]["data_transformer_run"]["transformer_oddrn"].rpartition("/")[2]
        sent.append((name, time.perf_counter()))


async def _during_a_storm(server: Server, page: Page, seconds: float) -> None:
    sent: list[tuple[str, float]] = []
    await page.evaluate(_TIME_KEYS)
    storm, began = asyncio.create_task(_storm(server, sent)), time.perf_counter()
    while time.perf_counter() - began < seconds:
        await asyncio.sleep(0.15)
        await page.keyboard.press("j")
    storm.cancel()
    with suppress(asyncio.CancelledError):
        await storm
    name, stored_at = sent[-1]
    await page.locator(_ROWS, has_text=f"Job {name} failed").wait_for(state="attached")
    lag, delays = time.perf_counter() - stored_at, await page.evaluate("delays")
    rate = len(sent) * _EVENTS_A_SECOND / _REQUESTS_A_SECOND / (stored_at - began)
    report("  new alerts arriving", rate, "/s")
    report("  a key's press to its frame, median", statistics.median(delays), "ms")
    report("  the same, worst", max(delays), "ms")
    report("  the last alert is on screen after", lag * 1_000, "ms")


async def measure(server: Server, tokens: list[str], seconds: float) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for number, (layout, path) in enumerate(_LAYOUTS.items()):
            times = []
            for token in tokens[number * _VISITS :][:_VISITS]:
                page = await _visited(browser, server, token, path)
                times.append(await page.evaluate("usableAt"))
                await page.context.close()
            report(f"The queue {layout}: navigation to its rows", statistics.median(times), "ms")
            report("  the same, worst", max(times), "ms")
            page = await _visited(browser, server, tokens[0], path)
            await _during_a_storm(server, page, seconds)
            await page.context.close()
        await browser.close()
