"""The queue, in a real Chromium."""

import asyncio
import shutil
import statistics
import time

from playwright.async_api import Browser, Page, async_playwright

from benchmarks.estate import entity_list, failure
from benchmarks.server import Server
from benchmarks.timing import milliseconds, report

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


async def _storm(server: Server, seconds: float) -> float:
    """Returns the rate that it reached."""
    began, count = time.perf_counter(), int(seconds * _REQUESTS_A_SECOND)
    size = _EVENTS_A_SECOND // _REQUESTS_A_SECOND
    for sent in range(1, count + 1):
        await server.post("/ingestion/entities", entity_list(failure() for _ in range(size)))
        await asyncio.sleep(began + sent / _REQUESTS_A_SECOND - time.perf_counter())
    return count * size / (time.perf_counter() - began)


async def _during_a_storm(server: Server, page: Page, seconds: float) -> None:
    """Nothing holds the list, so every row is drawn. The key that is pressed draws it again."""
    await page.evaluate(_TIME_KEYS)
    storm = asyncio.create_task(_storm(server, seconds))
    while not storm.done():
        await asyncio.sleep(0.15)
        await page.keyboard.press("n")
    last = failure()
    name = last["data_transformer_run"]["transformer_oddrn"].rpartition("/")[2]
    await server.post("/ingestion/entities", entity_list([last]))
    row = page.locator(_ROWS, has_text=f"Job {name} failed")
    lag, delays = await milliseconds(row.wait_for), await page.evaluate("delays")
    report("  new alerts arriving", await storm, "/s")
    report("  a key's press to its frame, median", statistics.median(delays), "ms")
    report("  the same, worst", max(delays), "ms")
    report("  the last alert is on screen after", lag, "ms")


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
