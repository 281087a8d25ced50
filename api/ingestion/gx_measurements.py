"""What one expectation measured."""

import json
from typing import Any

from api.ingestion import gx_payloads as gx
from model.checks import MAX_EXAMPLES, CheckKind, Measurement
from model.text import MAX_NAME, clean, clean_optional

_LARGEST = 1e100
_KINDS = {
    f"expect_{name}": kind
    for kind, names in {
        CheckKind.UNIQUE: ("column_values_to_be_unique", "compound_columns_to_be_unique"),
        CheckKind.NOT_NULL: ("column_values_to_not_be_null",),
        CheckKind.ACCEPTED_VALUES: ("column_values_to_be_in_set", "column_values_to_not_be_in_set"),
        CheckKind.RANGE: ("column_values_to_be_between",),
        CheckKind.PATTERN: tuple(
            f"column_values_to_{verb}_{pattern}"
            for verb in ("match", "not_match")
            for pattern in ("regex", "regex_list", "like_pattern", "like_pattern_list")
        ),
        CheckKind.ROW_COUNT: ("table_row_count_to_be_between", "table_row_count_to_equal"),
    }.items()
    for name in names
}


def _number(value: object) -> float | None:
    """A figure that is no usable number is left out: it must not cost the alert."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if abs(value) < _LARGEST else None


def _text(value: Any) -> str:
    return clean(value if isinstance(value, str) else json.dumps(value), MAX_NAME)


def _examples(result: gx.Result, figures: gx.Figures) -> tuple[str, ...]:
    """An observed value that is no number is from the data, and messages mask only examples."""
    values, observed = figures.partial_unexpected_list, figures.observed_value
    if not values and not result.observes_a_type:
        values = [observed] if isinstance(observed, str) else observed
    return tuple(map(_text, values[:MAX_EXAMPLES])) if isinstance(values, list) else ()


def measure(result: gx.Result) -> Measurement:
    if result.exception:
        return Measurement(could_not_execute=True)
    expectation, figures = result.expectation_config, result.result or gx.Figures()
    kwargs, kind = expectation.kwargs or gx.Kwargs(), _KINDS.get(expectation.type, CheckKind.CUSTOM)
    value, failed = _number(figures.observed_value), _number(figures.unexpected_count)
    if kwargs.unexpected_rows_query:
        value, failed = None, value
    elif "_distinct_values_" in expectation.type:
        # These count values, not rows.
        failed = None
    low, high = (
        _number(kwargs.value if bound is None else bound)
        for bound in (kwargs.min_value, kwargs.max_value)
    )
    # Bounds on each row say nothing of how many rows may break them.
    has_bounds = value is not None or kind is CheckKind.RANGE
    is_type = result.observes_a_type and isinstance(figures.observed_value, str)
    return Measurement(
        # Without figures it may be an error that describe() left out, so no rows are blamed.
        kind=CheckKind.CUSTOM if value is None and failed is None else kind,
        column=clean_optional(", ".join(kwargs.columns), MAX_NAME),
        failed_count=failed,
        row_count=_number(figures.element_count),
        value=value,
        minimum=low if has_bounds else None,
        maximum=high if has_bounds else None,
        expected=_text(kwargs.type_) if is_type and kwargs.type_ else None,
        observed=_text(figures.observed_value) if is_type else None,
        examples=() if result.success else _examples(result, figures),
    )
