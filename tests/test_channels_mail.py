from datetime import timedelta

import pytest
from msgspec.structs import replace

from channels.outbound import Outbound
from channels.smtp import parse_relay
from model.errors import CannotStart, Invalid
from model.messages import Failure, MailTarget, NoticeKind, Sent
from model.severity import Severity
from model.shapes import Link
from tests.receivers import MailReceiver
from tests.receivers.samples import AT, LIST_URL, message, notice, outbound, saying

ANA = MailTarget("ana@example.com")
LOGIN = ("relay@example.com", "s3cret/p@ss")


async def send(url, target=ANA, sent=None, **settings):
    async with outbound(smtp_url=url, **settings) as out:
        return await out.send(target, sent or message())


async def mailed(sent, target=ANA, **settings):
    async with MailReceiver() as server:
        assert isinstance(await send(server.url, target, sent, **settings), Sent)
    return server.accepted[0]


@pytest.mark.parametrize("tls", [None, "starttls", "implicit"])
@pytest.mark.parametrize("login", [None, LOGIN])
async def test_mail_arrives_however_the_relay_is_secured(tls, login):
    async with MailReceiver(tls=tls, login=login) as server:
        await send(server.url.replace("smtp", "SMTP", 1))
    (mail,) = server.accepted
    assert (mail.recipients, mail.was_encrypted) == ([ANA.address], tls is not None)
    assert mail.message["Auto-Submitted"] == "auto-generated"
    assert "List-Unsubscribe" not in mail.message
    assert mail.raw.isascii()
    for fact in ("Zürich 売上", "2 hours 5 minutes", "No space left", f"{LIST_URL}/7", "09:30 UTC"):
        assert fact in mail.text
        assert fact in mail.html


@pytest.mark.parametrize(
    ("url", "port", "requires_starttls"),
    [
        ("smtp://a:b@mail.example", 587, True),
        ("smtp://a:b@localhost.example:25", 25, True),
        ("smtp://a:b@localhost", 587, False),
        ("smtp://a:b@[::1]:2525", 2525, False),
        ("smtp://mail.example/", 25, False),
        ("smtps://a:b@mail.example", 465, False),
    ],
)
def test_starttls_is_required_for_credentials_that_leave_the_machine(url, port, requires_starttls):
    relay = parse_relay(url)
    assert (relay.port, relay.requires_starttls) == (port, requires_starttls)


async def test_a_password_is_not_sent_to_another_host_in_clear(monkeypatch):
    monkeypatch.setattr("channels.smtp.is_loopback", lambda _: False)
    async with (
        MailReceiver(login=LOGIN) as plain,
        MailReceiver(login=LOGIN, tls="starttls") as safe,
    ):
        assert (await send(plain.url)).failure is Failure.TLS_FAILED
        assert isinstance(await send(safe.url), Sent)
    assert plain.logins_tried == []


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
async def test_a_certificate_for_another_name_gets_no_password(tls):
    async with MailReceiver(tls=tls, login=LOGIN, certificate_for="other.test") as server:
        outcome = await send(server.url)
    assert (outcome.failure, outcome.is_final) == (Failure.TLS_FAILED, False)
    assert server.logins_tried == []


@pytest.mark.parametrize(
    ("options", "failure", "is_final"),
    [
        ({"refuse": {ANA.address: 550}}, Failure.RECIPIENT_REFUSED, True),
        ({"refuse": {ANA.address: 450}}, Failure.SERVER_ERROR, False),
        ({"refuse": {ANA.address: 552}}, Failure.SERVER_ERROR, False),
        ({"misbehave": lambda _: 554}, Failure.MESSAGE_REFUSED, True),
        ({"misbehave": lambda _: 451}, Failure.SERVER_ERROR, False),
        ({"login": LOGIN}, Failure.CREDENTIALS_REFUSED, True),
    ],
)
async def test_replies_are_classified(options, failure, is_final):
    async with MailReceiver(**options) as server:
        outcome = await send(server.url.replace("s3cret", "wrong"))
    assert (outcome.failure, outcome.is_final) == (failure, is_final)
    assert "example.com" not in outcome.detail


async def test_a_stalled_relay_times_out(monkeypatch):
    monkeypatch.setattr("channels.outbound.SEND_SECONDS", 0.3)
    async with MailReceiver(misbehave=lambda _: 60.0) as server:
        assert (await send(server.url)).failure is Failure.TIMED_OUT


async def test_mail_waits_for_a_relay_to_be_configured():
    outcome = await send(None)
    assert (outcome.failure, outcome.is_final) == (Failure.NOT_CONFIGURED, False)
    assert not Outbound([], None, None).can_mail


