"""Reads Great Expectations' results from files, and leaves the data's own values behind."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from api.ingestion import gx_payloads as gx
from model.checks import MAX_EXAMPLES
from model.errors import Invalid

Validation = gx.Validation[gx.Result]

_MISSING_COLUMN = re.compile(r'The column "[^"\n]*" in BatchData does not exist\.')
_ERROR_CLASS = re.compile(r"^(?:\w+\.)*(\w+(?:Error|Exception))(?=:|$)", re.MULTILINE)


def _from_description(described: Any, file: Path, suite: str | None, dataset: str | None) -> Any:
    """`describe()` leaves out the suite, the asset and the time."""
    if not (suite and dataset):
        raise Invalid("It is from describe(), which names nothing. Give --suite and --dataset.")
    parent, _, name = dataset.rpartition("/")
    results = [
        {**each, "expectation_config": {**each, "type": each.get("expectation_type")}}
        for each in msgspec.convert(described["expectations"], list[dict[str, Any]])
    ]
    meta = {
        "active_batch_definition": {"datasource_name": parent, "data_asset_name": name},
        "validation_time": datetime.fromtimestamp(file.stat().st_mtime, UTC).isoformat(),
    }
    return {"suite_name": suite, "meta": meta, "results": results}


def _validations_in(content: Any) -> list[Any]:
    match content:
        case [_, *_]:
            return list(content)
        case {"run_results": dict(by_id)} if by_id:
            return list(by_id.values())
        case {"validation_results": [only]}:
            return [only]
        case {"validation_results": [_, _, *_]}:
            raise Invalid(
                "describe() does not say which asset each validation is of. "
                "Save a list of to_json_dict() of the checkpoint's run_results."
            )
        case {"results": _} | {"expectations": _}:
            return [content]
    raise Invalid("It holds no validation result of a suite or a checkpoint.")


def read(file: Path, suite: str | None, dataset: str | None) -> list[Validation]:
    try:
        found = [
            _from_description(each, file, suite, dataset)
            if isinstance(each, dict) and "expectations" in each
            else each
            for each in _validations_in(json.loads(file.read_bytes()))
        ]
        return [msgspec.convert(each, Validation) for each in found]
    except OSError as error:
        raise Invalid(f"It cannot be read: {error.strerror}.") from None
    except msgspec.ValidationError as error:
        raise Invalid(f"It is not a result of Great Expectations 1.x: {error}") from None
    except (ValueError, RecursionError) as error:
        raise Invalid(f"It is not JSON: {error}") from None


def _error_without_values(exception: dict[str, Any]) -> str:
    """An error's own words often quote the value that it met."""
    if missing := _MISSING_COLUMN.search(str(exception.get("exception_message"))):
        return missing[0]
    named = _ERROR_CLASS.search(str(exception.get("exception_traceback")))
    return f"It raised {named[1] if named else 'an error'}."


def _sample(values: object) -> object:
    return values[:MAX_EXAMPLES] if isinstance(values, list) else values


def to_send(result: gx.Result, has_examples: bool) -> gx.Result:
    figures, info = result.result or gx.Figures(), None
    observed, unexpected = _sample(figures.observed_value), _sample(figures.partial_unexpected_list)
    if result.success or not has_examples:
        is_type = result.observes_a_type and isinstance(observed, str)
        observed = observed if is_type or isinstance(observed, int | float) else None
        unexpected = None
    if raised := result.exception:
        message = raised.get("exception_message") if has_examples else _error_without_values(raised)
        info = {"raised_exception": True, "exception_message": message}
    figures = replace(figures, observed_value=observed, partial_unexpected_list=unexpected)
    return replace(result, result=figures, exception_info=info)
