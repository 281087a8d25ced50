"""`tocsin forget-key`."""

import typer

from api.secret_key import vault_for
from api.server import store_for
from api.settings import Settings
from domain.access.key_rotation import forget_key


async def forget(settings: Settings, is_confirmed: bool) -> None:
    async with store_for(settings) as store:
        lost = await forget_key(store, vault_for(settings), is_confirmed)
    for name in lost:
        typer.echo(f"{'Removed' if is_confirmed else 'This would remove'} the {name}.")
    if is_confirmed:
        typer.echo("The database now takes the present key.")
    else:
        typer.echo("Nothing was changed. To adopt the present key, run this again with --yes.")
