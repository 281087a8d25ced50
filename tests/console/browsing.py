"""A person at a browser."""

import json
import os
from pathlib import Path

from playwright.async_api import expect

from tests.installation import ROOT

AXE = ROOT / "web" / "node_modules" / "axe-core" / "axe.min.js"
DESKTOP, PHONE = {"width": 1360, "height": 860}, {"width": 390, "height": 800}
# Whatever takes it for markup runs the script, or at least gains the element.
MARKUP = "<img src=x id=planted onerror=\"document.title='planted'\"><b>bold</b>"
_SERIOUS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .flatMap((each) => each.nodes.map((node) => `${each.id}: ${node.html} ${node.failureSummary}`));
}"""
_SETTLE = """async () => {
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const all = document.getAnimations();
  const finite = all.filter((each) => each.effect.getTiming().iterations !== Infinity);
  await Promise.allSettled(finite.map((each) => each.finished));
}"""


class Tab:
    """A Playwright page, whose other methods it has too."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.faults = []
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._note_message)
        page.on("request", self._note_request)

    def __getattr__(self, name):
        return getattr(self.page, name)

    def _note_message(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def _note_request(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.faults.append(f"It loaded {request.url}")

    async def visit(self, path):
        await self.page.goto(self.url + path)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def section(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    async def sees(self, text, within=None):
        await expect((within or self.page).get_by_text(text).first).to_be_visible()

    async def choose(self, label, option, within=None):
        """In one of Mantine's selects."""
        await (within or self.page).get_by_role("combobox", name=label, exact=True).click()
        await self.page.get_by_role("option", name=option, exact=True).click()

    async def shows_markup_as_text(self):
        await self.sees(MARKUP)
        assert await self.page.locator("#planted").count() == 0

    async def is_accessible(self, name):
        """In both themes, and with nothing wider than a phone.

        With TOCSIN_SCREENSHOTS set to a folder, it leaves pictures of all four there.
        """
        await expect(self.page.get_by_role("status", name="Loading")).to_have_count(0)
        await self.page.evaluate(f"() => {{ if (!window.axe) {{ {AXE.read_text()} }} }}")
        folder = os.environ.get("TOCSIN_SCREENSHOTS")
        ways = [("dark", PHONE), ("light", DESKTOP)]
        for scheme, size in [("light", PHONE), ("dark", DESKTOP), *ways] if folder else ways:
            await self.page.emulate_media(color_scheme=scheme)
            await self.page.set_viewport_size(size)
            await expect(self.page.locator("html")).to_have_attribute(
                "data-mantine-color-scheme", scheme
            )
            await self.page.evaluate(_SETTLE)
            if folder:
                await self.page.evaluate("scrollTo(0, 0)")
                path = Path(folder, f"{name}-{scheme}-{size['width']}.png")
                await self.page.screenshot(path=path, full_page=True)
            violations = await self.page.evaluate(_SERIOUS)
            assert violations == [], json.dumps(violations, indent=1)
            assert await self.page.evaluate("document.documentElement.scrollWidth") <= size["width"]
