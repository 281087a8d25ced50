"""The table's rows: which figures each compares, and its target."""

from typing import NamedTuple

from benchmarks.race import growth

TOCSIN, TENTH, LIMIT = "Tocsin", "Tocsin on a tenth", "Limit"
ALERTA, ALERTMANAGER, SQL = "Alerta", "Alertmanager", "Recursive SQL"
POSTGRAPHILES = {4: "PostGraphile 4", 5: "PostGraphile 5"}
RATE, TIME = "/s", " ms"


class Figure(NamedTuple):
    who: str
    work: str
    name: str
    # How the table calls it, if not by whose it is.
    label: str = ""


class Row(NamedTuple):
    # What selects it on the command line.
    group: str
    title: str
    unit: str
    ours: Figure
    # The best of these is the one to beat.
    theirs: tuple[Figure, ...] = ()
    limit: Figure | None = None
    # How many times better Tocsin must be. Below 1, it may be that much worse.
    times: float | None = None
    under: float | None = None


def _ours(work: str, name: str) -> Figure:
    return Figure(TOCSIN, work, name)


def _raced(work: str, name: str, *peers: str) -> tuple[Figure, tuple[Figure, ...]]:
    return _ours(work, name), tuple(Figure(peer, work, name) for peer in peers)


def _graphql(work: str, name: str) -> tuple[Figure, tuple[Figure, ...]]:
    return _raced(work, name, *POSTGRAPHILES.values())


def _resent(title: str, kind: str) -> Row:
    new = Figure(TOCSIN, "resend", f"new {kind}", "New ones")
    limit = Figure(TOCSIN, "resend", f"parsed {kind}", "parsing the JSON")
    return Row("resend", title, RATE, _ours("resend", f"known {kind}"), (new,), limit, times=3)


_COPY_SINGLES = Figure(LIMIT, "copy", "singles", "COPY, 16 a commit")
_COPY_BATCHES = Figure(LIMIT, "copy", "batches", "COPY")
_BARE_RATE = Figure(LIMIT, "pages", "rate", "bare query")
_BARE_TIME = Figure(LIMIT, "pages", "one client", "bare page")
_UPDATE = Figure(LIMIT, "resolve", "median", "bare UPDATE")
_SENDS = Figure(LIMIT, "sockets", "usual", "raw sends")
_JSON_COPY = Figure(LIMIT, "export", "median", "COPY of JSON")
_RELAY = Figure(LIMIT, "webhook", "median", "2 requests, 3 commits")
_ALERTA_SINGLY = (Figure(ALERTA, "singles", "rate", "Alerta, singly"),)
_BY_REPORT = (Figure(ALERTA, "resolve", "by report"),)
_RECURSIVE = (Figure(SQL, "views", "median"),)

# fmt: off
SIDE_BY_SIDE = [
    Row("singles", "Failure reports, one a request, each opening an alert", RATE,
        *_raced("singles", "rate", ALERTA), _COPY_SINGLES, times=10),
    Row("batches", "The same in batches of 1,000", RATE,
        _ours("batches", "rate"), _ALERTA_SINGLY, _COPY_BATCHES, times=60),
    _resent("Re-sending an unchanged catalog", "tables"),
    _resent("Re-sending known runs", "runs"),
    Row("pages", "GraphQL page of 50, 16 clients", RATE,
        *_graphql("pages", "rate"), _BARE_RATE, times=2),
    Row("pages", "The same, one client", TIME,
        *_graphql("pages", "one client"), _BARE_TIME, times=1),
    Row("counts", "The same with `totalCount`, 16 clients", RATE,
        *_graphql("counts", "rate"), _BARE_RATE, times=10),
    Row("views", "The four view counts and the first downstream page", TIME,
        _ours("views", "median"), _RECURSIVE, _BARE_TIME, times=40),
    Row("resolve", "Resolve one alert", TIME,
        *_raced("resolve", "median", ALERTA), _UPDATE, times=50),
    Row("fanout", "One event to 1,000 subscribers, signed in as 1,000 users", TIME,
        *_graphql("fanout", "median"), _SENDS, times=8),
    Row("export", "Export the open anomalies, a tenth of the alerts", TIME,
        *_raced("export", "median", ALERTMANAGER), _JSON_COPY, times=2),
    Row("webhook", "Report in to webhook out, durable at each step", TIME,
        *_raced("webhook", "median", ALERTMANAGER), _RELAY, times=1 / 10),
]
ALONE = [
    Row("crowd", "One event to 10,000 subscribers", TIME, _ours("crowd", "median"),
        limit=Figure(LIMIT, "sockets", "crowd", "raw sends"), under=1_000),
    Row("stream", "1,000 subscribers at 500 events a second, 99th percentile", TIME,
        _ours("stream", "p99"), limit=_SENDS, under=250),
    Row("process", "Ready after starting, with the embedded Postgres", TIME,
        _ours("process", "start"), under=5_000),
    Row("process", "Idle", "% of a core", _ours("process", "idle"), under=1),
    Row("process", "A client command from start to end: `tocsin alerts list --limit 1`", TIME,
        _ours("process", "command"), under=300),
    Row("process", "Memory at rest", " MB", _ours("process", "memory"), under=500),
    Row("process", "Memory at its peak, through the start and this run's reads", " MB",
        _ours("memory", "memory"), under=500),
    Row("crowd", "Memory at its peak, with 10,000 subscribers", " MB",
        _ours("crowd", "memory"), under=500),
]
GROWTH = [
    Row("growth", title, TIME, *_raced("growth", name, TENTH), times=1 / 1.5)
    for name, title in growth.TITLES.items()
]
APART = [
    Row("repeated", "The same page over and over, while nothing is written", RATE,
        *_graphql("repeated", "rate"), _BARE_RATE),
    Row("counts", "A page with `totalCount`, one client", TIME,
        *_graphql("counts", "one client"), _BARE_TIME),
    Row("views", "The view counts on a team's first request, which walks its lineage", TIME,
        _ours("views", "first"), _RECURSIVE),
    Row("export", "The export as CSV", TIME, _ours("export", "csv")),
    Row("resolve", "Resolve one alert, against closing one by a report", TIME,
        _ours("resolve", "median"), _BY_REPORT, _UPDATE),
    Row("batches", "Batches of 1,000, against batches to its Prometheus webhook", RATE,
        *_raced("batches", "rate", ALERTA), _COPY_BATCHES),
    Row("singles", "Reports one a request, against intake in memory only", RATE,
        *_raced("singles", "rate", ALERTMANAGER), _COPY_SINGLES),
    Row("batches", "Batches of 1,000, against intake in memory only", RATE,
        *_raced("batches", "rate", ALERTMANAGER), _COPY_BATCHES),
    Row("batches", "Memory at its peak, once those batches have grown the estate", " MB",
        _ours("batches", "memory")),
]
# fmt: on
SECTIONS = {
    "Side by side": SIDE_BY_SIDE,
    "Without a peer": ALONE,
    "From a tenth of the estate to all of it": GROWTH,
    "Shown apart, with no target": APART,
}
GROUPS = list(dict.fromkeys(row.group for rows in SECTIONS.values() for row in rows))
