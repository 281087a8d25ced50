"""The two ways to a list: walking an index in the list's order, and gathering every match."""

from typing import Any

from msgspec.structs import replace
from pyroaring import AbstractBitMap

from model.alerts import AlertStatus
from model.values import Value
from persistence.alert_criteria import Criteria, as_sql


class Plan(Value, frozen=True):
    # How many rows a page may walk past before it gathers instead. None for any number.
    steps: int | None = None
    # The only entities that have a match, if there are few enough to gather by.
    entity_ids: AbstractBitMap | None = None


WALKING, GATHERING = Plan(), Plan(steps=0)


def bounded(criteria: Criteria, last_id: int) -> tuple[str, dict[str, Any]]:
    """It stops at `last_id`, the last alert that the caller's copy of the catalog accounts for."""
    condition, parameters = as_sql(criteria)
    # "+ 0" keeps the planner off the primary key.
    return f"{condition} AND alerts.id + 0 <= :last_id", {**parameters, "last_id": last_id}


def gathered(
    criteria: Criteria, last_id: int, plan: Plan, also: str = "true"
) -> tuple[str, dict[str, Any]]:
    """What follows FROM to give every match as a row of `alerts`, and its parameters."""
    if plan.entity_ids is not None:
        condition, parameters = bounded(replace(criteria, within=None), last_id)
        rows = f"""
            unnest(CAST(:entity_ids AS integer[])) AS wanted (entity), LATERAL (
                SELECT * FROM alerts
                WHERE entity_id = wanted.entity AND {condition} AND {also} OFFSET 0
            ) AS alerts
        """
        return rows, {**parameters, "entity_ids": list(plan.entity_ids)}
    if criteria.is_dated and not criteria.statuses:
        # The indexes of time begin with the status.
        criteria = replace(criteria, statuses=tuple(AlertStatus))
    condition, parameters = bounded(criteria, last_id)
    return f"alerts WHERE {condition} AND {also}", parameters
