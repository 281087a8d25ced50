"""Encrypts what Tocsin must be able to read again: stored secrets, links and cookies."""

from base64 import urlsafe_b64encode
from hashlib import sha256
from typing import Any

import msgspec
from cryptography.fernet import Fernet, InvalidToken, MultiFernet


def _fernet(key: str) -> Fernet:
    return Fernet(urlsafe_b64encode(sha256(key.encode()).digest()))


def _opened(keys: Fernet | MultiFernet, sealed: str) -> bytes | None:
    try:
        return keys.decrypt(sealed + "=" * (-len(sealed) % 4))
    except (InvalidToken, ValueError):
        return None


class Vault:
    """It seals with the secret key, and unseals with the fallback too."""

    def __init__(self, secret_key: str, fallback: str | None = None) -> None:
        self._current = _fernet(secret_key)
        self._all = MultiFernet([self._current, _fernet(fallback)] if fallback else [self._current])

    def seal(self, value: object) -> str:
        """The text is safe in a URL."""
        return self._current.encrypt(msgspec.json.encode(value)).decode().rstrip("=")

    def unseal(self, sealed: str, value_type: Any) -> Any:
        """None if it was not sealed with either key, or is not of this type."""
        try:
            return msgspec.json.decode(_opened(self._all, sealed) or b"", type=value_type)
        except msgspec.DecodeError:
            return None

    def resealed(self, sealed: str) -> str | None:
        """Under the secret key: the same text if it already is. None if neither key opens it."""
        if _opened(self._current, sealed):
            return sealed
        content = _opened(self._all, sealed)
        return self.seal(msgspec.Raw(content)) if content else None
