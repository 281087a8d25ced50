"""How a command calls a running server: the one at TOCSIN_URL, with TOCSIN_TOKEN."""

import os
from typing import Any, NoReturn

import typer

_DEFAULT_URL = "http://127.0.0.1:8000"
_TIMEOUT_SECONDS = 120


def fail(*lines: str) -> NoReturn:
    typer.echo("\n".join(lines), err=True)
    raise typer.Exit(1)


def call(method: str, path: str, **request: Any) -> bytes:
    """The body of a successful reply. Anything else ends the command with its cause."""
    import httpx

    url = (os.environ.get("TOCSIN_URL") or _DEFAULT_URL).rstrip("/")
    token = os.environ.get("TOCSIN_TOKEN", "").strip()
    if not token:
        fail("Set TOCSIN_TOKEN to a user's token.")
    try:
        # As a Basic password, a token with stray characters is refused without being echoed.
        reply = httpx.request(
            method, url + path, auth=("", token), timeout=_TIMEOUT_SECONDS, **request
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        fail(f"Tocsin did not answer at {url} ({error}). Check TOCSIN_URL.")
    if reply.is_success:
        return reply.content
    try:
        refusal = reply.json()
        rows = [f"Row {each['row']}: {each['message']}" for each in refusal.get("problems", ())]
        lines = [*rows, refusal["message"]]
    except (ValueError, KeyError, AttributeError):
        lines = [f"{url} answered {reply.status_code}, and not as Tocsin does. Check TOCSIN_URL."]
    fail(*lines)
