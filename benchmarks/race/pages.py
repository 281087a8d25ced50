"""GraphQL pages of 50, for varied users, filters and cursors. Every reply is checked."""

import random
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple, Protocol

from benchmarks.load import Client, arriving, data_of, question
from benchmarks.race.track import CLIENTS, Outcome, expect
from benchmarks.timing import Work, median_ms, per_second

SIZE, DEPTH, REPORTS_A_SECOND = 50, 20, 50
FIELDS = """id version type status severity summary openedAt lastOccurredAt statusUpdatedAt
  occurrenceCount"""
# Node needs some thousands of requests to compile its hot paths.
_WARM_UP_SHARE = 0.5


class Filter(NamedTuple):
    status: str | None = "OPEN"
    type: str | None = None
    source: str | None = None
    tag: str | None = None


OPEN_FILTERS = [
    Filter(),
    *(Filter(type=each) for each in ("FAILED_JOB", "FAILED_DQ_TEST")),
    *(Filter(source=f"warehouse {n}") for n in range(3)),
    *(Filter(tag=f"tag_{n}") for n in range(2)),
]
FILTERS = [*OPEN_FILTERS, Filter(None), Filter("RESOLVED_AUTOMATICALLY")]


class Lister(Protocol):
    client: Client
    tokens: list[str]
    # Takes `$filter` and `$after`, answers as `alerts`, and has a `%s` for `totalCount`.
    page_document: str
    # How many reports it has been sent.
    reported: int

    def filter(self, wanted: Filter) -> dict[str, Any]: ...
    async def report(self) -> object: ...


def plainly(name: str, value: Any) -> Any:
    """What contestants must agree on. They spell ids and times in their own ways.

    A version moves with the clock, when Tocsin promotes a follower whose cause has ended.
    """
    if isinstance(value, dict):
        return {key: plainly(key, each) for key, each in value.items() if key != "version"}
    if isinstance(value, list):
        return [plainly(name, each) for each in value]
    if name == "id":
        return int(str(value).rpartition("_")[2])
    return datetime.fromisoformat(value) if name.endswith("At") else value


def check_page(page: Any, known: Any, is_first: bool, most_new: int) -> None:
    """New reports' alerts may lead a first page and raise the count. Nothing else may differ."""
    old = [each for each in page["nodes"] if "/fresh_" not in each["entity"]["oddrn"]]
    rows, new = known["nodes"], len(page["nodes"]) - len(old)
    expect(is_first or not new, "A later page has a new alert")
    got, wanted = page["nodes"][new:], rows[: SIZE - new]
    is_same = got == wanted or plainly("", got) == plainly("", wanted)
    expect(is_same, "A page differs from its first reading")
    if "totalCount" in page:
        grown = page["totalCount"] - known["totalCount"]
        # A count need not be from the page's own snapshot.
        expect(0 <= grown <= most_new, f"totalCount has moved by {grown}")


class Pages:
    def __init__(self, lister: Lister, seconds: float) -> None:
        self._lister, self._seconds = lister, seconds
        self._places: list[tuple[dict[str, Any], Any]] = []
        self._dice = random.Random(1)

    async def _ask(self, body: bytes) -> bytes:
        token = self._dice.choice(self._lister.tokens)
        return await self._lister.client.send("POST", "/graphql", body, token)

    async def walk(self) -> Outcome:
        """Reads the first pages of each filter, for their cursors and as the answers."""
        document, answers = self._lister.page_document % "totalCount", []
        for wanted in FILTERS:
            after = None
            for _ in range(DEPTH):
                place = {"filter": self._lister.filter(wanted), "after": after}
                page = data_of(await self._ask(question(document, **place)))["alerts"]
                self._places.append((place, page))
                answers.append((page["totalCount"], plainly("", page["nodes"])))
                if len(page["nodes"]) < SIZE:
                    break
                after = page["pageInfo"]["endCursor"]
        expect(len(answers[0][1]) == SIZE, "The first page is not full")
        return {"answers": answers}

    def _works(self, extra: str, places: range, seen: dict[int, list[bytes]]) -> Iterator[Work]:
        """Keeps each reply that is not the last one over again, to be checked off the clock."""
        document = self._lister.page_document % extra
        bodies = {n: question(document, **self._places[n][0]) for n in places}

        async def ask(number: int) -> None:
            reply, replies = await self._ask(bodies[number]), seen.setdefault(number, [])
            if not replies or reply != replies[-1]:
                replies.append(reply)

        while True:
            yield partial(ask, self._dice.choice(places))

    def _check(self, extra: str, seen: dict[int, list[bytes]]) -> None:
        for number, replies in seen.items():
            place, known = self._places[number]
            for reply in replies:
                page = data_of(reply)["alerts"]
                expect(not extra or extra in page, f"A page lacks {extra}")
                check_page(page, known, place["after"] is None, self._lister.reported)

    async def varied(self, extra: str = "", is_alone: bool = False) -> Outcome:
        seen: dict[int, list[bytes]] = {}
        works, outcome = self._works(extra, range(len(self._places)), seen), {}
        async with arriving(self._lister.report, REPORTS_A_SECOND):
            await per_second(works, CLIENTS, self._seconds * _WARM_UP_SHARE)
            if not is_alone:
                outcome["rate"] = await per_second(works, CLIENTS, self._seconds)
            outcome["one client"] = await median_ms(lambda: next(works)(), 300, self._seconds / 3)
        self._check(extra, seen)
        return outcome

    async def repeated(self) -> Outcome:
        """The first page of open alerts over and over, while nothing is written."""
        seen: dict[int, list[bytes]] = {}
        rate = await per_second(self._works("", range(1), seen), CLIENTS, self._seconds / 2)
        self._check("", seen)
        return {"rate": rate}
