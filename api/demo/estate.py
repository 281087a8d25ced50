"""An online grocer's data platform: nightly batches, and micro-batches that run all day."""

from typing import Any

from api.demo.parts import Check, Dashboard, Dataset, Job, Part, Source

PLATFORM, ANALYTICS, FINANCE = "Data Platform", "Analytics", "Finance"
GROWTH, LOGISTICS, FORECASTING = "Growth", "Logistics", "Forecasting"

AIRFLOW = Source("Airflow", "//airflow/host/airflow.grocer.example", "Pipelines")
DBT = Source("dbt", "//dbt/host/dbt.grocer.example", "Pipelines")
SPARK = Source("Spark Streaming", "//spark/host/spark.grocer.example", "Streaming")
KAFKA = Source("Kafka", "//kafka/host/kafka.grocer.example", "Streaming")
WAREHOUSE = Source("Warehouse", "//snowflake/host/warehouse.grocer.example", "Warehouse")
SUPERSET = Source("Superset", "//superset/host/bi.grocer.example", "Reporting")
SOURCES = (AIRFLOW, DBT, SPARK, KAFKA, WAREHOUSE, SUPERSET)

_TOPICS = {
    "web.clicks": "visitor_id:text page:text at:timestamp",
    "vans.positions": "van_id:bigint latitude:numeric longitude:numeric at:timestamp",
    "depots.scans": "sku:text depot:text quantity:bigint at:timestamp",
}
_TABLES = {
    "raw_orders": "order_id:bigint customer_id:bigint total:numeric placed_at:timestamp",
    "raw_payments": "payment_id:text order_id:bigint amount:numeric settled_at:timestamp",
    "raw_customers": "customer_id:bigint email:text postcode:text marketing_opt_in:bool",
    "raw_products": "sku:text title:text price:numeric supplier:text",
    "fct_orders": "order_id:bigint customer_id:bigint basket_value:numeric slot:text",
    "fct_payments": "payment_id:text order_id:bigint net_amount:numeric settled_at:timestamp",
    "dim_customers": "customer_id:bigint region:text is_contactable:bool",
    "dim_products": "sku:text title:text price:numeric aisle:text",
    "daily_revenue": "day:timestamp revenue:numeric refunds:numeric",
    "ledger_entries": "entry_id:bigint account:text amount:numeric",
    "vat_returns": "period:text rate:numeric amount_due:numeric",
    "customer_segments": "customer_id:bigint segment:text",
    "demand_forecast": "sku:text day:timestamp units:numeric",
    "supplier_orders": "supplier:text sku:text units:bigint",
    "raw_clicks": "visitor_id:text page:text at:timestamp",
    "fct_sessions": "session_id:text visitor_id:text page_count:bigint",
    "campaign_attribution": "campaign:text session_id:text weight:numeric",
    "recommendations": "visitor_id:text sku:text score:numeric",
    "van_positions": "van_id:bigint latitude:numeric longitude:numeric",
    "delivery_etas": "order_id:bigint van_id:bigint due_at:timestamp",
    "late_deliveries": "order_id:bigint minutes_late:bigint",
    "stock_movements": "sku:text depot:text quantity:bigint",
    "stock_levels": "sku:text depot:text on_hand:bigint",
    "shop_availability": "sku:text is_available:bool",
    "picking_lists": "order_id:bigint depot:text sku:text",
}
_TAGS = {
    "tier-1": "fct_orders fct_payments daily_revenue ledger_entries stock_levels delivery_etas",
    "pii": "raw_customers dim_customers customer_segments",
    "customer-facing": "recommendations shop_availability late_deliveries",
}
# Each job comes after those that it reads from: its inputs, its output and its usual seconds.
_JOBS = (
    (AIRFLOW, "load_orders", PLATFORM, "", "raw_orders", 540),
    (AIRFLOW, "load_payments", PLATFORM, "", "raw_payments", 260),
    (AIRFLOW, "load_customers", PLATFORM, "", "raw_customers", 180),
    (AIRFLOW, "load_products", PLATFORM, "", "raw_products", 95),
    (DBT, "build_orders", ANALYTICS, "raw_orders", "fct_orders", 310),
    (DBT, "build_payments", ANALYTICS, "raw_payments", "fct_payments", 140),
    (DBT, "build_customers", ANALYTICS, "raw_customers", "dim_customers", 85),
    (DBT, "build_products", ANALYTICS, "raw_products", "dim_products", 40),
    (DBT, "build_revenue", FINANCE, "fct_payments fct_orders", "daily_revenue", 120),
    (AIRFLOW, "reconcile_ledger", FINANCE, "fct_payments", "ledger_entries", 220),
    (AIRFLOW, "prepare_vat_returns", FINANCE, "ledger_entries", "vat_returns", 75),
    (DBT, "segment_customers", GROWTH, "dim_customers fct_orders", "customer_segments", 200),
    (AIRFLOW, "train_demand_forecast", FORECASTING, "fct_orders", "demand_forecast", 780),
    (AIRFLOW, "export_supplier_orders", LOGISTICS, "", "supplier_orders", 65),
    (SPARK, "ingest_clicks", PLATFORM, "web.clicks", "raw_clicks", 4),
    (SPARK, "build_sessions", ANALYTICS, "raw_clicks", "fct_sessions", 4),
    (SPARK, "attribute_campaigns", GROWTH, "fct_sessions", "campaign_attribution", 3),
    (SPARK, "refresh_recommendations", GROWTH, "fct_sessions", "recommendations", 4),
    (SPARK, "ingest_van_positions", PLATFORM, "vans.positions", "van_positions", 2),
    (SPARK, "estimate_arrivals", ANALYTICS, "van_positions", "delivery_etas", 4),
    (SPARK, "flag_late_deliveries", LOGISTICS, "delivery_etas", "late_deliveries", 2),
    (SPARK, "ingest_depot_scans", PLATFORM, "depots.scans", "stock_movements", 3),
    (SPARK, "build_stock_levels", ANALYTICS, "stock_movements", "stock_levels", 4),
    (SPARK, "publish_availability", GROWTH, "stock_levels", "shop_availability", 2),
    (SPARK, "plan_picking", LOGISTICS, "stock_levels", "picking_lists", 4),
)
_DASHBOARDS = (
    ("Revenue", FINANCE, "daily_revenue"),
    ("Month-end close", FINANCE, "ledger_entries vat_returns"),
    ("Weekly trading", ANALYTICS, "daily_revenue dim_products customer_segments"),
    ("Campaign performance", GROWTH, "campaign_attribution"),
    ("Fleet status", LOGISTICS, "delivery_etas late_deliveries"),
    ("Depot operations", LOGISTICS, "stock_levels picking_lists"),
)


