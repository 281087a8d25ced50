import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from api.settings import Settings
from domain.notifications.vault import Vault
from model.errors import CannotStart


def vault_for(settings: Settings) -> Vault:
    fallback = settings.secret_key_fallback
    return Vault(secret_key(settings), fallback.get_secret_value() if fallback else None)


def key_file(settings: Settings) -> Path:
    return settings.data_dir.expanduser() / "secret.key"


def secret_key(settings: Settings, if_none: str | None = None) -> str:
    """TOCSIN_SECRET_KEY, or else a key that is made once and kept in the data folder."""
    if settings.secret_key:
        return settings.secret_key.get_secret_value()
    path = key_file(settings)
    folder = path.parent
    try:
        if not path.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Linked into place whole, so that processes which start together get the same key.
            with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
                draft.write(if_none or secrets.token_urlsafe(32))
                draft.flush()
                os.fsync(draft.fileno())
                path.hardlink_to(draft.name)
        return path.read_text().strip()
    except OSError as error:
        raise CannotStart(
            f"Cannot keep a key in the data folder ({error}). Set TOCSIN_SECRET_KEY."
        ) from error
