from standardwebhooks import Webhook, WebhookVerificationError

from channels.outbound import new_webhook_secret
from model.messages import PagerDutyTarget, TeamsTarget, WebhookTarget
from tests.receivers.base import Answer, HttpReceiver, Window, objects_in, require


class WebhookReceiver(HttpReceiver):
    """`accepted` has the JSON bodies whose signature fits `secret`, which may be set later."""

    path = "/hooks/s3cretpath"

    def __init__(self, secret=None, **options):
        super().__init__(**options)
        self.secret = secret or new_webhook_secret()

    @property
    def target(self):
        return WebhookTarget(self.url, (self.secret,))

    def receive(self, request):
        try:
            body = Webhook(self.secret).verify(request.body, request.headers)
        except WebhookVerificationError:
            raise Answer(401) from None
        require("." not in request.headers["webhook-id"], 400, "A dot in webhook-id")
        self._accept(body)
        return Answer(204)


class TeamsReceiver(HttpReceiver):
    """`accepted` has Adaptive Cards. A real workflow may answer 202 and then drop what this
    refuses.
    """

    path = "/workflows/1/triggers/manual/paths/invoke?sp=%2Ftriggers%2Fmanual%2Frun&sig=s3cret"

    def __init__(self, **options):
        super().__init__(**options)
        self._posts = Window(25, 300, self.clock)

    @property
    def target(self):
        return TeamsTarget(self.url)

    def receive(self, request):
        require(request.path == self.path, 401, "The signature does not match")
        require("authorization" not in request.headers, 401, "Two ways to authenticate")
        require(len(request.body) <= 28_000, 413, "Too large")
        match request.json:
            case {
                "type": "message",
                "attachments": [
                    {
                        "contentType": "application/vnd.microsoft.card.adaptive",
                        "content": {"type": "AdaptiveCard", "version": _, "body": [_, *_]} as card,
                    }
                ],
            }:
                mentions = card.get("msteams", {}).get("entities", [])
            case _:
                raise Answer(400, "Not an Adaptive Card")
        texts = " ".join(
            each["text"] for each in objects_in(card) if each.get("type") == "TextBlock"
        )
        require(len(mentions) <= 20, 400, "Too many mentions")
        require(all(each["text"] in texts for each in mentions), 400, "A mention without its tag")
        require(self._posts.admits(), 429, "Too many posts")
        self._accept(card)
        return Answer(202)


class PagerDutyReceiver(HttpReceiver):
    """`accepted` has the events that took effect, and `dropped` those that got 202 and had none.
    `open` has "triggered" or "acknowledged", by dedup key.
    """

    path = "/v2/enqueue"
    routing_key = "s3cret00" * 4

    def __init__(self, **options):
        super().__init__(**options)
        self.open = {}
        self.dropped = []
        self._events = Window(120, 60, self.clock)

    @property
    def target(self):
        return PagerDutyTarget(self.routing_key, self.url)

    def receive(self, request):
        def expect(condition, error):
            require(condition, 400, {"status": "invalid event", "errors": [error]})

        event = request.json
        action, key = event.get("event_action"), event.get("dedup_key")
        expect(len(request.body) <= 512_000, "Too large")
        require(event.get("routing_key") == self.routing_key, 400, "Invalid routing key")
        expect(action in ("trigger", "acknowledge", "resolve"), "Unknown event_action")
        expect(len(key) <= 255 if key else action == "trigger", "Bad dedup_key")
        if action == "trigger":
            payload = event.get("payload", {})
            expect(0 < len(payload.get("summary", "")) <= 1_024, "Bad summary")
            expect(payload.get("source"), "No source")
            expect(payload.get("severity") in ("critical", "error", "warning", "info"), "Severity")
        require(self._events.admits(), 429, "")
        key = key or f"generated-{len(self.requests)}"
        if action != "trigger" and key not in self.open:
            self.dropped.append(event)
        else:
            if action == "resolve":
                del self.open[key]
            elif action == "acknowledge":
                self.open[key] = "acknowledged"
            else:
                self.open.setdefault(key, "triggered")
            self._accept(event)
        return Answer(202, {"status": "success", "dedup_key": key})
