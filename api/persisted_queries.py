"""Automatic persisted queries: a client sends a document's hash, and its text only on a miss."""

import sys
from hashlib import sha256

import msgspec
from cachetools import LRUCache

from model.errors import Invalid, TocsinError
from schema.execution.preparation import MAX_DOCUMENT_CHARACTERS

MAX_BYTES = 8 * 2**20
# The hash, and the cache's own tables.
_BYTES_OF_AN_ENTRY = 400


class PersistedQuery(msgspec.Struct, rename="camel"):
    version: int
    sha256_hash: str


class PersistedQueryNotFound(TocsinError):
    code = "PERSISTED_QUERY_NOT_FOUND"

    def __init__(self) -> None:
        # Clients know a miss by these very words.
        super().__init__("PersistedQueryNotFound")


class PersistedQueries:
    """Each process has its own. A miss costs the client one more request."""

    def __init__(self) -> None:
        self._texts = LRUCache[str, str](
            MAX_BYTES, lambda text: sys.getsizeof(text) + _BYTES_OF_AN_ENTRY
        )

    def text_of(self, persisted: PersistedQuery, text: str | None) -> str:
        if persisted.version != 1:
            raise Invalid("The only version of `persistedQuery` is 1.")
        if not text:
            if known := self._texts.get(persisted.sha256_hash):
                return known
            raise PersistedQueryNotFound
        # A longer one is about to be refused.
        if len(text) <= MAX_DOCUMENT_CHARACTERS:
            if sha256(text.encode()).hexdigest() != persisted.sha256_hash:
                raise Invalid("`sha256Hash` is not the SHA-256 of `query`, in lower-case hex.")
            self._texts[persisted.sha256_hash] = text
        return text
