"""What the parsers share: one bad item is a problem, and the rest are still read."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec

from api.bodies import storable_json
from model.errors import Invalid, LimitExceeded
from model.reports import Problem
from model.text import MAX_NAME, clean

MAX_NESTING = 64
MAX_ITEMS = 250_000

T = TypeVar("T")
Item = TypeVar("Item")


class _Identified(msgspec.Struct):
    oddrn: str


def read_envelope(body: bytes, envelope_type: type[T]) -> T:
    try:
        return msgspec.json.decode(storable_json(body), type=envelope_type)
    except msgspec.DecodeError as error:
        raise Invalid(f"The body cannot be read: {error}") from None
    except RecursionError:
        raise Invalid(f"The body is nested too deeply. The limit is {MAX_NESTING}.") from None


def _oddrn_in(raw: msgspec.Raw) -> str | None:
    try:
        return clean(msgspec.json.decode(raw, type=_Identified).oddrn, MAX_NAME)
    except msgspec.DecodeError:
        return None


def read_items(
    key: str,
    raws: Sequence[msgspec.Raw] | None,
    decoder: msgspec.json.Decoder[Item],
    convert: Callable[[str, Item], T],
) -> tuple[list[T], tuple[Problem, ...]]:
    if not raws:
        raise Invalid(f"`{key}` is missing or empty.")
    if len(raws) > MAX_ITEMS:
        raise LimitExceeded(f"`{key}` has over {MAX_ITEMS:,} items. Send them in smaller batches.")
    read, problems = [], []
    for n, raw in enumerate(raws):
        place = f"{key}[{n}]"
        try:
            read.append(convert(place, decoder.decode(raw)))
        except (msgspec.DecodeError, Invalid) as error:
            problems.append(Problem(place, clean(str(error), MAX_NAME), _oddrn_in(raw)))
    return read, tuple(problems)


def check_nesting(value: dict[str, Any], name: str) -> None:
    level: list[Any] = [value]
    for _ in range(MAX_NESTING):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
        if not level:
            return
    raise Invalid(f"`{name}` is nested deeper than {MAX_NESTING} levels.")