def _rows(kind: str, column: str, failed: int, rows: int, *examples: str) -> dict[str, Any]:
    counts = {"failedCount": failed, "rowCount": rows}
    return {"kind": kind, "column": column, "examples": examples, **counts}


def _age(seconds: int, at_most: int) -> dict[str, Any]:
    return {"kind": "FRESHNESS", "value": seconds, "maximum": at_most}


_NO_ROWS = {"kind": "ROW_COUNT", "value": 0, "minimum": 500, "previousValue": 8_412}
_CHECKS = (
    ("unique_order_id", "fct_orders", "FAIL", _rows("UNIQUE", "order_id", 214, 48_310, "7731902")),
    ("payments_are_fresh", "fct_payments", "CRITICAL", _age(29_400, 21_600)),
    ("known_region", "dim_customers", "WARN", _rows("ACCEPTED_VALUES", "region", 37, 91_204, "??")),
    ("unique_sku", "dim_products", "FAIL", _rows("UNIQUE", "sku", 12, 18_460, "KX-204", "DA-77")),
    ("price_is_set", "dim_products", "WARN", _rows("NOT_NULL", "price", 148, 18_460)),
    ("sessions_keep_coming", "fct_sessions", "FAIL", _NO_ROWS),
    ("etas_are_fresh", "delivery_etas", "CRITICAL", _age(420, 120)),
    ("stock_is_fresh", "stock_levels", "FAIL", _age(960, 300)),
)


def _tags_of(name: str) -> tuple[str, ...]:
    return tuple(tag for tag, names in _TAGS.items() if name in names.split())


DATASETS = {
    **{
        name: Dataset(KAFKA, name, PLATFORM, columns, kind="KAFKA_TOPIC")
        for name, columns in _TOPICS.items()
    },
    **{
        output: Dataset(WAREHOUSE, output, team, _TABLES[output], _tags_of(output))
        for _, _, team, _, output, _ in _JOBS
    },
}


def _datasets(names: str) -> tuple[Dataset, ...]:
    return tuple(DATASETS[name] for name in names.split())


JOBS = {
    name: Job(source, name, team, _datasets(inputs), DATASETS[output], seconds)
    for source, name, team, inputs, output, seconds in _JOBS
}
_WRITERS = {job.output.name: job for job in JOBS.values()}
CHECKS = {
    name: Check(_WRITERS[table].source, name, DATASETS[table], f"{table} checks", severity, figures)
    for name, table, severity, figures in _CHECKS
}
PARTS: tuple[Part, ...] = (
    *DATASETS.values(),
    *JOBS.values(),
    *CHECKS.values(),
    *(Dashboard(SUPERSET, name, team, _datasets(inputs)) for name, team, inputs in _DASHBOARDS),
)


def with_checks(jobs: list[Job]) -> list[Job | Check]:
    """In the order in which they run."""
    parts: list[Job | Check] = []
    for job in jobs:
        parts += [job, *(check for check in CHECKS.values() if check.dataset == job.output)]
    return parts


def cascade_from(root: str) -> list[Job | Check]:
    jobs = [JOBS[root]]
    for job in JOBS.values():
        if any(earlier.output in job.inputs for earlier in jobs):
            jobs.append(job)
    return with_checks(jobs)
