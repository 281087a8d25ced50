"""Containers that hold hundreds of thousands of faults in little memory."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import astuple

from model.incidents import Fault, FaultRow

_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(FaultRow).decode


class Shelf(dict[int, Fault]):
    """Faults by id. Only `shelf[id]` and `find` reach those that are packed.

    A packed one takes a quarter of the room, and a microsecond to read.
    """

    def __init__(self) -> None:
        self._packed: dict[int, bytes] = {}

    def __missing__(self, fault_id: int) -> Fault:
        return Fault(*_decode(self._packed[fault_id]))

    def find(self, fault_id: int) -> Fault | None:
        return self[fault_id] if fault_id in self or fault_id in self._packed else None

    def pack(self, fault: Fault) -> None:
        self.pop(fault.id, None)
        self._packed[fault.id] = _encode(astuple(fault))

    def discard(self, fault_id: int) -> None:
        self.pop(fault_id, None)
        self._packed.pop(fault_id, None)


class IdIndex(dict[int, int | list[int]]):
    """Ids by key. Most keys have one, which is kept without a list."""

    def of(self, key: int) -> Sequence[int]:
        found = self.get(key, ())
        return (found,) if isinstance(found, int) else found

    def add(self, key: int, fault_id: int) -> None:
        found = self.get(key)
        if found is None:
            self[key] = fault_id
        elif isinstance(found, int):
            self[key] = [found, fault_id]
        else:
            found.append(fault_id)

    def remove(self, key: int, fault_id: int) -> None:
        found = self[key]
        if isinstance(found, int) or len(found) == 1:
            del self[key]
        else:
            found.remove(fault_id)
