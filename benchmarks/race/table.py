"""Judges each row, and lays the rows out as Markdown."""

from typing import Any

from benchmarks.race.rows import RATE, TENTH, Figure, Row
from benchmarks.race.track import Entry, Outcome

_COLUMNS = ("Work", "Tocsin", "Against", "Ratio", "Target", "Result", "Limit here")
FAILED = "failed"


def entries(row: Row) -> list[Entry]:
    return [(each.who, each.work) for each in (row.ours, *row.theirs, row.limit) if each]


def _number(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def _times(ratio: float) -> str:
    return f"{_number(ratio)}x faster" if ratio >= 1 else f"{_number(1 / ratio)}x slower"


def _target(row: Row) -> str:
    if row.times is None:
        return f"under {row.under:,}{row.unit}" if row.under else ""
    if row.times == 1:
        return "no slower"
    return f"{row.times:g}x faster" if row.times > 1 else f"at most {1 / row.times:g}x slower"


def _difference(ours: Any, theirs: Any) -> str:
    """The first place where they differ."""
    if isinstance(ours, list | tuple) and len(ours) == len(theirs):
        return next(_difference(a, b) for a, b in zip(ours, theirs, strict=True) if a != b)
    if isinstance(ours, dict) and ours.keys() == theirs.keys():
        name = next(name for name in ours if ours[name] != theirs[name])
        return f"`{name}`: {_difference(ours[name], theirs[name])}"
    if isinstance(ours, list):
        return f"{len(ours)} items against {len(theirs)}"
    return f"{ours} against {theirs}"


class Table:
    def __init__(self, outcomes: dict[Entry, Outcome]) -> None:
        self._outcomes = outcomes
        self.problems: dict[str, None] = {}
        self.notes: dict[str, None] = {}

    def _outcome(self, figure: Figure) -> Outcome:
        return self._outcomes.get((figure.who, figure.work), {})

    def _value(self, figure: Figure) -> float | None:
        outcome = self._outcome(figure)
        if "note" in outcome:
            self.notes[f"`{figure.work}`: {outcome['note']}"] = None
        if figure.name not in outcome:
            reason = outcome.get("failure", "not run")
            self.problems[f"{figure.who}, `{figure.work}`: {reason}"] = None
        return outcome.get(figure.name)

    def _agree(self, ours: Figure, theirs: Figure) -> bool:
        mine, other = (self._outcome(each).get("answers") for each in (ours, theirs))
        if theirs.who == TENTH or mine == other:
            return True
        if mine and other:
            where = _difference(mine, other)
            self.problems[f"{theirs.who}, `{ours.work}`: other answers, first {where}"] = None
        return False

    def cells(self, row: Row) -> list[str]:
        """A row with a figure missing or an answer that differs has no ratio and meets nothing."""
        ours, limit = self._value(row.ours), row.limit and self._value(row.limit)
        theirs = {each: it for each in row.theirs if (it := self._value(each)) is not None}
        agreements = [self._agree(row.ours, each) for each in theirs]
        ratio = None
        if ours is None or len(theirs) < len(row.theirs) or not all(agreements):
            result = FAILED
        else:
            if theirs:
                is_rate = row.unit == RATE
                ratio = ours / max(theirs.values()) if is_rate else min(theirs.values()) / ours
            result = self._result(row, ours, ratio)
        return [
            row.title,
            "" if ours is None else _number(ours) + row.unit,
            "; ".join(f"{it.label or it.who}: {_number(theirs[it])}{row.unit}" for it in theirs),
            _times(ratio) if ratio else "",
            _target(row),
            result,
            f"{_number(limit)}{row.unit}, {row.limit.label}" if limit else "",
        ]

    def _result(self, row: Row, ours: float, ratio: float | None) -> str:
        if row.unit == RATE and (void := self._outcome(row.ours).get("void")):
            return f"**missed**: {void}" if row.times else f"does not count: {void}"
        if not (row.times or row.under):
            return ""
        is_met = ratio >= row.times if row.times else ours < row.under
        return "met" if is_met else "**missed**"

    def section(self, rows: list[Row]) -> str:
        """Without the columns that no row fills."""
        body = [self.cells(row) for row in rows]
        filled = [n for n in range(len(_COLUMNS)) if any(cells[n] for cells in body)]
        head, *lines = (f"| {' | '.join(it[n] for n in filled)} |" for it in (_COLUMNS, *body))
        return "\n".join([head, "|---" * len(filled) + "|", *lines])
