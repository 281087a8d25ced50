"""Runs `tocsin` with one invariant broken on purpose, to show that the rig notices.

python -m benchmarks.faults.flaws FLAW COMMAND
"""

import asyncio
import secrets
import sys
from functools import partialmethod
from pkgutil import resolve_name
from typing import Any, NamedTuple

from benchmarks.faults import checks
from model.messages import Sent

_unstored: set[asyncio.Task[None]] = set()


async def _acknowledge_first(intake: Any, store: Any, *arguments: Any) -> list[object]:
    async def store_later() -> None:
        await asyncio.sleep(0.5)
        await store(intake, *arguments)

    _unstored.add(asyncio.create_task(store_later()))
    return []


async def _resume_at_the_end(*arguments: Any) -> bool:
    return True


async def _take_any_reply_for_success(post: Any, send: Any, *arguments: Any) -> Sent:
    await send(post, *arguments)
    return Sent()


def _new_id(*arguments: Any) -> str:
    return f"msg_{secrets.token_hex(8)}"


class Flaw(NamedTuple):
    breaks: str
    owner: str
    method: str
    # It gets the method that it replaces as its second argument.
    stand_in: Any


_POST = "domain.notifications.post:Post"
FLAWS = {
    "early-ack": Flaw(
        checks.STORED, "domain.ingestion.intake:Intake", "_store_slices", _acknowledge_first
    ),
    "no-resume": Flaw(checks.EVENTS, "domain.alerts.feed:Feed", "_resume", _resume_at_the_end),
    "no-retry": Flaw(checks.MESSAGES, _POST, "send", _take_any_reply_for_success),
    "new-ids": Flaw(checks.REPEATS, _POST, "message_id", _new_id),
}

if __name__ == "__main__":
    flaw = FLAWS[sys.argv.pop(1)]
    owner = resolve_name(flaw.owner)
    setattr(owner, flaw.method, partialmethod(flaw.stand_in, getattr(owner, flaw.method)))
    resolve_name("api.cli:app")()
