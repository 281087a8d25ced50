import itertools
from collections import defaultdict

from model.messages import SlackBotTarget, SlackWebhookTarget
from tests.receivers.base import Answer, HttpReceiver, Window, objects_in, require


def blocks_are_valid(blocks):
    def within(text, limit):
        return len(text["text"]) <= limit

    def is_valid(block):
        match block:
            case {"type": "header", "text": {"type": "plain_text"} as text}:
                return within(text, 150)
            case {"type": "section", "fields": fields}:
                return 0 < len(fields) <= 10 and all(within(each, 2_000) for each in fields)
            case {"type": "section", "text": _}:
                return True
            case {"type": "context", "elements": elements}:
                return 0 < len(elements) <= 10
        return False

    texts = [each for each in objects_in(blocks) if each.get("type") in ("plain_text", "mrkdwn")]
    return (
        len(blocks) <= 50
        and all(map(is_valid, blocks))
        and all(each["text"] and within(each, 3_000) for each in texts)
    )


class SlackReceiver(HttpReceiver):
    """One message a second, after a short `burst`."""

    def __init__(self, *, burst=4, **options):
        super().__init__(**options)
        self._burst = burst
        self._caught_up_at = defaultdict(float)

    def _keep_rate(self, channel, body):
        now = self.clock()
        caught_up_at = max(self._caught_up_at[channel], now) + 1
        if caught_up_at - now > self._burst + 1e-6:
            raise Answer(429, body, {"Retry-After": "1"})
        self._caught_up_at[channel] = caught_up_at


class SlackWebhookReceiver(SlackReceiver):
    """`accepted` has JSON bodies."""

    path = "/services/T000/B000/s3cretpath"

    @property
    def target(self):
        return SlackWebhookTarget(self.url)

    def receive(self, request):
        require(request.path == self.path, 404, "no_service")
        body = request.json
        require(body.get("text") or body.get("blocks"), 400, "no_text")
        require(len(body.get("attachments", ())) <= 100, 400, "too_many_attachments")
        require(blocks_are_valid(body.get("blocks", [])), 400, "invalid_blocks")
        self._keep_rate(None, "rate_limited")
        self._accept(body)
        return Answer(200, "ok")


class SlackApiReceiver(SlackReceiver):
    """`accepted` has JSON bodies, each with its `method` and `ts` added. `messages` has what the
    channel now shows, by ts.
    """

    path = "/api"
    token = "xoxb-test-s3cret"
    channel = "C0ALERTS"

    def __init__(self, **options):
        super().__init__(**options)
        self.messages = {}
        self._numbers = itertools.count(10, 10)
        self._edits = Window(50, 60, self.clock)

    @property
    def target(self):
        return SlackBotTarget(self.token, self.channel, self.url)

    def receive(self, request):
        def expect(condition, error):
            require(condition, 200, {"ok": False, "error": error})

        body, method = request.json, request.path.removeprefix("/api/")
        limited = {"ok": False, "error": "ratelimited"}
        expect(method in ("chat.postMessage", "chat.update"), "unknown_method")
        expect(request.headers.get("authorization") == f"Bearer {self.token}", "invalid_auth")
        expect(body.get("text") or body.get("blocks"), "no_text")
        expect(blocks_are_valid(body.get("blocks", [])), "invalid_blocks")
        if method == "chat.update":
            ts = body.get("ts")
            expect(body.get("channel") == self.channel, "channel_not_found")
            expect(ts in self.messages, "message_not_found")
            expect(len(body.get("text", "")) <= 4_000, "msg_too_long")
            if not self._edits.admits():
                raise Answer(429, limited, {"Retry-After": "30"})
        else:
            expect(body.get("channel") in (self.channel, "#alerts"), "channel_not_found")
            expect(
                "thread_ts" not in body or body["thread_ts"] in self.messages, "thread_not_found"
            )
            self._keep_rate(self.channel, limited)
            ts = f"1800000000.{next(self._numbers):06}"
        self.messages[ts] = body
        self._accept(body | {"method": method, "ts": ts})
        return Answer(200, {"ok": True, "channel": self.channel, "ts": ts})
