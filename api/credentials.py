from base64 import b64decode
from collections.abc import Mapping


def secret_in(headers: Mapping[str, object]) -> str | None:
    """The token of a Bearer header, the password of a Basic one, or else ODD's X-API-Key."""
    header = headers.get("authorization") or headers.get("Authorization")
    if not isinstance(header, str):
        return key.strip() if isinstance(key := headers.get("x-api-key"), str) else None
    scheme, _, value = header.strip().partition(" ")
    if scheme.lower() == "bearer":
        return value.strip()
    if scheme.lower() == "basic":
        try:
            return b64decode(value).decode().partition(":")[2]
        except ValueError:
            return None
    return None
