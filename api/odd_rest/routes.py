from functools import cache
from typing import Any

from api.odd_rest import alerts, collectors, halts
from api.odd_rest.openapi import describe
from api.odd_rest.operations import Operation
from domain.access.session import Session


@cache
def _description() -> dict[str, Any]:
    return describe(OPERATIONS)


async def get_openapi(session: Session) -> dict[str, Any]:
    """This description."""
    return _description()


OPERATIONS = [
    Operation("GET", "/api/alerts/list", alerts.list_alerts),
    Operation("GET", "/api/alerts/counts", alerts.count_alerts),
    Operation("PUT", "/api/alerts/{id}/status", alerts.set_alert_status),
    Operation("GET", "/api/alerts", alerts.page_open_alerts),
    Operation("GET", "/api/alerts/my", alerts.page_my_alerts),
    Operation("GET", "/api/alerts/dependents", alerts.page_dependent_alerts),
    Operation("GET", "/api/alerts/totals", alerts.total_open_alerts),
    Operation("GET", "/api/dataentities/{id}/alerts", alerts.page_entity_alerts),
    Operation("GET", "/api/dataentities/{id}/alerts/list", alerts.list_entity_alerts),
    Operation("GET", "/api/dataentities/{id}/alerts/counts", alerts.count_entity_alerts),
    Operation("GET", "/api/dataentities/{id}/alert_config", halts.get_alert_config),
    Operation("PUT", "/api/dataentities/{id}/alert_config", halts.set_alert_config),
    Operation("POST", "/api/collectors", collectors.create_collector),
    Operation("GET", "/ingestion/entities/degs/children", collectors.list_group_children),
    Operation("GET", "/api/openapi.json", get_openapi),
]
ODD_ROUTES = [operation.route for operation in OPERATIONS]
