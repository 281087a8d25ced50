"""How a command calls a running server: the one at TOCSIN_URL, with TOCSIN_TOKEN."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer

if TYPE_CHECKING:
    import httpx

_DEFAULT_URL = "http://127.0.0.1:8000"
_TIMEOUT_SECONDS = 120


class NoAnswer(Exception):
    def __init__(self, message: str, may_pass: bool) -> None:
        super().__init__(message)
        self.may_pass = may_pass


def server() -> tuple[str, str]:
    url = (os.environ.get("TOCSIN_URL") or _DEFAULT_URL).rstrip("/")
    return url, os.environ.get("TOCSIN_TOKEN", "").strip()


def unreachable(error: Exception) -> str:
    return f"Tocsin did not answer at {server()[0]} ({error}). Check TOCSIN_URL."


def stranger(reply: "httpx.Response") -> str:
    return f"{server()[0]} answered {reply.status_code}, and not as Tocsin does. Check TOCSIN_URL."


def is_passing(reply: "httpx.Response") -> bool:
    return reply.is_server_error or reply.status_code in (408, 429)


def data_of(result: Any, may_pass: bool = False) -> Any:
    """Of a GraphQL result without errors."""
    for error in result.get("errors") or ():
        is_fault = error["extensions"]["code"] in ("UNAVAILABLE", "INTERNAL")
        raise NoAnswer(error["message"], may_pass or is_fault)
    return result["data"]


def fail(*lines: str) -> NoReturn:
    typer.echo("\n".join(lines), err=True)
    raise typer.Exit(1)


def write_out(content: bytes, file: Path | None) -> None:
    """Without a file, to standard output."""
    if file is None:
        typer.echo(content, nl=False)
        return
    try:
        file.write_bytes(content)
    except OSError as error:
        fail(f"Cannot write {file}: {error.strerror}.")


def call(method: str, path: str, show_problem: Callable[[Any], str] = str, **request: Any) -> bytes:
    """The body of a successful reply. Anything else ends the command with its cause."""
    import httpx

    url, token = server()
    if not token:
        fail("Set TOCSIN_TOKEN to a user's token.")
    try:
        # As a Basic password, a token with stray characters is refused without being echoed.
        reply = httpx.request(
            method, url + path, auth=("", token), timeout=_TIMEOUT_SECONDS, **request
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        fail(unreachable(error))
    if reply.is_success:
        return reply.content
    try:
        refusal = reply.json()
        lines = [*map(show_problem, refusal.get("problems", ())), refusal["message"]]
    except (ValueError, KeyError, AttributeError):
        lines = [stranger(reply)]
    fail(*lines)


def query(document: str, variables: dict[str, Any], timeout: float) -> Any:
    """The data of a GraphQL reply without errors. Anything else raises NoAnswer."""
    import httpx

    url, token = server()
    if not token:
        raise NoAnswer("Set TOCSIN_TOKEN to an ingestion token or a user's.", may_pass=False)
    body = {"query": document, "variables": variables}
    try:
        reply = httpx.post(f"{url}/graphql", json=body, auth=("", token), timeout=timeout)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, ValueError, OSError, ImportError) as error:
        # The last three come from text that cannot be encoded, and from proxy or TLS settings.
        raise NoAnswer(f"Cannot ask {url} ({error}).", may_pass=False) from None
    except httpx.HTTPError as error:
        raise NoAnswer(unreachable(error), may_pass=True) from None
    try:
        return data_of(reply.json(), is_passing(reply))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise NoAnswer(stranger(reply), is_passing(reply)) from None
