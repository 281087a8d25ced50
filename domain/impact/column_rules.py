"""Follows changed columns through lineage. Wherever it is not told, it assumes the worst."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pyroaring import BitMap

from domain.state.mirror import Mirror
from model.catalog import Direction, EntityKind
from model.column_lineage import EVERY_COLUMN, ColumnLineage, Read
from model.values import Ids

Columns = frozenset[str]
_NONE: Columns = frozenset()
_ALL: Columns = frozenset({EVERY_COLUMN})


def _overlaps(read: str, changed: Columns) -> bool:
    """A nested field changes with what holds it, and the other way round."""
    if read in changed or EVERY_COLUMN in changed or read == EVERY_COLUMN:
        return True
    return any(read.startswith(f"{each}.") or each.startswith(f"{read}.") for each in changed)


class ColumnGraph:
    def __init__(self, mirror: Mirror, statements: Iterable[ColumnLineage]) -> None:
        self._lineage, self._entities = mirror.lineage, mirror.records.entities
        self._deleted = mirror.index.deleted
        # Where sources differ, what any of them says is read is read.
        self._reads: dict[int, tuple[Read, ...]] = {}
        for each in statements:
            self._reads[each.entity_id] = self._reads.get(each.entity_id, ()) + each.reads
        self._stated: dict[int, tuple[Ids, Ids]] = {}

    def _below(self, entity_id: int) -> set[int]:
        near = self._lineage.neighbours(entity_id, Direction.DOWNSTREAM)
        return {each for each in near if each not in self._deleted}

    def _input_ids(self, reader_id: int) -> set[int]:
        return {read[0] for read in self._reads.get(reader_id, ())}

    def _fed(self, reader_id: int, input_id: int, changed: Columns) -> Columns:
        return frozenset(
            output or EVERY_COLUMN
            for read_id, column, output in self._reads[reader_id]
            if read_id == input_id and _overlaps(column, changed)
        )

    def _stated_outputs(self, job_id: int) -> tuple[Ids, Ids]:
        """A job's reading is stated on the datasets that it writes: those, and what they name."""
        job = self._entities[job_id]
        if job.kind is EntityKind.JOB or any(each.output_ids for each in job.declarations):
            outputs = tuple(self._below(job_id))
            named = set[int]().union(*map(self._input_ids, outputs))
            # One that is named itself, as a dbt model is, is a dataset too.
            if job_id not in named:
                return outputs, tuple(named)
        return (), ()

    def _steps(self, input_id: int, changed: Columns) -> Iterator[tuple[int, int, Columns]]:
        """Each as a direct reader, itself or what it writes, and the columns that change there."""
        for reader_id in self._below(input_id):
            if reader_id not in self._stated:
                self._stated[reader_id] = self._stated_outputs(reader_id)
            outputs, named = self._stated[reader_id]
            if reader_id in self._reads and input_id in self._input_ids(reader_id):
                yield reader_id, reader_id, self._fed(reader_id, input_id, changed)
            elif input_id in named:
                for each in outputs:
                    fed = self._fed(each, input_id, changed) if each in self._reads else _ALL
                    yield reader_id, each, fed
            else:
                yield reader_id, reader_id, _ALL

    def affected_by(self, dataset_id: int, columns: Columns) -> Iterator[BitMap]:
        """A hop at a time. An entity comes again if more of its columns turn out to change."""
        waiting = {dataset_id: columns}
        known = defaultdict(lambda: _NONE, waiting)
        while waiting:
            layer, waiting, found = waiting, {}, BitMap()
            for input_id, changed in layer.items():
                for reader_id, fed_id, fed in self._steps(input_id, changed):
                    if fed:
                        found.update((reader_id, fed_id))
                        if EVERY_COLUMN not in known[fed_id] and (fresh := fed - known[fed_id]):
                            known[fed_id] |= fresh
                            waiting[fed_id] = waiting.get(fed_id, _NONE) | fresh
            yield found
