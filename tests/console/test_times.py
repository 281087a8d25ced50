from datetime import UTC, datetime

from tests.odd import run


async def test_a_time_is_in_the_readers_zone_and_names_it(admin, browse):
    # The browser is in Lisbon, which differs from UTC only in summer.
    await admin.ingest(run("load", "FAILED", datetime(2026, 7, 4, 23, 30, tzinfo=UTC)))
    tab = await browse(admin, "/alerts/alert_1")
    await tab.sees("5 Jul 2026, 00:30 WEST")