async def test_follow_ups_join_the_thread_under_its_subject():
    long_id = "msg_" + "1" * 90
    first = message(notice(severity=Severity.CRITICAL, sentence="Zürich failed"), id=long_id)
    async with MailReceiver() as server:
        sent = await send(server.url, sent=first)
        assert await send(server.url, sent=first) == sent
        recovery = message(notice(NoticeKind.RECOVERED), id="msg_2", thread_receipt=sent.receipt)
        assert await send(server.url, sent=recovery) == sent
    opened, retried, recovered = (mail.message for mail in server.accepted)
    assert opened["Message-ID"] == retried["Message-ID"] == f"<{long_id}@tocsin.example>"
    assert recovered["Message-ID"] == "<msg_2@tocsin.example>"
    for header in ("In-Reply-To", "References"):
        assert f"{header}: <{long_id}@tocsin.example>".encode() in server.accepted[2].raw
    assert opened["Subject"] == recovered["Subject"] == "[Critical] Zürich failed"
    assert (opened["Importance"], recovered["Importance"]) == ("high", None)


async def test_one_click_unsubscribe():
    url = "https://tocsin.example/unsubscribe/" + "t" * 200
    mail = await mailed(message(), replace(ANA, unsubscribe_url=url))
    assert f"List-Unsubscribe: <{url}>\r\n".encode() in mail.raw
    assert mail.message["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    assert url in mail.text
    assert f'href="{url}"' in mail.html


@pytest.mark.parametrize(
    "text",
    ["a\r\nBcc: b@example.com", "a\u2028\x85Bcc: b", "=?utf-8?q?a=0D=0ABcc:_b?=", "a\ud800"],
)
async def test_no_text_adds_a_header(text):
    ordinary, mail = await mailed(message(saying("a"))), await mailed(message(saying(text)))
    assert mail.message.keys() == ordinary.message.keys()


async def test_producer_text_is_not_markup():
    hostile = saying('<img src="https://bad.example/">', (Link("<img>", 'https://a.test/"><img'),))
    for sent in (message(hostile), message(hostile, hostile, title="<img>")):
        mail = await mailed(sent)
        assert "<img" not in mail.html
        assert "bad.example" not in mail.html + mail.text + mail.message["Subject"]


async def test_a_digest_of_thousands_is_not_clipped():
    notices = [notice(sentence="Broke" + "😀" * 300, at=AT + timedelta(n)) for n in range(3_000)]
    mail = await mailed(message(*notices))
    assert mail.message["Subject"] == "[Tocsin] 3,000 alerts"
    assert len(mail.html.encode()) < 100_000
    for body in (mail.text, mail.html):
        assert f"and {3_000 - body.count('Broke'):,} more" in body


async def test_an_empty_digest_can_be_sent():
    assert "Nothing to report" in (await mailed(replace(message(title="Open"), notices=()))).text


async def test_names_and_domains_may_be_in_any_script():
    sender = "Données, alertes <alerts@tocsin.example>"
    mail = await mailed(message(), MailTarget("o'neil+a@Bücher.example"), mail_from=sender)
    assert mail.recipients == ["o'neil+a@xn--bcher-kva.example"]
    assert mail.message["From"].addresses[0].display_name == "Données, alertes"


async def test_the_sender_defaults_to_the_relays_user():
    async with MailReceiver(login=LOGIN) as server:
        await send(server.url, mail_from=None)
    assert server.accepted[0].sender == LOGIN[0]


@pytest.mark.parametrize(
    "address",
    ["", "ana", "a@", "a@b", "a b@c.test", "a@b.test,c@d.test", "a@b.test\nBcc: c", "a@b.test\n"],
)
def test_only_one_plain_address_passes(address):
    with pytest.raises(Invalid):
        Outbound([], None, None).check(MailTarget(address))


@pytest.mark.parametrize(
    ("url", "sender", "setting"),
    [
        ("http://a:s3cret@mail.example", None, "TOCSIN_SMTP_URL"),
        ("smtp://a:s3cret/x@mail.example", None, "TOCSIN_SMTP_URL"),
        ("smtp://a:s3cret@", None, "TOCSIN_SMTP_URL"),
        ("smtp://a@mail.example", None, "TOCSIN_SMTP_URL"),
        ("smtp://mail.example?tls=no", None, "TOCSIN_SMTP_URL"),
        ("smtp://mail.example", "alerts", "TOCSIN_MAIL_FROM"),
        (None, "a@b.test, c@d.test", "TOCSIN_MAIL_FROM"),
    ],
)
def test_a_bad_setting_stops_the_start(url, sender, setting):
    with pytest.raises(CannotStart, match=setting) as refusal:
        Outbound([], url, sender)
    assert "s3cret" not in refusal.value.message
    assert refusal.value.__context__ is None
