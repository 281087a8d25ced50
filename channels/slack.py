"""The blocks and error names that Slack's webhooks and its Web API share."""

import html
import re
from datetime import timedelta

from channels.replies import Reply, refusal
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
from model.messages import Failure, Message, NotSent, Pace

PACE = Pace(timedelta(seconds=1), burst=3, takes_digests=True)
# Slack refuses blocks that are too long in all, without saying how long that is.
MAX_BYTES = 12_000
# A block each, of the 50 that a message may have.
MAX_LINES = 45
MAX_TEXT = 3_000
MAX_FIELD = 2_000
MAX_FIELDS = 10
MAX_HEADER = 150

_MOVING_FACTS = ("Cause", "Incident", "Flapping", "Assigned to")
_MARKS = {
    Tone.GOOD: "✅",
    Tone.NEUTRAL: "🔹",
    Tone.WARN: "🟡",
    Tone.FAIL: "🔴",
    Tone.CRITICAL: "🚨",
}
_ERROR_NAMES = {
    Failure.CREDENTIALS_REFUSED: """
        invalid_token invalid_auth not_authed token_revoked token_expired account_inactive
        missing_scope no_permission not_allowed_token_type access_denied ekm_access_denied
        team_access_not_granted action_prohibited posting_to_general_channel_denied
        restricted_action""",
    Failure.DESTINATION_GONE: """
        no_service no_service_id no_active_hooks no_team team_disabled user_not_found
        channel_not_found channel_is_archived is_archived not_in_channel""",
    Failure.MESSAGE_REFUSED: """
        invalid_payload no_text too_many_attachments invalid_blocks invalid_blocks_format
        invalid_arguments msg_blocks_too_long msg_too_long""",
    Failure.RATE_LIMITED: "ratelimited rate_limited message_limit_exceeded",
    Failure.SERVER_ERROR: """
        service_unavailable fatal_error internal_error request_timeout rollup_error
        team_added_to_org""",
}
_ERRORS = {name: failure for failure, names in _ERROR_NAMES.items() for name in names.split()}


def named_error(name: str, reply: Reply) -> NotSent | None:
    if name.startswith("restricted_action"):
        name = "restricted_action"
    return refusal("Slack", _ERRORS[name], name, reply.retry_after) if name in _ERRORS else None


def render(message: Message, *, is_reply: bool = False) -> Json:
    if is_digest(message):
        return fitted(lambda most: _digest(digest_of(message, most)), MAX_LINES, MAX_BYTES)
    notice = message.notices[0]
    return fitted(lambda width: _card(card_of(notice, width), is_reply), WIDTH, MAX_BYTES)


def _card(card: Card, is_reply: bool) -> Json:
    """A reply leaves out the facts that the top of its thread shows."""
    title = f"{_MARKS[card.tone]} {card.label}"
    if card.tone is Tone.CRITICAL and not is_reply:
        blocks = [_header(title), _section(card.sentence)]
    else:
        blocks = [_section(f"{title}: {card.sentence}")]
    if card.small_print:
        blocks.append(_context(_plain(card.small_print)))
    blocks += map(_line, card.lines)
    if card.more:
        blocks.append(_section(card.more))
    if card.problem:
        blocks.append(_section(f"Problem: {card.problem}"))
    if card.note:
        blocks.append(_section(f"Note: {card.note}"))
    facts = [each for each in card.facts if not is_reply or each[0] in _MOVING_FACTS]
    fields = [_plain(f"{name}: {value}", MAX_FIELD) for name, value in facts]
    for start in range(0, len(fields), MAX_FIELDS):
        blocks.append({"type": "section", "fields": fields[start : start + MAX_FIELDS]})
    if card.error_lines:
        blocks.append(_section("\n".join(("Error:", *card.error_lines))))
    links = [each for link in card.links for each in _link(link.name, link.url)]
    blocks.append(_context(*links, _plain(card.at)))
    return _body(f"{card.label}: {card.sentence}", blocks)


def _line(line: Line) -> Json:
    text = _plain(f"{_MARKS[line.tone]} {line.label}: {line.sentence}")
    small_print = [_plain(line.small_print)] if line.small_print else []
    return _context(text, *_link(SEE_ONE, line.url), *small_print)


def _digest(digest: Digest) -> Json:
    blocks = [_header(f"{_MARKS[digest.tone]} {digest.heading}"), _section(digest.tally)]
    blocks += map(_line, digest.lines)
    if digest.more:
        blocks.append(_section(digest.more))
    blocks.append(_context(*_link(SEE_ALL, digest.list_url), _plain(digest.at or "Tocsin")))
    return _body(f"{digest.heading}: {digest.tally}", blocks)


def _body(fallback: str, blocks: list[Json]) -> Json:
    # Slack reads the top-level text as markup unless told otherwise.
    return {
        "text": _escaped(fallback, MAX_TEXT),
        "blocks": blocks,
        "mrkdwn": False,
        "parse": "none",
        "link_names": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _header(text: str) -> Json:
    return {"type": "header", "text": _plain(text, MAX_HEADER)}


def _section(text: str) -> Json:
    return {"type": "section", "text": _plain(text)}


def _context(*elements: Json) -> Json:
    return {"type": "context", "elements": elements}


def _plain(text: str, limit: int = MAX_TEXT) -> Json:
    """Slack has no escape for * _ ~ and `, so untrusted text never goes in mrkdwn."""
    return {"type": "plain_text", "text": _escaped(text, limit), "emoji": False}


def _link(name: str, url: str | None) -> list[Json]:
    label = _escaped(re.sub("[*_~`|]", " ", name), MAX_TEXT)
    text = f"<{html.escape(url or '', quote=False)}|{label}>"
    fits = url and len(text) <= MAX_TEXT
    return [{"type": "mrkdwn", "text": text, "verbatim": True}] if fits else []


def _escaped(text: str, limit: int) -> str:
    """Limits count the escaped text, and a cut must not leave half an entity."""
    text = html.escape(text, quote=False)
    return text if len(text) <= limit else re.sub(r"&\w*$", "", text[: limit - 1]) + "…"
