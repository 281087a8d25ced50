"""One event, or an array of them, which may come from several sources."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from api.ingestion.openlineage.events import FORMAT, as_batch
from api.ingestion.openlineage.payloads import Event
from api.ingestion.parsing import read_envelope, read_items
from model.reports import Batch
from model.text import parse_time

_EVENT = msgspec.json.Decoder(Event)
_JOINED = ("patches", "runs", "column_lineage", "deletions")


class Events(NamedTuple):
    received: int
    batches: list[Batch]


def parse_event(body: bytes) -> Batch:
    return as_batch("event", read_envelope(body, Event))


def _joined(batches: Sequence[Batch]) -> Batch:
    lists = {name: tuple(chain(*(getattr(each, name) for each in batches))) for name in _JOINED}
    return replace(batches[-1], **lists)


def parse_events(body: bytes) -> Events:
    """They apply in order of time. Those that cannot be read come last, as a batch of problems."""
    raws = read_envelope(body, list[msgspec.Raw])
    read, problems = read_items(
        "events", raws, _EVENT, lambda place, it: (parse_time(it.event_time), as_batch(place, it))
    )
    by_source = defaultdict(list)
    for _, batch in sorted(read, key=lambda each: each[0]):
        by_source[batch.source_oddrn, batch.execution and batch.execution.key].append(batch)
    batches = list(map(_joined, by_source.values()))
    return Events(len(raws), [*batches, Batch(FORMAT, problems=problems)] if problems else batches)
