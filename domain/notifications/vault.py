"""Encrypts what Tocsin must be able to read again: channels' secrets, and unsubscribe links."""

from base64 import urlsafe_b64encode
from hashlib import sha256
from typing import Any

import msgspec
from cryptography.fernet import Fernet, InvalidToken


class Vault:
    def __init__(self, secret_key: str) -> None:
        self._fernet = Fernet(urlsafe_b64encode(sha256(secret_key.encode()).digest()))

    def seal(self, value: object) -> str:
        """The text is safe in a URL."""
        return self._fernet.encrypt(msgspec.json.encode(value)).decode().rstrip("=")

    def unseal(self, sealed: str, value_type: Any) -> Any:
        """None if it was not sealed with this key, or is not of this type."""
        try:
            padded = sealed + "=" * (-len(sealed) % 4)
            return msgspec.json.decode(self._fernet.decrypt(padded), type=value_type)
        except (InvalidToken, ValueError, msgspec.DecodeError):
            return None
