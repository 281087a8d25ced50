"""The `tocsin` command. Each command imports what it needs, so that all start quickly."""

import logging
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Annotated, Any

import typer

from api.alert_commands import commands as alert_commands
from api.config_files import commands as config_commands
from api.gate import gate
from api.push import commands as push_commands
from api.recipient_files import commands as recipient_commands

if TYPE_CHECKING:
    from api.settings import Settings

app = typer.Typer(
    help="Tocsin, the alerting service for data platforms. Settings come from TOCSIN_* variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(recipient_commands.app, name="recipients")
app.add_typer(config_commands.app, name="config")
app.command()(gate)
app.add_typer(alert_commands.app, name="alerts")
app.add_typer(push_commands.app, name="push")


def _run_without_settings(main: Callable[[], Coroutine[Any, Any, None]]) -> None:
    import uvloop

    from model.errors import TocsinError

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%FT%T%z")
    logging.getLogger("tocsin").setLevel(logging.INFO)
    try:
        uvloop.run(main())
    except TocsinError as error:
        typer.echo(error.message, err=True)
        raise typer.Exit(1) from None


def _run(main: Callable[["Settings"], Coroutine[Any, Any, None]]) -> None:
    from api.settings import read_settings

    _run_without_settings(lambda: main(read_settings()))


@app.command()
def serve() -> None:
    """Run the server, on its own Postgres unless TOCSIN_DATABASE_URL is set."""
    from api import server

    _run(server.serve)


@app.command()
def demo(
    port: Annotated[
        int, typer.Option(min=0, max=65_535, help="If it is taken, a free one is used.")
    ] = 8000,
) -> None:
    """Run a throw-away Tocsin with an invented estate. It ignores every TOCSIN_* variable."""
    from api.demo.running import run_demo

    _run_without_settings(lambda: run_demo(port))


@app.command()
def migrate() -> None:
    """Bring the database up to date. Every start does this too."""
    from api.server import store_for

    async def main(settings: "Settings") -> None:
        async with store_for(settings):
            typer.echo("The database is up to date.")

    _run(main)


@app.command()
def token(
    name: Annotated[str, typer.Option(help="What to call it.")] = "Command line",
) -> None:
    """Print a new admin token. It needs the database, not a running server."""
    from api.server import store_for
    from domain.access.tokens import create_admin_token

    async def main(settings: "Settings") -> None:
        async with store_for(settings) as store:
            typer.echo(await create_admin_token(store, name))

    _run(main)


@app.command()
def invite() -> None:
    """Print a link that signs an admin in, to choose a new password. It needs the database."""
    from api.server import store_for
    from domain.access.signing_in import invite_an_admin
    from domain.notifications.address import PublicAddress

    async def main(settings: "Settings") -> None:
        async with store_for(settings) as store:
            listening = f"http://{settings.host}:{settings.port}"
            address = PublicAddress(store, settings.base_url, listening)
            typer.echo(address.url + await invite_an_admin(store))

    _run(main)


@app.command()
def forget_key(
    yes: Annotated[bool, typer.Option("--yes", help="Without it, nothing is changed.")] = False,
) -> None:
    """After losing the secret key: remove what the present key cannot decrypt, and adopt it."""
    from api.lost_key import forget

    _run(lambda settings: forget(settings, yes))


@app.command()
def schema() -> None:
    """Print the GraphQL schema."""
    from schema.root import build_schema

    typer.echo(build_schema().as_str())
