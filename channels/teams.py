"""A Microsoft Teams workflow, which posts an Adaptive Card."""

import re
from collections.abc import Sequence
from datetime import timedelta

from channels.guard import Guard, Vendor
from channels.http import Http
from channels.replies import Reply, by_status
from channels.text import Json, fitted
from channels.wording import (
    SEE_ALL,
    SEE_ONE,
    WIDTH,
    Card,
    Digest,
    Line,
    Tone,
    card_of,
    digest_of,
    is_digest,
)
from model.errors import Invalid
from model.messages import Mention, Message, Pace, SendOutcome, TeamsTarget
from model.shapes import Link

# The Flow bot takes 25 posts in 300 seconds: 5 at once, and 20 earned.
PACE = Pace(timedelta(seconds=15), burst=5, takes_digests=True)
VENDOR = Vendor(
    "Teams",
    (
        "*.api.powerplatform.com",
        "*.powerplatform.microsoft.us",
        "*.logic.azure.com",
        "*.logic.azure.us",
        "*.webhook.office.com",
    ),
)
# The limit is "about" 28 KB, and a workflow answers 202 before it finds a card too large.
MAX_BYTES = 26_000
MAX_LINES = 50
MAX_MENTIONS = 20

_COLOURS = {
    Tone.GOOD: "good",
    Tone.NEUTRAL: "default",
    Tone.WARN: "warning",
    Tone.FAIL: "attention",
    Tone.CRITICAL: "attention",
}


def check(target: TeamsTarget, guard: Guard) -> None:
    guard.check(target.url, VENDOR)
    if len(target.mentions) > MAX_MENTIONS:
        raise Invalid(f"Teams can mention at most {MAX_MENTIONS} people.")
    for mention in target.mentions:
        if not re.fullmatch(r"[\w.'#!^~+-]{1,64}(@[\w.-]{1,64})?", mention.id, re.ASCII):
            raise Invalid("A mention needs a user principal name or an Entra object id.")
        name = mention.name.strip()
        if (
            not name.isprintable()
            or re.search(r"[<>\[\]]", name)
            or not 0 < len(name.encode()) <= 100
        ):
            raise Invalid("A mention needs a name of at most 100 bytes, without < > [ or ].")


async def send(target: TeamsTarget, message: Message, http: Http) -> SendOutcome:
    reply = await http.post(target.url, render(message, target.mentions))
    # An Office 365 connector reports failure in the body of a 200.
    if isinstance(reply, Reply) and reply.is_success:
        hidden = re.search(r"HTTP error ([45]\d\d)\b", reply.text)
        reply = Reply(int(hidden[1]), "", reply.retry_after) if hidden else reply
    return by_status("Teams", reply)


def render(message: Message, mentions: Sequence[Mention]) -> Json:
    if is_digest(message):
        return fitted(
            lambda most: _digest(digest_of(message, most), mentions), MAX_LINES, MAX_BYTES
        )
    notice = message.notices[0]
    return fitted(lambda width: _card(card_of(notice, width), mentions), WIDTH, MAX_BYTES)


def _card(card: Card, mentions: Sequence[Mention]) -> Json:
    body = [
        _text(_label(card.label, card.tone), _run(f"  {card.at}", isSubtle=True, size="small")),
        _text(_run(card.sentence, size="medium", weight="bolder"), spacing="small"),
    ]
    body += [*_small_print(card.small_print), *_lines(card.lines, card.more)]
    if card.problem:
        body.append(_text(_run("Problem: ", weight="bolder"), _run(card.problem)))
    if card.note:
        body.append(_text(_run("Note: ", weight="bolder"), _run(card.note)))
    # A FactSet would read its values as Markdown.
    facts = [
        _text(_run(f"{name}: ", weight="bolder"), _run(value), spacing="none")
        for name, value in card.facts
    ]
    errors = [
        _text(_run(line, fontType="monospace", size="small"), spacing="none")
        for line in card.error_lines
        if line
    ]
    if facts:
        body.append({"type": "Container", "items": facts})
    if errors:
        body.append({"type": "Container", "style": "emphasis", "items": errors})
    return _envelope(body, card.links, card.tone, mentions)


def _small_print(text: str | None) -> list[Json]:
    return [_text(_run(text, isSubtle=True, size="small"), spacing="none")] if text else []


def _lines(lines: Sequence[Line], more: str | None) -> list[Json]:
    body = []
    for line in lines:
        runs = [_label(f"{line.label}: ", line.tone), _run(f"{line.sentence} ")]
        if line.url:
            runs.append(_run(SEE_ONE, selectAction={"type": "Action.OpenUrl", "url": line.url}))
        body += [_text(*runs, spacing="small"), *_small_print(line.small_print)]
    return [*body, _text(_run(more, isSubtle=True))] if more else body


def _digest(digest: Digest, mentions: Sequence[Mention]) -> Json:
    body = [
        _text(_label(digest.heading, digest.tone) | {"size": "large"}),
        _text(_run(digest.tally, isSubtle=True), spacing="none"),
    ]
    body += _lines(digest.lines, digest.more)
    links = [Link(SEE_ALL, digest.list_url)] if digest.list_url else []
    return _envelope(body, links, digest.tone, mentions)


def _envelope(
    body: list[Json], links: Sequence[Link], tone: Tone, mentions: Sequence[Mention]
) -> Json:
    teams: Json = {"width": "Full"}
    if tone is Tone.CRITICAL and mentions:
        tags = [f"<at>{mention.name}</at>" for mention in mentions]
        body = [*body, {"type": "TextBlock", "text": ", ".join(tags), "wrap": True}]
        teams["entities"] = [
            {"type": "mention", "text": tag, "mentioned": {"id": each.id, "name": each.name}}
            for tag, each in zip(tags, mentions, strict=True)
        ]
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": body,
        "actions": [
            {"type": "Action.OpenUrl", "title": each.name, "url": each.url} for each in links
        ],
        "msteams": teams,
    }
    kind = "application/vnd.microsoft.card.adaptive"
    return {
        "type": "message",
        "attachments": [{"contentType": kind, "contentUrl": None, "content": card}],
    }


def _text(*runs: Json, **style: object) -> Json:
    return {"type": "RichTextBlock", "inlines": runs, **style}


def _label(text: str, tone: Tone) -> Json:
    return _run(text, weight="bolder", color=_COLOURS[tone])


def _run(text: str, **style: object) -> Json:
    """A TextRun reads no Markdown. It does expand {{DATE()}}, and Teams looks for <at>."""
    text = re.sub(r"(?i)\{(?=\{(?:date|time)\()|<(?=/?at\b)", r"\g<0> ", text)
    return {"type": "TextRun", "text": text, **style}
