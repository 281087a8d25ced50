"""Working the rows and dialogs of the settings."""

import re

from playwright.async_api import expect


def row(tab, title):
    return tab.get_by_role("listitem").filter(has=tab.get_by_text(title, exact=True))


async def go_to(tab, section):
    await tab.get_by_role("navigation", name="Settings").get_by_role("link", name=section).click()


async def act_on(tab, name, action):
    await tab.button(f"Actions for {name}").click()
    await tab.get_by_role("menuitem", name=action, exact=True).click()


async def fill(within, fields):
    """By label, which may end in the asterisk of a required field."""
    for label, value in fields.items():
        exactly = re.compile(rf"^{re.escape(label)}( \*)?$")
        await within.get_by_label(exactly).and_(within.locator("input")).fill(value)


async def pick(tab, label, option):
    """In a picker of several, whose list stays open."""
    await tab.dialog.get_by_role("combobox", name=label, exact=True).focus()
    await tab.get_by_role("option", name=option, exact=True).click()
    await tab.dialog.get_by_role("heading").click()


async def submit(tab, verb):
    await tab.button(verb, tab.dialog).click()
    await expect(tab.dialog).to_have_count(0)


async def secret_shown(tab):
    secret = await tab.dialog.locator("pre").inner_text()
    await submit(tab, "Done")
    assert secret not in await tab.content()
    return secret
