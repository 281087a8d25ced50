"""The `tocsin` command. Each command imports what it needs, so that all start quickly."""

import gc
import logging
from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from api.alert_commands import commands as alert_commands
from api.client import fail
from api.config_files import commands as config_commands
from api.gate import gate
from api.push import commands as push_commands
from api.recipient_files import commands as recipient_commands
from api.resume import resume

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
app.command()(resume)
app.add_typer(alert_commands.app, name="alerts")
app.add_typer(push_commands.app, name="push")


def _run_without_settings(main: Callable[[], Coroutine[Any, Any, None]]) -> None:
    import uvloop

    from api import logs
    from model.errors import TocsinError

    logs.set_up()
    try:
        uvloop.run(main())
    except TocsinError as error:
        fail(error.message)
    except Exception:
        logging.getLogger("tocsin").exception("Tocsin has stopped on an internal error")
        raise typer.Exit(1) from None


def _run(main: Callable[["Settings"], Coroutine[Any, Any, None]]) -> None:
    from api import logs
    from api.settings import read_settings

    async def with_settings() -> None:
        settings = read_settings()
        logs.set_up(settings.log_format, settings.log_level, settings.secrets)
        await main(settings)

    _run_without_settings(with_settings)


@app.command()
def serve() -> None:
    """Run the server, on its own Postgres unless TOCSIN_DATABASE_URL is set."""
    # Until it is running: a start makes a great many objects, and next to no garbage.
    gc.disable()
    from api import server

    _run(server.serve)


@app.command()
def worker(
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, help="For /healthz, /readyz and /metrics.")
    ] = None,
) -> None:
    """Route, send, poll and watch, as a server does, but take no requests."""
    gc.disable()
    from api import server

    _run(partial(server.work, port=port))


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to make.")],
    with_key: Annotated[bool, typer.Option("--with-key", help="Put the secret key in it.")] = False,
) -> None:
    """Save the database to a file, whether or not Tocsin is running."""
    from api.backups import back_up

    _run(partial(back_up, path=file, is_with_key=with_key))


@app.command()
def restore(
    file: Annotated[Path | None, typer.Argument(help="What `tocsin backup` made.")] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="No file: the database came back by other means.")
    ] = False,
) -> None:
    """Load a backup into an empty database. It sends nothing until an admin resumes sending."""
    if in_place == (file is not None):
        fail("Give either a backup's file or --in-place.")
    from api import backups

    _run(partial(backups.restore, path=file) if file else backups.restore_in_place)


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
