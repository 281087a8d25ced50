"""Times, durations and lists of names, in words."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from channels.text import inert
from model.text import counted

MAX_NAMES = 10
_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))


def and_more(count: int) -> str:
    return f"and {count:,} more"


def moment(at: datetime) -> str:
    at = at.astimezone(UTC)
    return f"{at.day} {at:%b %Y, %H:%M} UTC"


def duration(length: timedelta) -> str:
    """The largest unit and the next, such as "2 days 3 hours"."""
    left = int(max(length.total_seconds(), 0))
    parts: list[tuple[int, str]] = []
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count or parts:
            parts.append((count, unit))
    return " ".join(counted(*part) for part in parts[:2] if part[0]) or "under a second"


def lasted(length: timedelta | None) -> str | None:
    return duration(length) if length and length >= timedelta(seconds=1) else None


def listed(names: Sequence[str], total: int, width: int) -> str:
    """Whole names while they fit, so that no later cut takes "and N more"."""
    shown = [inert(name, width // 4 + 1) for name in names[:MAX_NAMES]]
    while len(shown) > 1 and len(", ".join(shown)) > width * 3 // 4:
        shown.pop()
    left = max(total, len(names)) - len(shown)
    if not shown:
        return f"{left:,}" if left else ""
    return ", ".join(shown) + (f" {and_more(left)}" if left else "")
