"""The guard is tested as a pure function, and against receivers on loopback."""

import socket
from ipaddress import ip_address

import pytest
from msgspec.structs import replace

from channels.guard import Guard, NotAllowed, is_public
from channels.outbound import Outbound, new_webhook_secret
from model.errors import CannotStart, Invalid
from model.messages import (
    Failure,
    PagerDutyTarget,
    Sent,
    SlackBotTarget,
    SlackWebhookTarget,
    TeamsTarget,
    WebhookTarget,
)
from tests.receivers import Answer, WebhookReceiver
from tests.receivers.samples import message, outbound

NOT_PUBLIC = """
    127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 192.0.0.8
    255.255.255.255 :: ::1 fe80::1 fc00::1 fec0::1 ff0e::1 ::ffff:127.0.0.1 ::ffff:100.64.0.1
    ::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1 ::ffff:0:10.0.0.1
"""
PUBLIC = "93.184.216.34 2606:2800::1 ::ffff:93.184.216.34 64:ff9b::93.184.216.34"


def webhook(url):
    return WebhookTarget(url, (new_webhook_secret(),))


@pytest.fixture
def lookups(monkeypatch):
    """Only hooks.test resolves, to loopback."""
    asked = []

    def resolve(host, *_):
        asked.append(host)
        if host != "hooks.test":
            raise socket.gaierror(socket.EAI_NONAME, "Unknown")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", 0))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return asked


def by_name(receiver, name="hooks.test"):
    return replace(receiver.target, url=receiver.url.replace("127.0.0.1", name))


def test_only_global_addresses_are_public():
    assert [each for each in NOT_PUBLIC.split() if is_public(ip_address(each))] == []
    assert [each for each in PUBLIC.split() if not is_public(ip_address(each))] == []


def test_only_the_allowed_addresses_of_a_name_are_dialled():
    private, allowed, public = found = [*map(ip_address, ("10.0.0.1", "10.1.0.1", "93.184.216.34"))]
    guard = Guard(["10.1.0.0/16", " Named.Test. ", ""])
    assert guard.dialable("other.test", found, is_plain=False) == [allowed, public]
    assert guard.dialable("other.test", found, is_plain=True) == [allowed]
    assert guard.dialable("named.test", found, is_plain=True) == found
    with pytest.raises(NotAllowed):
        guard.dialable("sub.named.test", [private], is_plain=False)


@pytest.mark.parametrize(
    "target",
    [
        webhook("http://example.com/s3cret"),
        webhook("https://localhost./s3cret"),
        webhook("https://10.0.0.1/s3cret"),
        webhook("https://2130706433/s3cret"),
        webhook("https://0x7f.1/s3cret"),
        webhook("https://[::ffff:127.0.0.1]/s3cret"),
        SlackWebhookTarget("https://hooks.slack.com.example.com/s3cret"),
        SlackWebhookTarget("https://hooks.slack.com@example.com/s3cret"),
        SlackWebhookTarget("http://hooks.slack.com/s3cret"),
        SlackBotTarget("xoxb-s3cret", "C1", "https://notslack.com/api"),
        TeamsTarget("https://notlogic.azure.com/?sig=s3cret"),
        PagerDutyTarget("s3cret00" * 4, "https://example.com/v2/enqueue"),
    ],
)
def test_a_refusal_names_the_setting_and_not_the_secret(target):
    with pytest.raises(Invalid, match="TOCSIN_OUTBOUND_ALLOW") as refusal:
        Outbound([], None, None).check(target)
    assert "s3cret" not in refusal.value.message


