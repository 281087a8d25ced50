"""`tocsin resume`."""

from typing import Annotated

import typer

from api.client import NoAnswer, fail, query

_MUTATION = """
mutation Resume($discard: Boolean!) {
  sendingResume(discardWaiting: $discard) { discardedCount userErrors { message } }
}
"""
_TIMEOUT_SECONDS = 120


def resume(
    discard: Annotated[
        bool, typer.Option("--discard", help="Drop what waits, but for the endings of alerts.")
    ] = False,
) -> None:
    """Let the restored Tocsin at TOCSIN_URL send again. It needs an admin's TOCSIN_TOKEN."""
    try:
        payload = query(_MUTATION, {"discard": discard}, _TIMEOUT_SECONDS)["sendingResume"]
    except NoAnswer as error:
        fail(str(error))
    for refusal in payload["userErrors"]:
        fail(refusal["message"])
    typer.echo(f"Tocsin is sending again. Deliveries discarded: {payload['discardedCount']}.")
