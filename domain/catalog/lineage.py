"""The lineage graph in memory. Deleted entities are no part of it. It may have cycles."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat

from cachetools import LRUCache
from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

from model.catalog import Direction, Entity
from model.values import Ids

_OPPOSITE = {Direction.DOWNSTREAM: Direction.UPSTREAM, Direction.UPSTREAM: Direction.DOWNSTREAM}
_Walk = tuple[Direction, FrozenBitMap]


class _Paths:
    """The shortest paths through a walk's layers. What several share is traced once."""

    def __init__(self, layers: Sequence[BitMap], earlier: Mapping[int, Sequence[int]]) -> None:
        self._layers, self._earlier = layers, earlier
        self._previous: dict[int, int] = {}

    def back_from(self, entity_id: int) -> list[int]:
        """To a seed. Empty if the walk did not reach it."""
        depth = next((n for n, layer in enumerate(self._layers) if entity_id in layer), None)
        if depth is None:
            return []
        path, previous = [entity_id], self._previous
        for layer in reversed(self._layers[:depth]):
            if entity_id not in previous:
                previous[entity_id] = min(filter(layer.__contains__, self._earlier[entity_id]))
            path.append(entity_id := previous[entity_id])
        return path


class Lineage:
    def __init__(self, deleted: BitMap) -> None:
        self._deleted = deleted
        # An edge that both of its ends declare stands twice.
        self._next: dict[Direction, dict[int, list[int]]] = {each: {} for each in Direction}
        self._reaches: LRUCache[_Walk, BitMap] = LRUCache(4096)
        self._paths: LRUCache[_Walk, _Paths] = LRUCache(32)
        self._added: list[tuple[int, int]] = []
        self._cut: dict[Direction, BitMap] = {each: BitMap() for each in Direction}

    def move(self, before: Entity | None, after: Entity) -> None:
        """Take in one entity's edges. Call `settle` before the next walk."""
        down, up = self._next[Direction.DOWNSTREAM], self._next[Direction.UPSTREAM]
        old, new = before.edges if before else set(), after.edges
        for source, target in old - new:
            down[source].remove(target)
            up[target].remove(source)
            self._cut[Direction.DOWNSTREAM].add(source)
            self._cut[Direction.UPSTREAM].add(target)
        for source, target in new - old:
            down.setdefault(source, []).append(target)
            up.setdefault(target, []).append(source)
            if self._reaches:
                self._added.append((source, target))
        if after.is_deleted != (before is not None and before.is_deleted):
            for direction, cut in self._cut.items():
                cut.update([after.id, *self.neighbours(after.id, _OPPOSITE[direction])])
        if old != new or any(self._cut.values()):
            self._paths.clear()

    def settle(self) -> None:
        """Drop each known reach that a removal touches, and extend those that an addition does."""
        if not self._added and not any(self._cut.values()):
            return
        steps = {
            Direction.DOWNSTREAM: self._added,
            Direction.UPSTREAM: [(target, source) for source, target in self._added],
        }
        starts = {each: BitMap(start for start, _ in steps[each]) for each in Direction}
        for (direction, seeds), reach in list(self._reaches.items()):
            if self._cut[direction].intersect(reach) or self._cut[direction].intersect(seeds):
                del self._reaches[direction, seeds]
            elif touched := starts[direction] & reach:
                ends = BitMap(end for start, end in steps[direction] if start in touched)
                for layer in self.walk(direction, ends, reach):
                    reach |= layer
        self._added = []
        for cut in self._cut.values():
            cut.clear()

    def neighbours(self, entity_id: int, direction: Direction) -> Sequence[int]:
        return self._next[direction].get(entity_id, ())

    def copy_of(self, entity_ids: AbstractBitMap, direction: Direction) -> dict[int, Ids]:
        """The neighbours of each, as they are now."""
        neighbours = map(self._next[direction].get, entity_ids, repeat(()))
        return dict(zip(entity_ids, map(tuple, neighbours), strict=True))

    def walk(
        self,
        direction: Direction,
        seeds: Iterable[int],
        avoided: AbstractBitMap | None = None,
        added: Mapping[int, Sequence[int]] | None = None,
    ) -> Iterator[BitMap]:
        """The seeds, then what lies one hop further each time. Each entity comes once.

        `added` has further neighbours, from a change that has yet to commit.
        """
        following = self._next[direction].get
        seen = self._deleted | avoided if avoided else self._deleted.copy()
        layer = BitMap(seeds) - seen
        while layer:
            seen |= layer
            yield layer
            near = list(chain.from_iterable(map(following, layer, repeat(()))))
            if added:
                near += chain.from_iterable(map(added.get, layer, repeat(())))
            layer = BitMap(near) - seen

    def reach(self, direction: Direction, seeds: FrozenBitMap) -> AbstractBitMap:
        """The seeds and all that they lead to. Valid until the next change."""
        reach = self._reaches.get((direction, seeds))
        if reach is None:
            reach = BitMap.union(BitMap(), *self.walk(direction, seeds))
            self._reaches[direction, seeds] = reach
        return reach

    def path(self, direction: Direction, seeds: FrozenBitMap, entity_id: int) -> list[int]:
        """A shortest path from a seed to the entity, or nothing if none leads there."""
        paths = self._paths.get((direction, seeds))
        if paths is None:
            layers = list(self.walk(direction, seeds))
            paths = self._paths[direction, seeds] = _Paths(layers, self._next[_OPPOSITE[direction]])
        return paths.back_from(entity_id)[::-1]

    def between(self, source_id: int, target_id: int) -> list[int]:
        """A shortest path downstream, found without walking beyond it. Empty if there is none."""
        layers = []
        for layer in self.walk(Direction.UPSTREAM, [target_id]):
            layers.append(layer)
            if source_id in layer:
                break
        return _Paths(layers, self._next[Direction.DOWNSTREAM]).back_from(source_id)