@pytest.mark.parametrize(
    ("allow", "target"),
    [
        ([], webhook("https://bücher.example:8443/a?b=c")),
        ([], SlackWebhookTarget("HTTPS://Hooks.Slack.com/services/T/B/x")),
        ([], SlackBotTarget("xoxb-1-a", "#alerts")),
        ([], TeamsTarget("https://a.b.environment.api.powerplatform.com:443/x?sig=" + "y" * 300)),
        ([], PagerDutyTarget("a" * 32)),
        (["10.0.0.0/8"], webhook("http://hooks.internal/")),
        (["127.0.0.1"], TeamsTarget("http://localhost:1/")),
        (["[::1]"], SlackWebhookTarget("http://[::1]:1/")),
    ],
)
def test_usable_targets_pass(allow, target):
    Outbound(allow, None, None).check(target)


@pytest.mark.parametrize(
    "target",
    [
        *map(
            webhook, ["", "s3cret", "ftp://a.example/s3cret", "https:///s3cret", "https://[s3cret"]
        ),
        *map(webhook, ["https://a.example:99999/", "https://a..example/", "https://a.example/ b"]),
        WebhookTarget("https://a.example/", ()),
        WebhookTarget("https://a.example/", ("whsec_s3cret",)),
        SlackBotTarget("xoxb-s3cret\r\nX: y", "C1"),
        SlackBotTarget("xoxb-s3cret", ""),
        PagerDutyTarget("s3cret"),
    ],
)
def test_a_malformed_target_is_refused_without_being_repeated(target):
    with pytest.raises(Invalid) as refusal:
        Outbound([], None, None).check(target)
    assert "s3cret" not in refusal.value.message


@pytest.mark.parametrize(
    "entry", ["https://a.test/s3cret", "a.test:80", "10.0.0.0/33", "*", "10.1"]
)
def test_a_bad_allow_list_stops_the_start(entry):
    with pytest.raises(CannotStart, match="Entry 2 of TOCSIN_OUTBOUND_ALLOW"):
        Outbound(["ok.test", entry], None, None)


@pytest.mark.parametrize("certificate_for", ["hooks.test", None])
async def test_a_name_that_leads_to_loopback_is_not_dialled(lookups, certificate_for):
    async with WebhookReceiver(certificate_for=certificate_for) as hook, outbound("::1") as out:
        out.check(by_name(hook))
        outcome = await out.send(by_name(hook), message())
    assert (outcome.failure, hook.requests) == (Failure.ADDRESS_NOT_ALLOWED, [])
    assert "TOCSIN_OUTBOUND_ALLOW" in outcome.detail


@pytest.mark.parametrize("allowed", ["hooks.test", "127.0.0.0/8"])
async def test_a_name_is_resolved_once_and_kept_for_tls_and_host(lookups, allowed):
    async with WebhookReceiver(certificate_for="hooks.test") as hook, outbound(allowed) as out:
        assert await out.send(by_name(hook), message()) == Sent()
    assert lookups == ["hooks.test"]
    assert hook.requests[0].headers["host"] == f"hooks.test:{hook.port}"


async def test_a_certificate_for_the_address_does_not_do_for_the_name(lookups):
    async with WebhookReceiver(certificate_for="127.0.0.1") as hook, outbound("127.0.0.1") as out:
        outcome = await out.send(by_name(hook), message())
    assert (outcome.failure, outcome.is_final, hook.requests) == (Failure.TLS_FAILED, False, [])


async def test_a_name_that_does_not_resolve_is_tried_again(lookups):
    async with WebhookReceiver() as hook, outbound("127.0.0.1") as out:
        outcome = await out.send(by_name(hook, "s3cret.test"), message())
    assert (outcome.failure, outcome.is_final) == (Failure.UNREACHABLE, False)
    assert "did not resolve" in outcome.detail


async def test_neither_a_redirect_nor_a_proxy_is_used(monkeypatch):
    async with WebhookReceiver() as hook, WebhookReceiver() as other, outbound("127.0.0.1") as out:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{other.port}")
        monkeypatch.setenv("no_proxy", "")
        hook.misbehave = lambda _: Answer(307, headers={"Location": other.url})
        outcome = await out.send(hook.target, message())
    assert (outcome.failure, other.requests) == (Failure.REDIRECTED, [])
