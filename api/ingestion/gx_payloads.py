"""The parts of Great Expectations' results that Tocsin reads.

`tocsin push gx` sends no field but these, so one that is added here leaves users' machines.
"""

from typing import Any, Generic, TypeVar

import msgspec

Item = TypeVar("Item")


class _Part(msgspec.Struct, omit_defaults=True):
    pass


class Kwargs(_Part):
    column: str | int | None = None
    column_a: str | None = msgspec.field(default=None, name="column_A")
    column_b: str | None = msgspec.field(default=None, name="column_B")
    column_list: list[str] | None = None
    row_condition: Any = None
    unexpected_rows_query: str | None = None
    min_value: Any = None
    max_value: Any = None
    value: Any = None
    type_: Any = None

    @property
    def columns(self) -> list[str]:
        named = (self.column, self.column_a, self.column_b, *(self.column_list or ()))
        return [str(each) for each in named if each is not None]


class ExpectationMeta(_Part):
    tocsin_name: str | None = None


class Expectation(_Part):
    type: str
    kwargs: Kwargs | None = None
    meta: ExpectationMeta | None = None
    severity: str | None = None
    description: str | None = None


class Figures(_Part):
    element_count: Any = None
    unexpected_count: Any = None
    observed_value: Any = None
    partial_unexpected_list: Any = None


class Result(_Part):
    expectation_config: Expectation
    success: bool | None = None
    result: Figures | None = None
    exception_info: dict[str, Any] | None = None

    @property
    def exception(self) -> dict[str, Any] | None:
        """`exception_info` is one such object, or a map from each metric to one."""
        info = self.exception_info or {}
        found = (each for each in (info, *info.values()) if isinstance(each, dict))
        return next((each for each in found if each.get("raised_exception")), None)

    @property
    def observes_a_type(self) -> bool:
        return self.expectation_config.type.endswith(("_to_be_of_type", "_to_be_in_type_list"))


class Asset(_Part):
    datasource_name: str
    data_asset_name: str


class RunId(_Part):
    run_name: str | None = None
    run_time: str | None = None


class Markers(_Part):
    ge_load_time: str | None = None


class Meta(_Part):
    active_batch_definition: Asset
    run_id: RunId | None = None
    validation_time: str | None = None
    batch_markers: Markers | None = None


class Validation(_Part, Generic[Item]):
    suite_name: str
    meta: Meta
    results: list[Item]
    # Tocsin's addition: the table that the asset is.
    dataset_oddrn: str | None = None


class Request(_Part, Generic[Item]):
    data_source_oddrn: str
    validations: list[Item] | None = None
