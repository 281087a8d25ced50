from typing import NamedTuple

from domain.state.store import Store


class PublicAddress(NamedTuple):
    """Where people reach Tocsin, for the links that it gives them."""

    store: Store
    configured: str | None
    listening: str

    @property
    def chosen(self) -> str | None:
        return self.configured or self.store.mirror.records.preferences.base_url

    @property
    def url(self) -> str:
        return self.chosen or self.listening
