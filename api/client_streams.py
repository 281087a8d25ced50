"""Replies that a command reads as they come, and requests that it repeats."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from api.client import NoAnswer, data_of, fail, is_passing, server, stranger, unreachable
from api.terminal import plain

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

# Three of the server's keep-alives.
_SILENCE_SECONDS = 45
_LONGEST_PAUSE_SECONDS = 5


@contextmanager
def failing_plainly() -> Iterator[None]:
    """Ends the command when there is no answer, or one in a form that is not Tocsin's."""
    try:
        yield
    except NoAnswer as problem:
        fail(plain(str(problem)))
    except (KeyError, TypeError, json.JSONDecodeError):
        fail("The answer is not Tocsin's. Check TOCSIN_URL.")


def _refusal(reply: "httpx.Response") -> str:
    try:
        content = json.loads(reply.read())
        return str(content.get("errors", [content])[0]["message"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return stranger(reply)


@contextmanager
def streamed(method: str, path: str, media_type: str, **request: Any) -> Iterator["httpx.Response"]:
    """A successful reply of that type. Anything else, then or while reading, raises NoAnswer."""
    import httpx

    url, token = server()
    if not token:
        raise NoAnswer("Set TOCSIN_TOKEN.", may_pass=False)
    try:
        client = httpx.Client(auth=("", token), timeout=_SILENCE_SECONDS)
        asked = client.build_request(method, url + path, headers={"Accept": media_type}, **request)
    except (httpx.InvalidURL, ValueError, OSError, ImportError) as error:
        raise NoAnswer(f"Cannot ask {url} ({error}).", may_pass=False) from None
    try:
        with client:
            reply = client.send(asked, stream=True)
            if not reply.is_success:
                raise NoAnswer(_refusal(reply), is_passing(reply))
            if not reply.headers.get("content-type", "").startswith(media_type):
                raise NoAnswer(_refusal(reply), may_pass=False)
            yield reply
    except httpx.HTTPError as error:
        may_pass = not isinstance(error, httpx.UnsupportedProtocol)
        raise NoAnswer(unreachable(error), may_pass) from None


def lines_of(reply: "httpx.Response") -> Iterator[str]:
    """Whole lines. httpx's own also end at U+2028 and the like, which JSON holds unescaped."""
    rest = b""
    for chunk in reply.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line.decode(errors="replace") for line in lines)


def subscribe(document: str, variables: dict[str, Any]) -> Iterator[Any]:
    """The data of each result. It ends only by raising NoAnswer."""
    body = {"query": document, "variables": variables}
    with streamed("POST", "/graphql", "text/event-stream", json=body) as reply:
        for line in lines_of(reply):
            if line.startswith("data:") and (data := line.removeprefix("data:").strip()):
                yield data_of(json.loads(data))
    raise NoAnswer("Tocsin closed the connection.", may_pass=True)


def pauses() -> Iterator[float]:
    pause = 0.25
    while True:
        yield pause
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def retried(ask: Callable[[], T], seconds: float) -> T:
    """No try begins after `seconds`. Reports are safe to repeat."""
    deadline, waits = time.monotonic() + seconds, pauses()
    while True:
        try:
            return ask()
        except NoAnswer as problem:
            pause = next(waits)
            if not problem.may_pass or time.monotonic() + pause >= deadline:
                raise
        time.sleep(pause)


def checked_wait(seconds: float) -> float:
    if not 1 <= seconds <= 3_600:
        raise typer.BadParameter("Give a number of seconds, from 1 to 3,600.")
    return seconds
