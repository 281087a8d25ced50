from functools import cached_property
from zlib import crc32

import numpy
from pyroaring import AbstractBitMap, FrozenBitMap


class EntitySet:
    """Entity ids, with the forms derived from them made once. Equal only to itself."""

    def __init__(self, ids: AbstractBitMap) -> None:
        self.ids = FrozenBitMap(ids)

    @cached_property
    def bits(self) -> bytes:
        """Bit n says whether id n is a member, in the order of Postgres's get_bit."""
        flags = numpy.zeros(self.ids.max() + 1 if self.ids else 1, dtype=bool)
        flags[numpy.frombuffer(self.ids.to_array(), dtype=numpy.uint32)] = True
        return numpy.packbits(flags, bitorder="little").tobytes()

    @cached_property
    def checksum(self) -> int:
        return crc32(self.ids.to_array())

    def up_to(self, last_id: int) -> "EntitySet":
        if not self.ids or self.ids.max() <= last_id:
            return self
        return EntitySet(self.ids & FrozenBitMap(range(last_id + 1)))


NO_ENTITIES = EntitySet(FrozenBitMap())
