"""Who runs when. No two servers are up at once."""

from dataclasses import replace
from functools import partial

from benchmarks.cache import KeptEstate, scratch
from benchmarks.load import webhook
from benchmarks.peers import alerta, alertmanager, by_hand, plain, postgraphile
from benchmarks.race import export, fanout, growth, process, sustained, writes
from benchmarks.race.delivery import Calls
from benchmarks.race.pages import Pages
from benchmarks.race.rows import (
    ALERTA,
    ALERTMANAGER,
    LIMIT,
    POSTGRAPHILES,
    SQL,
    TENTH,
    TOCSIN,
)
from benchmarks.race.tocsin import Tocsin, on_a_copy
from benchmarks.race.track import Heat, Lane, Outcome, Track
from benchmarks.race.views import Views

_PAGES = ("pages", "counts", "repeated")
_ON_ONE_COPY = (
    *("process", *_PAGES, "views", "export", "memory", "growth", "resolve"),
    *("fanout", "stream", "crowd", "resend", "webhook"),
)


def _tenth(track: Track) -> KeptEstate:
    return replace(track.estate, scale=track.estate.scale / 10)


async def _webhook_latency(tocsin: Tocsin) -> Outcome:
    calls = Calls()
    async with webhook(calls.note) as url:
        await tocsin.add_default_channel(url)
        await tocsin.server.until_quiet(2)
        return await calls.latency(tocsin.report)


async def _tocsin(lane: Lane, estate: KeptEstate) -> None:
    """In this order, since answers are compared, and the later works change them."""
    seconds = lane.track.seconds
    async with on_a_copy(estate) as tocsin:

        async def peak_memory() -> Outcome:
            return {"memory": tocsin.server.peak_megabytes()}

        async def crowd() -> Outcome:
            return await fanout.one_event(tocsin, fanout.CROWD) | await peak_memory()

        pages, views = Pages(tocsin, seconds), Views(tocsin, seconds)
        await lane.run("process", partial(process.measure, tocsin, seconds))
        await lane.prepare([*_PAGES, "growth"], pages.walk)
        await lane.prepare(["views"], views.answer)
        await lane.run("repeated", pages.repeated)
        await lane.run("pages", pages.varied)
        await lane.run("counts", partial(pages.varied, "totalCount"))
        await lane.run("views", views.measure)
        await lane.run("export", partial(export.measure, tocsin))
        await lane.run("memory", peak_memory)
        await lane.run("growth", partial(growth.measure, tocsin, pages, views))
        await lane.run("resolve", partial(writes.resolve, tocsin))
        await lane.run("fanout", partial(fanout.one_event, tocsin, fanout.USUAL))
        await lane.run("stream", partial(fanout.stream, tocsin, seconds))
        await lane.run("crowd", crowd)
        await lane.run("resend", partial(writes.resend, tocsin, seconds))
        await lane.run("webhook", partial(_webhook_latency, tocsin))


async def _sustained(work: str, size: int, lane: Lane) -> None:
    async with on_a_copy(lane.track.estate) as tocsin:
        await lane.run(work, partial(sustained.measure, tocsin, size, lane.track.hold_seconds))


async def _bare_writes(lane: Lane) -> None:
    await lane.run("sockets", fanout.raw_sends)
    async with scratch(lane.track.estate.folder("estate")) as folder:
        await lane.run("copy", partial(writes.plain_copy, folder / "data"))


async def _ready(track: Track) -> None:
    await track.estate.ready()


async def _plain(track: Track) -> None:
    await plain.loaded(track.estate)


HEATS = [
    Heat(TOCSIN, _ON_ONE_COPY, lambda lane: _tocsin(lane, lane.track.estate), _ready),
    Heat(
        TENTH,
        ("growth",),
        lambda lane: _tocsin(lane, _tenth(lane.track)),
        lambda track: _tenth(track).ready(),
    ),
    *(
        Heat(
            who,
            (*_PAGES, "fanout"),
            partial(postgraphile.heat, major),
            partial(postgraphile.set_up, major),
        )
        for major, who in POSTGRAPHILES.items()
    ),
    Heat(SQL, ("views",), by_hand.recursive_heat, _plain),
    Heat(LIMIT, ("pages", "export", "resolve", "webhook"), by_hand.bare_heat, _plain),
    Heat(LIMIT, ("sockets", "copy"), _bare_writes, _ready),
    Heat(
        ALERTMANAGER,
        ("export", "webhook", "singles", "batches"),
        alertmanager.heat,
        alertmanager.set_up,
    ),
    Heat(ALERTA, ("resolve", "singles", "batches"), alerta.heat, alerta.set_up),
    Heat(TOCSIN, ("singles",), partial(_sustained, "singles", 1), _ready),
    Heat(TOCSIN, ("batches",), partial(_sustained, "batches", sustained.BATCH), _ready),
]
