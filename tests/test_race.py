"""The race's own judging: a wrong or missing answer must never read as a met target."""

from contextlib import closing

import pytest

from benchmarks.cache import KeptEstate
from benchmarks.load import Client
from benchmarks.race.pages import SIZE, check_page
from benchmarks.race.rows import RATE, TIME, Figure, Row
from benchmarks.race.sustained import Lag
from benchmarks.race.table import Table
from benchmarks.race.track import Heat, Track, run_heats

PEERS = (Figure("Slow", "work", "it"), Figure("Quick", "work", "it"))


def judged(unit, times, ours, slow, quick):
    row = Row("work", "Title", unit, Figure("Tocsin", "work", "it"), PEERS, times=times)
    outcomes = {"Tocsin": ours, "Slow": slow, "Quick": quick}
    table = Table({(who, "work"): outcome for who, outcome in outcomes.items()})
    cells = table.cells(row)
    return cells[3], cells[5], [*table.problems]


def test_a_row_is_judged_against_the_best_peer():
    rates = ({"it": 300.0}, {"it": 10.0}, {"it": 100.0})
    assert judged(RATE, 3, *rates) == ("3.00x faster", "met", [])
    assert judged(RATE, 4, *rates) == ("3.00x faster", "**missed**", [])
    times = ({"it": 12.0}, {"it": 50.0}, {"it": 1.0})
    assert judged(TIME, 1 / 20, *times) == ("12.0x slower", "met", [])
    assert judged(TIME, 1 / 10, *times) == ("12.0x slower", "**missed**", [])


def test_no_target_is_met_by_a_void_figure_other_answers_or_a_failed_peer():
    ours, peer = {"it": 900.0, "answers": [(1, "a")]}, {"it": 1.0, "answers": [(1, "a")]}
    assert judged(RATE, 2, ours | {"void": "it lagged"}, peer, peer)[1] == "**missed**: it lagged"
    assert judged(RATE, None, ours | {"void": "slow"}, peer, peer)[1] == "does not count: slow"
    assert judged(RATE, 2, ours, peer, peer | {"answers": [(1, "b")]}) == (
        "",
        "failed",
        ["Quick, `work`: other answers, first a against b"],
    )
    assert judged(RATE, 2, ours, peer, {"failure": "It died"}) == (
        "",
        "failed",
        ["Quick, `work`: It died"],
    )


def test_a_page_under_load_may_differ_only_by_new_reports():
    rows = [{"id": n, "entity": {"oddrn": f"//db/table_{n}"}} for n in range(SIZE)]
    new, known = {"entity": {"oddrn": "//db/fresh_1"}}, {"nodes": rows, "totalCount": 70}
    led = {"nodes": [new, *rows[:-1]], "totalCount": 71}
    check_page(led, known, is_first=True, most_new=1)
    for wrong, is_first in (
        (led, False),
        (led | {"totalCount": 72}, True),
        ({"nodes": rows[:-1]}, True),
        ({"nodes": rows[::-1]}, True),
    ):
        with pytest.raises(AssertionError):
            check_page(wrong, known, is_first, most_new=1)


def test_lag_is_the_age_of_the_oldest_event_not_yet_routed():
    lag = Lag(now=0)
    for now, end, routed, seconds in ((1, 5, 5, 0), (2, 9, 5, 1), (3, 12, 8, 2), (4, 12, 9, 2)):
        lag.note(now, end, routed)
        assert lag.seconds == seconds
    lag.note(5, 12, 12)
    assert (lag.seconds, lag.worst) == (0, 3)


async def test_the_works_after_a_failure_get_a_new_server(server, tmp_path):
    starts, outcomes = [], {}

    async def heat(lane):
        starts.append(sorted(lane.to_do))
        with closing(Client(server.url)) as client:

            async def get(path):
                return {"reply": await client.send("GET", path)}

            await lane.run("a", lambda: get("/healthz"))
            await lane.run("b", lambda: get("/export/alerts.csv"))
            await lane.run("unwanted", lambda: get("/healthz"))
            await lane.run("c", lambda: get("/healthz"))

    async def set_up(track):
        pass

    heats = [Heat("Tocsin", ("a", "b", "unwanted", "c"), heat, set_up)]
    track = Track(KeptEstate(tmp_path, 1, 1), seconds=1, hold_seconds=1)
    await run_heats(heats, track, [("Tocsin", work) for work in "abc"], outcomes)
    assert starts == [["a", "b", "c"], ["c"]]
    assert "answered 401" in outcomes.pop(("Tocsin", "b"))["failure"]
    assert [(work, [*it]) for (_, work), it in outcomes.items()] == [
        ("a", ["reply"]),
        ("c", ["reply"]),
    ]
