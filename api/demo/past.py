"""The weeks before the demo starts, and the incidents that are open when it does."""

from collections.abc import Awaitable, Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import cycle, islice

from api.demo.estate import CHECKS, DATASETS, JOBS, cascade_from, with_checks
from api.demo.grocer import Grocer
from api.demo.parts import Check, Job, oddrn_of

Step = tuple[datetime, Callable[[], Awaitable[None]]]

_DAYS = 28
LENGTH = timedelta(days=_DAYS + 1)
_MINUTE, _HOUR = timedelta(minutes=1), timedelta(hours=1)
_LATE_JOB = JOBS["export_supplier_orders"]
# In turn, so that none fails often enough to be flapping, which would change how it is folded.
_TROUBLES: tuple[list[Job | Check], ...] = (
    cascade_from("load_products"),
    cascade_from("ingest_clicks"),
    [CHECKS["known_region"]],
    cascade_from("load_payments"),
    cascade_from("ingest_van_positions"),
    [CHECKS["unique_order_id"]],
    cascade_from("load_customers"),
    cascade_from("ingest_depot_scans"),
    [JOBS["segment_customers"]],
)
_TROUBLES_A_DAY = (1, 2, 1, 0, 1, 3, 1, 1, 0, 2, 1)


def _trouble(grocer: Grocer, at: datetime, parts: list[Job | Check]) -> Iterator[Step]:
    """It is over within five hours."""
    root, *followers = parts
    yield at, partial(grocer.fail, root)
    if followers:
        yield at + 2 * _MINUTE, partial(grocer.fail, *followers)
    noticed_at = at + grocer.random.triangular(3, 30, 5) * _MINUTE
    yield noticed_at, partial(grocer.take_on, root)
    fixed_at = noticed_at + grocer.random.triangular(25, 200, 35) * _MINUTE
    yield fixed_at, partial(grocer.succeed, *parts)


def _still_open(grocer: Grocer, now: datetime) -> Iterator[Step]:
    """Each is on a branch of its own, so that none is folded into another."""
    yield now - 5 * _HOUR, partial(grocer.fail, JOBS["train_demand_forecast"])
    # A schema change dates from the snapshot before it, and would lead all that failed since.
    yield now - 4 * _HOUR, partial(grocer.declare, DATASETS["raw_customers"])
    changed = DATASETS["raw_customers"]._replace(
        columns="customer_id:bigint email:text postcode:bigint consents:text"
    )
    yield now - 3 * _HOUR, partial(grocer.declare, changed)
    yield now - 112 * _MINUTE, partial(grocer.succeed, JOBS["build_products"])
    yield now - 110 * _MINUTE, partial(grocer.fail, CHECKS["unique_sku"], CHECKS["price_is_set"])
    cascade = cascade_from("load_payments")
    for n, part in enumerate(cascade):
        yield now - (52 - 4 * n) * _MINUTE, partial(grocer.fail, part)
    yield now - 25 * _MINUTE, partial(grocer.fail, cascade[0])
    comment = "The provider rotated its SFTP keys overnight. We have asked them for the new one."
    yield now - 21 * _MINUTE, partial(grocer.take_on, cascade[0], comment)


def steps(grocer: Grocer, now: datetime) -> Iterator[Step]:
    """In order of time."""
    everything = with_checks([*JOBS.values()])
    troubles, counts = cycle(_TROUBLES), cycle(_TROUBLES_A_DAY)
    last_night = now - 7 * _HOUR
    for days_ago in range(_DAYS, 0, -1):
        night = last_night - timedelta(days=days_ago)
        yield night, partial(grocer.succeed, *everything)
        for n, parts in enumerate(islice(troubles, next(counts))):
            at = night + (2 + 6 * n + grocer.random.random()) * _HOUR
            yield from _trouble(grocer, at, parts)
    yield last_night, partial(grocer.succeed, *(it for it in everything if it != _LATE_JOB))
    yield from _still_open(grocer, now)


async def reach_the_present(grocer: Grocer) -> None:
    """What can only be set once the clock has stopped skipping."""
    admin = grocer.admin
    late_job = ("ID", (await admin.entity(oddrn_of(_LATE_JOB)))["id"])
    watch = {"watchesOverdue": True, "cadenceSeconds": 27 * 3_600}
    await admin.do("jobWatchSet", entityId=late_job, input=("JobWatchInput", watch))
    orders = await admin.entity(oddrn_of(DATASETS["raw_orders"]))
    window = {
        "target": {"downstreamOfEntityId": orders["id"]},
        "startsAt": (grocer.clock() + timedelta(days=2)).isoformat(),
        "until": {"hours": 3},
        "reason": "The shop's database moves to a new major version",
    }
    await admin.do("maintenanceWindowCreate", input=("MaintenanceWindowCreateInput", window))
