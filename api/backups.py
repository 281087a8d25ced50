"""`tocsin backup` and `tocsin restore`."""

from pathlib import Path

from api.secret_key import secret_key
from api.server import database_for, service_for
from api.settings import Settings
from domain.service import open_store
from model.errors import CannotStart, Invalid
from model.values import utc_now
from persistence import archive, backup
from persistence.archive import Manifest
from persistence.embedded.cluster import Cluster
from persistence.migrate import refuse_newer


def _contents(manifest: Manifest) -> str:
    return f"{manifest.rows_in('entities'):,} entities and {manifest.rows_in('alerts'):,} alerts"


def _key_file(settings: Settings) -> Path:
    return settings.data_dir.expanduser() / "secret.key"


async def back_up(settings: Settings, path: Path, is_with_key: bool) -> None:
    folder = settings.data_dir.expanduser()
    if not settings.database_url and Cluster(folder).major is None:
        raise Invalid(f"There is nothing to back up: {folder} (TOCSIN_DATA_DIR) has no database.")
    if is_with_key and not (settings.secret_key or _key_file(settings).exists()):
        raise Invalid(f"There is no key in TOCSIN_SECRET_KEY or at {_key_file(settings)}.")
    with archive.writing(path) as file:
        async with database_for(settings) as dsn:
            manifest = await backup.save(dsn, file, utc_now())
        archive.finish(file, manifest, secret_key(settings) if is_with_key else None)
    print(f"Saved {_contents(manifest)} to {path}.")
    if is_with_key:
        print("It holds the secret key, so whoever reads it has every channel's credentials.")
    else:
        place = "TOCSIN_SECRET_KEY" if settings.secret_key else _key_file(settings)
        print(f"It cannot be used without the secret key. Keep a copy of {place} too.")


async def restore(settings: Settings, path: Path) -> None:
    with archive.reading(path) as (file, manifest):
        refuse_newer(manifest.revision, "backup")
        async with database_for(settings) as dsn:
            await backup.load(dsn, file, manifest, utc_now())
            print(
                f"Restored {_contents(manifest)}, as of {manifest.made_at:%F %T} UTC.", flush=True
            )
            async with open_store(dsn, utc_now) as store:
                has_key = settings.secret_key or _key_file(settings).exists()
                try:
                    secret_key(settings, archive.secret_key_in(file))
                    service = await service_for(store, settings, None)
                except CannotStart as refusal:
                    if not has_key:
                        _key_file(settings).unlink(missing_ok=True)
                    raise CannotStart(
                        f"The restore is complete, but Tocsin cannot start yet. {refusal.message}"
                    ) from None
                print(service.post.why_silent)
