"""Reads Airflow's REST API: /api/v2 of Airflow 3, and /api/v1 of Airflow 2."""

import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from channels.http import Fetched, Http
from model.airflow import Credentials, PollFailed
from model.health import PollFailure
from model.messages import Failure, NotSent

BEARER_TOKEN = re.compile(r"[!-~]{1,8000}")
MAX_REPLY_BYTES = 8 * 2**20

# Airflow's default cap. One that is set lower shortens the page without a word.
_PAGE_SIZE = 100
_MOST_PAGES = 2_000
_RUNS = "dags/~/dagRuns"
_FAILURES = {
    401: PollFailure.AUTH_FAILED,
    403: PollFailure.AUTH_FAILED,
    404: PollFailure.NOT_FOUND,
    408: PollFailure.TIMED_OUT,
    429: PollFailure.RATE_LIMITED,
    502: PollFailure.UNREACHABLE,
    503: PollFailure.UNREACHABLE,
    504: PollFailure.TIMED_OUT,
}

T = TypeVar("T")


class _Tag(msgspec.Struct):
    name: str


class Dag(msgspec.Struct):
    dag_id: str
    is_paused: bool | None = None
    description: str | None = None
    owners: list[str] | None = None
    tags: list[_Tag] | None = None


class DagRun(msgspec.Struct):
    dag_id: str
    dag_run_id: str
    state: str
    run_type: str
    start_date: str | None
    end_date: str | None


class _Key(msgspec.Struct, frozen=True):
    dag_id: str
    dag_run_id: str | None = None


class _Page(msgspec.Struct):
    total_entries: int
    dags: list[msgspec.Raw] | None = None
    dag_runs: list[msgspec.Raw] | None = None


class _SignedIn(msgspec.Struct):
    access_token: str


def _or_none(body: bytes | msgspec.Raw, its_type: type[T]) -> T | None:
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return msgspec.json.decode(body, type=its_type)
    return None


def _unreadable(path: str) -> PollFailed:
    return PollFailed(PollFailure.COLLECTOR_ERROR, f"The reply from {path} is not Airflow's.")


def _read(path: str, reply: Fetched, its_type: type[T]) -> T:
    if not 200 <= reply.status < 300:
        failure = _FAILURES.get(reply.status, PollFailure.COLLECTOR_ERROR)
        raise PollFailed(failure, f"Airflow answered {path} with HTTP {reply.status}.")
    if reply.body is None:
        raise PollFailed(PollFailure.COLLECTOR_ERROR, f"The reply from {path} is too large.")
    if (value := _or_none(reply.body, its_type)) is None:
        raise _unreadable(path)
    return value


def _changed(since: datetime, until: datetime | None) -> dict[str, str]:
    wanted = {"order_by": "id", "updated_at_gte": since.isoformat()}
    return wanted | ({"updated_at_lte": until.isoformat()} if until else {})


class AirflowApi:
    """For one poll. In its lists, None stands for an item that cannot be read."""

    def __init__(self, http: Http, url: str, credentials: Credentials) -> None:
        self.version = 3
        self._http, self._url, self._credentials = http, url, credentials
        self._authorization = credentials.token and f"Bearer {credentials.token}"

    async def sign_in(self) -> datetime | None:
        """Returns the time by Airflow's clock, if it gives one."""
        probe, given = await self._fetch("GET", "/api/v2/version"), self._credentials
        self.version = 2 if probe.status == HTTPStatus.NOT_FOUND else 3
        if given.token:
            return probe.sent_at
        if self.version == 2:
            pair = f"{given.username}:{given.password}".encode()
            self._authorization = f"Basic {b64encode(pair).decode()}"
        else:
            path, user = "/auth/token", {"username": given.username, "password": given.password}
            token = _read(path, await self._fetch("POST", path, json=user), _SignedIn).access_token
            if not BEARER_TOKEN.fullmatch(token):
                raise _unreadable(path)
            self._authorization = f"Bearer {token}"
        return probe.sent_at

    async def dags(self) -> list[Dag | None]:
        return [_or_none(it, Dag) for it in await self._list("dags", {"order_by": "dag_id"})]

    async def runs(self, since: datetime, until: datetime | None) -> list[DagRun | None]:
        """Those that were last changed between these times, in any way."""
        return [_or_none(it, DagRun) for it in await self._list(_RUNS, _changed(since, until))]

    async def count_runs(self, since: datetime, until: datetime | None) -> int:
        path, query = self._path(_RUNS), {**_changed(since, until), "limit": 1}
        return _read(path, await self._fetch("GET", path, params=query), _Page).total_entries

    def link_to(self, run: DagRun) -> str:
        dag_id, run_id = quote(run.dag_id, safe=""), quote(run.dag_run_id, safe="")
        page = f"runs/{run_id}" if self.version == 3 else f"grid?dag_run_id={run_id}"
        return f"{self._url}/dags/{dag_id}/{page}"

    def _path(self, listing: str) -> str:
        return f"/api/v{self.version - 1}/{listing}"

    async def _list(self, listing: str, wanted: Mapping[str, str]) -> list[msgspec.Raw]:
        """An item that leaves the list moves the rest forward, past the offset.

        So each page must begin with an item that has been seen, or the reading steps back.
        """
        path, offset, limit, is_overlapping = self._path(listing), 0, _PAGE_SIZE, False
        found: dict[_Key | bytes, msgspec.Raw] = {}
        for _ in range(_MOST_PAGES):
            query = {**wanted, "limit": limit, "offset": offset}
            reply = await self._fetch("GET", path, params=query)
            # A run comes with its `conf`, which can be of any size.
            if reply.body is None and limit > 1:
                limit //= 2
                continue
            page = _read(path, reply, _Page)
            if (items := page.dag_runs if listing == _RUNS else page.dags) is None:
                raise _unreadable(path)
            keys = [_or_none(each, _Key) or bytes(each) for each in items]
            if is_overlapping and offset and not (keys and keys[0] in found):
                offset = max(offset - max(len(items), 1), 0)
                continue
            found.update(zip(keys, (each.copy() for each in items), strict=True))
            if offset + len(items) >= page.total_entries:
                return list(found.values())
            if not items:
                raise _unreadable(path)
            is_overlapping = len(items) > 1
            offset += len(items) - is_overlapping
        raise PollFailed(PollFailure.COLLECTOR_ERROR, f"The list at {path} does not end.")

    async def _fetch(self, method: str, path: str, **content: Any) -> Fetched:
        headers = {"Accept": "application/json", "User-Agent": "Tocsin"}
        if self._authorization:
            headers["Authorization"] = self._authorization
        request = httpx.Request(method, self._url + path, headers=headers, **content)
        reply = await self._http.fetch(request, MAX_REPLY_BYTES, "Airflow")
        if isinstance(reply, NotSent):
            is_slow = reply.failure is Failure.TIMED_OUT
            failure = PollFailure.TIMED_OUT if is_slow else PollFailure.UNREACHABLE
            raise PollFailed(failure, reply.detail)
        return reply
