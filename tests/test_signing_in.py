from datetime import timedelta

import httpx
import pytest
from websockets.asyncio.client import connect

PASSWORD = "a long enough phrase"
VIEWER = {"query": "{ viewer { name } }"}
SET = """mutation ($new: String!, $old: String) {
  passwordSet(new: $new, current: $old) { userErrors { code } }
}"""


class Browser:
    def __init__(self, server):
        self.server, self.cookie = server, ""
        self.headers = {"Origin": server.url, "X-Tocsin-Console": "1"}

    async def post(self, path, body=None, **headers):
        headers = {k: v for k, v in {**self.headers, "Cookie": self.cookie, **headers}.items() if v}
        request = httpx.Request("POST", self.server.url + path, json=body, headers=headers)
        reply = await self.server.http.send(request)
        self.server.http.cookies.clear()
        self.cookie = reply.headers.get("set-cookie", self.cookie).partition(";")[0]
        return reply

    async def sign_in(self, **given):
        return (await self.post("/auth/sign-in", given)).status_code

    async def name(self, **headers):
        reply = await self.post("/graphql", VIEWER, **headers)
        return reply.json()["data"]["viewer"]["name"] if reply.is_success else reply.status_code

    async def set_password(self, new, old=None):
        reply = await self.post("/graphql", {"query": SET, "variables": {"new": new, "old": old}})
        return [each["code"] for each in reply.json()["data"]["passwordSet"]["userErrors"]]


async def invitation_for(admin, user):
    return (await admin.do("userInvite", "url", id=user.user_id)).partition("#")[2]


@pytest.fixture
async def ana(server, admin):
    user, browser = await admin.new_user("ana"), Browser(server)
    await admin.do("userUpdate", id=user.user_id, input={"email": "ana@example.com"})
    assert await browser.sign_in(invitation=await invitation_for(admin, user)) == 204
    assert await browser.set_password(PASSWORD) == []
    browser.user = user
    return browser


async def test_a_password_gives_a_cookie_that_scripts_cannot_read(server, ana, sql):
    other = Browser(server)
    reply = await other.post("/auth/sign-in", {"name": " ANA@example.com", "password": PASSWORD})
    assert {"HttpOnly", "SameSite=strict"} <= set(reply.headers["set-cookie"].split("; "))
    assert await other.name() == "ana"
    assert (await sql.fetchval("SELECT hash FROM passwords")).startswith("$argon2id$")
    assert await sql.fetchval("SELECT count(*) FROM events WHERE body::text LIKE '%argon2%'") == 0
    cookie = other.cookie
    await other.post("/auth/sign-out")
    assert await other.name(Cookie=cookie) == 401
    assert await ana.name() == "ana"
    server.clock.now += timedelta(days=30)
    assert await ana.name() == 401


async def test_a_cookie_counts_only_from_the_consoles_own_pages(server, ana):
    assert await ana.name(Origin="https://evil.example") == 401
    assert await ana.name(Origin="") == 401
    assert await ana.name(**{"X-Tocsin-Console": ""}) == 401
    foreign = await ana.post("/auth/sign-out", Origin="https://evil.example")
    assert foreign.status_code == 403
    assert (await ana.post("/ingestion/entities", {})).status_code == 401
    for site, status in {"same-origin": 200, "same-site": 401, "cross-site": 401}.items():
        headers = {"Cookie": ana.cookie, "Sec-Fetch-Site": site}
        reply = await server.http.get(f"{server.url}/export/alerts.csv", headers=headers)
        assert reply.status_code == status


async def test_an_origin_that_may_call_the_api_gets_no_use_of_the_cookie(start_server):
    server = await start_server(cors_origins="https://app.example")
    browser = Browser(server)
    await browser.sign_in(token=server.admin.token)
    for origin, is_taken in {server.url: True, "https://app.example": False}.items():
        async with connect(
            server.socket_url,
            origin=origin,
            subprotocols=["graphql-transport-ws"],
            additional_headers={"Cookie": browser.cookie},
            proxy=None,
        ) as socket:
            await socket.send('{"type": "connection_init"}')
            if is_taken:
                assert "connection_ack" in await socket.recv()
            else:
                await socket.wait_closed()
                assert socket.close_code == 4403


async def test_guesses_are_throttled_whether_or_not_the_name_exists(server, ana):
    guesser = Browser(server)
    for name in ("ana", "nobody"):
        statuses = [await guesser.sign_in(name=name, password="a guess") for _ in range(11)]
        assert statuses == [401] * 10 + [429]
    assert await guesser.sign_in(name="ana@example.com", password=PASSWORD) == 429
    server.clock.advance(minutes=15)
    assert await guesser.sign_in(name="ana", password=PASSWORD) == 204


async def test_a_new_password_needs_the_old_and_ends_other_sessions(server, ana):
    other = Browser(server)
    await other.sign_in(name="ana", password=PASSWORD)
    assert await ana.set_password("another long phrase") == ["INVALID"]
    assert await ana.set_password("another long phrase", PASSWORD) == []
    assert (await ana.name(), await other.name()) == ("ana", 401)
    assert await other.sign_in(name="ana", password=PASSWORD) == 401
    assert await ana.user.refusal("passwordSet", new="set with a token") == "FORBIDDEN"


async def test_an_invitation_works_once_for_a_week_and_replaces_a_lost_password(server, admin, ana):
    stale, other = await invitation_for(admin, ana.user), Browser(server)
    server.clock.advance(days=7)
    assert await other.sign_in(invitation=stale) == 401
    fresh = await invitation_for(admin, ana.user)
    assert await ana.name() == "ana"
    assert [await other.sign_in(invitation=fresh) for _ in range(2)] == [204, 401]
    assert (await ana.name(), await other.name()) == (401, "ana")
    assert await ana.sign_in(name="ana", password=PASSWORD) == 401
    assert await ana.user.refusal("userInvite", id=ana.user.user_id) == "FORBIDDEN"


async def test_neither_a_deactivated_user_nor_a_producer_signs_in(server, admin, ana):
    await admin.do("userUpdate", id=ana.user.user_id, input={"isActive": False})
    assert await ana.name() == 401
    assert await ana.sign_in(name="ana", password=PASSWORD) == 401
    assert await ana.sign_in(token=(await admin.new_producer()).token) == 403


async def test_links_use_the_address_that_an_admin_chose(admin, start_server):
    selection = "settings { baseUrl isBaseUrlChosen }"
    chosen = await admin.do("settingsUpdate", selection, input={"baseUrl": " https://t.example/ "})
    assert chosen == {"baseUrl": "https://t.example", "isBaseUrlChosen": True}
    user = await admin.new_user("ana")
    assert (await admin.do("userInvite", "url", id=user.user_id)).startswith("https://t.example/we")
    assert await admin.refusal("settingsUpdate", input={"baseUrl": "t.example"}) == "INVALID"
    fixed = (await start_server(base_url="https://fixed.example")).admin
    assert await fixed.query("{ settings { baseUrl } }") == {"baseUrl": "https://fixed.example"}
