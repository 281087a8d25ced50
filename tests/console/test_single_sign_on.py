import pytest
from playwright.async_api import expect

from tests.console.browsing import MARKUP
from tests.console.settings import go_to, row
from tests.harness import Caller
from tests.identity_provider import IdentityProvider


@pytest.mark.heavy
async def test_a_person_signs_in_through_the_provider_and_finds_it_audited(
    start_server, clock, browse
):
    async with IdentityProvider(clock) as provider:
        server = await start_server(**provider.settings(oidc_name="Example ID"))
        ana = await server.admin.new_user("ana", owners=["core"])
        await server.admin.do("userUpdate", id=ana.user_id, input={"role": "VIEWER"})
        tab = await browse(Caller(server, None), "/settings/users?q=bold")

        async def sign_in(*groups):
            provider.person = {"sub": "1", "name": MARKUP, "groups": groups}
            await tab.get_by_role("link", name="Sign in with Example ID").click()
            await tab.get_by_role("link", name="Continue").click()

        await sign_in("others")
        await tab.sees("None of your groups has a role")
        await tab.is_accessible("sign-in-provider")
        await sign_in("admins")
        await tab.sees("Single sign-on")
        assert tab.page.url == f"{server.url}/settings/users?q=bold"
        tab.faults[:] = (each for each in tab.faults if provider.url not in each)

    await go_to(tab, "Audit trail")
    await tab.sees("role: ADMIN", row(tab, "Sign-in through the provider"))
    await tab.shows_markup_as_text()
    await tab.is_accessible("audit-trail")
    await tab.get_by_label("Search the audit trail").fill("viewer ana")
    await expect(row(tab, "userCreate")).to_have_count(0)
    await tab.sees("role: EDITOR → VIEWER", row(tab, "userUpdate"))
