from playwright.async_api import expect

from tests.harness import Caller

PASSWORD = "a long enough phrase"


async def test_an_invited_person_chooses_a_password_and_signs_in_with_it(server, admin, browse):
    ana = await admin.new_user("ana")
    link = await admin.do("userInvite", "url", id=ana.user_id)
    path = link.removeprefix(server.url)
    tab = await browse(Caller(server, None), path)
    await tab.sees("Choose a password")
    await tab.is_accessible("welcome")
    await tab.get_by_label("New password").fill("short")
    await tab.button("Save password").click()
    await tab.sees("from 12 to 1,000 characters")
    await tab.get_by_label("New password").fill(PASSWORD)
    await tab.button("Save password").click()
    await tab.button("Account of ana").click()
    assert await tab.evaluate("document.cookie") == ""
    await tab.get_by_role("menuitem", name="Sign out").click()
    await tab.sees("Sign in to Tocsin")

    await tab.visit(path)
    await tab.sees("This link has been used")
    await tab.visit("/alerts?severity=CRITICAL")
    await tab.get_by_label("Name or email").fill("Ana")
    await tab.get_by_label("Password", exact=True).fill("a guess")
    await tab.button("Sign in").click()
    await tab.sees("The name or the password is wrong.")
    await tab.is_accessible("sign-in")
    await tab.get_by_label("Password", exact=True).fill(PASSWORD)
    await tab.button("Sign in").click()
    await expect(tab.button("Account of ana")).to_be_visible()
    assert tab.page.url.endswith("/alerts?severity=CRITICAL")


async def test_an_unknown_address_is_a_page_for_a_browser_and_json_for_a_program(admin, browse):
    tab = await browse(admin, "/nowhere")
    await expect(tab.get_by_role("heading", name="Not found")).to_be_visible()
    reply = await tab.request.get(f"{tab.url}/nowhere")
    assert (reply.status, (await reply.json())["message"]) == (404, "Not Found: GET /nowhere")
