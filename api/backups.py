"""`tocsin backup` and `tocsin restore`."""

from pathlib import Path

from api.secret_key import key_file, secret_key
from api.server import database_for, service_for
from api.settings import Settings
from domain.access.audit import on_the_server
from domain.notifications.post import HELD
from domain.service import open_store
from domain.state.store import Store
from model.errors import CannotStart, Invalid
from model.values import utc_now
from persistence import archive, backup
from persistence.archive import Manifest
from persistence.embedded.cluster import Cluster
from persistence.migrate import refuse_newer


def _contents(manifest: Manifest) -> str:
    return f"{manifest.rows_in('entities'):,} entities and {manifest.rows_in('alerts'):,} alerts"


def _require_a_database(settings: Settings) -> None:
    """Starting the embedded Postgres would make an empty one."""
    folder = settings.data_dir.expanduser()
    if not settings.database_url and Cluster(folder).major is None:
        raise Invalid(f"There is no database in {folder}. Check TOCSIN_DATA_DIR.")


async def back_up(settings: Settings, path: Path, is_with_key: bool) -> None:
    _require_a_database(settings)
    if is_with_key and not (settings.secret_key or key_file(settings).exists()):
        raise Invalid(f"There is no key in TOCSIN_SECRET_KEY or at {key_file(settings)}.")
    with archive.writing(path) as file:
        async with database_for(settings) as dsn:
            manifest = await backup.save(dsn, file, utc_now())
        archive.finish(file, manifest, secret_key(settings) if is_with_key else None)
    print(f"Saved {_contents(manifest)} to {path}.")
    if is_with_key:
        print("It holds the secret key, so whoever reads it has every channel's credentials.")
    else:
        place = "TOCSIN_SECRET_KEY" if settings.secret_key else key_file(settings)
        print(f"It cannot be used without the secret key. Keep a copy of {place} too.")


async def _audit(store: Store) -> None:
    async with on_the_server(store, "tocsin restore"):
        pass


async def _check_key(settings: Settings, store: Store, saved_key: str | None) -> None:
    """As a start would. A key that is made for the trial is not left in the real one's way."""
    has_key = settings.secret_key or key_file(settings).exists()
    secret_key(settings, saved_key)
    try:
        await service_for(store, settings, None)
    except CannotStart as refusal:
        if not has_key:
            key_file(settings).unlink(missing_ok=True)
        raise CannotStart(
            f"The restore is complete, but Tocsin cannot start yet. {refusal.message}"
        ) from None


async def restore(settings: Settings, path: Path) -> None:
    with archive.reading(path) as (file, manifest):
        refuse_newer(manifest.revision, "backup")
        async with database_for(settings) as dsn:
            await backup.load(dsn, file, manifest, utc_now())
            made_at = f"{manifest.made_at:%F %T} UTC"
            print(f"Restored {_contents(manifest)}, as of {made_at}.", HELD, sep="\n", flush=True)
            async with open_store(dsn, utc_now) as store:
                await _audit(store)
                await _check_key(settings, store, archive.secret_key_in(file))


async def restore_in_place(settings: Settings) -> None:
    _require_a_database(settings)
    async with database_for(settings) as dsn:
        await backup.adopt(dsn, utc_now())
        async with open_store(dsn, utc_now) as store:
            await _audit(store)
    print(HELD)
