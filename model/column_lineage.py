"""Which columns of its inputs an entity reads."""

from model.values import Value

# As a column's name: every column of that input.
EVERY_COLUMN = "*"


class ColumnRead(Value, frozen=True):
    """One input column, as a producer names it."""

    input_oddrn: str
    input_column: str
    # None when the entity as a whole reads it, as a dashboard or a filter does.
    output_column: str | None = None


# A stored read: the input's id, its column and the output column, in folded case.
Read = tuple[int, str, str | None]


class ColumnLineage(Value, frozen=True):
    """All that one source says of one entity."""

    entity_id: int
    source_id: int
    reads: tuple[Read, ...]
