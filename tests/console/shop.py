"""A shop's warehouse, for pages that need something believable to show.

load_orders -> raw_orders -> clean_orders -> orders -> sum_revenue -> revenue -> Daily revenue
                                                   \\-> export_crm
"""

from datetime import timedelta

from tests.checking import in_suite
from tests.console.browsing import MARKUP
from tests.odd import SOURCE, column, dashboard, job, oddrn, run, stamp, table

REFUSED = (
    "Connection refused by shop-db:5432\n"
    "Traceback (most recent call last):\n"
    '  File "dags/orders.py", line 41, in extract\n'
    "psycopg.OperationalError: the database system is starting up"
)
LOG_URL = "https://airflow.example.com/runs/7/log"
RUNBOOK_URL = "https://wiki.example.com/runbooks/orders"
LONG = "long_" * 80


def orders(total="numeric"):
    columns = [
        column("orders", "id", "bigint", is_nullable=False, is_primary_key=True),
        column("orders", "total", total, description="With tax, in euros"),
        "sku",
    ]
    return table("orders", columns, owner="analytics", tags=["gold"], description="One row a sale")


async def open_shop(admin):
    await admin.register(SOURCE, "Warehouse")
    await admin.ingest(
        job("load_orders", [], ["raw_orders"], owner="ingestion"),
        table("raw_orders", ["id"]),
        job("clean_orders", ["raw_orders"], ["orders"], owner="analytics"),
        orders(),
        job("sum_revenue", ["orders"], ["revenue"], owner="finance"),
        job("export_crm", ["orders"]),
        table("revenue", ["day"]),
        dashboard("Daily revenue", ["revenue"], owner="finance"),
        job("load_stock"),
        *(in_suite(name) for name in ("unique_sku", "fresh_orders", "total_is_positive")),
    )
    await admin.do("entityRunbookSet", entityId=await admin.id_of("load_orders"), url=RUNBOOK_URL)


async def report(admin, name, status, seconds=240, **fields):
    """A run that begins now."""
    clock = admin.server.clock
    began = clock.now
    clock.advance(seconds=seconds)
    given = {"jobOddrn": oddrn(name), "runId": f"scheduled_{began:%H%M%S}", "status": status}
    given |= {"startedAt": stamp(began), "endedAt": stamp(clock.now), **fields}
    await admin.do("runsReport", input={"dataSourceOddrn": SOURCE, "runs": [given]})


async def run_hourly(admin, name, count=20):
    now = admin.server.clock.now
    ends = [now - timedelta(hours=n + 1) for n in range(count)]
    await admin.ingest(
        *(
            run(name, "SUCCESS", end, end - timedelta(seconds=420 + n * 37 % 90))
            for n, end in enumerate(ends)
        )
    )


async def break_the_load(admin):
    await report(admin, "load_orders", "FAILED", reason=REFUSED, logUrl=LOG_URL, trigger="cron")
    await report(admin, "clean_orders", "FAILED", reason="raw_orders has no partition for today")
    await report(admin, "sum_revenue", "FAILED", reason="division by zero", severity="WARN")


async def alert_on(admin, name, **wanted):
    selection = "id incident { id }"
    found = await admin.alerts(selection=selection, entityIds=[await admin.id_of(name)], **wanted)
    return found[0]


def planted(item):
    """With markup in all that a producer says of an entity."""
    said = {"name": MARKUP + LONG, "owner": MARKUP, "description": MARKUP}
    return item | said | {"tags": [{"name": MARKUP}]}
