from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from model.errors import Refusal


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a mutation's payload is read from."""

    value: Any
    user_errors: Sequence[Refusal] = ()
