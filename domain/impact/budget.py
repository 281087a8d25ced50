"""A query's cost counts the values of its reply. This counts the lineage walked to find them."""

from model.errors import LimitExceeded

MOST_WALKED = 1_000_000
# However large the catalog, one question about all of it is answered.
_WHOLE_WALKS = 10


class Budget:
    def __init__(self, catalog_size: int) -> None:
        self._left = self._whole = max(MOST_WALKED, _WHOLE_WALKS * catalog_size)

    def check(self) -> None:
        if self._left < 0:
            raise LimitExceeded(
                f"The operation walks more than {self._whole:,} entities of lineage. "
                "Ask for fewer blast radiuses, rerun plans or gates at once."
            )

    def spend(self, entity_count: int) -> None:
        self._left -= entity_count
        self.check()
