"""Dependency order for a graph that may have cycles."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

Edges = Mapping[int, Sequence[int]]


def _in_flow_order(starts: Iterable[int], readers: Edges, within: Collection[int]) -> list[int]:
    """Depth first, so that only an edge that closes a cycle points backwards."""
    unseen, finished = set(within), []
    for start in starts:
        if start not in unseen:
            continue
        unseen.remove(start)
        path = [(start, iter(readers[start]))]
        while path:
            for each in path[-1][1]:
                if each in unseen:
                    unseen.remove(each)
                    path.append((each, iter(readers[each])))
                    break
            else:
                finished.append(path.pop()[0])
    return finished[::-1]


def in_dependency_order(
    inputs: Edges, readers: Edges, entries: Iterable[int]
) -> Iterator[list[int]]:
    """Each entity alone, or all of a cycle together (Kosaraju). Edges may lead outside the keys.

    A cycle begins at the first of `entries` that is on it, else where the flow from them meets it.
    """
    ranks = {each: rank for rank, each in enumerate(dict.fromkeys(entries))}
    unplaced = set(inputs)
    for first in _in_flow_order((*ranks, *inputs), readers, inputs):
        if first not in unplaced:
            continue
        unplaced.remove(first)
        group = [first]
        for member in group:
            if around := unplaced.intersection(inputs[member]):
                unplaced -= around
                group += around
        if len(group) > 1:
            start = min(group, key=lambda each: ranks.get(each, len(ranks)))
            group = _in_flow_order([start], readers, group)
        yield group
