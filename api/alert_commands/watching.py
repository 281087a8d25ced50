"""Following a list of alerts through lost connections and resets."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from api.alert_commands.selection import ALERT_FIELDS, Selection, read
from api.client import NoAnswer
from api.client_streams import pauses, subscribe
from api.terminal import say

_EVENTS = f"""
subscription Watch($view: AlertView!, $filter: AlertFilter, $after: String) {{
  alertEvents(view: $view, filter: $filter, after: $after) {{
    cursor isReset events {{ kind at alertId isMatch alert {{ {ALERT_FIELDS} }} }}
  }}
}}
"""


def _found(kind: str, alert_id: str, alert: Any) -> dict[str, Any]:
    at = datetime.now(UTC).isoformat().replace("+00:00", "Z")
    return {"kind": kind, "at": at, "alertId": alert_id, "isMatch": bool(alert), "alert": alert}


class Watch:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        # Of the alerts in the list, by id.
        self._versions: dict[str, int] = {}
        # None when the list must be read again.
        self._cursor: str | None = None

    def relist(self) -> list[Any]:
        """Events for how the list differs from what is known of it."""
        listing, known = read(self._selection), self._versions
        self._cursor = listing.event_cursor
        self._versions = {each["id"]: each["version"] for each in listing.alerts}
        changed = (
            each for each in listing.alerts[::-1] if known.get(each["id"]) != each["version"]
        )
        return [
            *(_found("UNLISTED", each, None) for each in known if each not in self._versions),
            *(_found("LISTED", each["id"], each) for each in changed),
        ]

    def _batches(self) -> Iterator[list[Any]]:
        """Until a reset."""
        if self._cursor is None:
            yield self.relist()
        for data in subscribe(_EVENTS, self._selection.variables | {"after": self._cursor}):
            batch = data["alertEvents"]
            if batch["isReset"]:
                self._cursor = None
                return
            for event in batch["events"]:
                if event["isMatch"]:
                    self._versions[event["alertId"]] = event["alert"]["version"]
                else:
                    self._versions.pop(event["alertId"], None)
            self._cursor = batch["cursor"]
            yield batch["events"]

    def events(self) -> Iterator[Any]:
        waits, is_lost = pauses(), False
        while True:
            try:
                for events in self._batches():
                    if is_lost:
                        say("Connected again.", err=True)
                    waits, is_lost = pauses(), False
                    yield from events
            except NoAnswer as problem:
                if not problem.may_pass:
                    raise
                if not is_lost:
                    say(f"Connection lost; trying again. {problem}", err=True)
                is_lost = True
            time.sleep(next(waits))
