"""One client's pages, counts and writes, to be compared between an estate and a tenth of it."""

from functools import partial

from benchmarks.race import writes
from benchmarks.race.pages import Pages
from benchmarks.race.sustained import BATCH
from benchmarks.race.tocsin import Tocsin
from benchmarks.race.track import Outcome
from benchmarks.race.views import Views
from benchmarks.timing import median_ms

_SEARCH = '{ entities(filter: {search: "job_123"}) { totalCount nodes { name } } }'
TITLES = {
    "page": "A page",
    "count": "A page with `totalCount`",
    "views": "The view counts and downstream page",
    "since": "The same with `since`",
    "common": "The same with `search`, for a common word",
    "rare": "The same with `search`, for one table",
    "entities": "Entity search",
    "report": "One failure report",
    "batch": "1,000 failure reports",
    "resolve": "Resolving one alert",
}


async def measure(tocsin: Tocsin, pages: Pages, views: Views) -> Outcome:
    return {
        "page": (await pages.varied(is_alone=True))["one client"],
        "count": (await pages.varied("totalCount", is_alone=True))["one client"],
        "views": (await views.measure(every=5))["median"],
        "since": await views.narrowed(since="2026-10-22T00:00:00Z"),
        "common": await views.narrowed(search="deadlock"),
        "rare": await views.narrowed(search="table_1234"),
        "entities": await median_ms(partial(tocsin.server.ask, _SEARCH), 9),
        "report": await median_ms(tocsin.report, 200),
        "batch": await median_ms(partial(tocsin.report_many, BATCH), 5),
        "resolve": (await writes.resolve(tocsin))["median"],
    }
