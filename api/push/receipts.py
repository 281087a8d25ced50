"""Sending a batch, and saying what came of it."""

import json
from typing import Any

from api.client_streams import streamed
from api.terminal import say
from model.text import counted


def pause_notice(environment: str) -> str:
    return f"The environment {environment} is paused: its alerts are listed, and nobody is told."


def post(path: str, body: str | bytes, environment: str | None) -> Any:
    parameters = {} if environment is None else {"env": environment}
    with streamed("POST", path, "application/json", content=body, params=parameters) as reply:
        return json.loads(reply.read())


def print_outcomes(reply: Any, what_was_sent: str) -> None:
    for change in ("opened", "resolved"):
        for alert in reply[change]:
            say(f"{change.capitalize():8}  {alert['id']}  {alert['name']}")
    opened, resolved = counted(len(reply["opened"]), "alert"), len(reply["resolved"])
    say(f"Sent {what_was_sent}: {opened} opened, {resolved:,} resolved.")
    if reply.get("paused"):
        say(pause_notice(reply["environment"]))
