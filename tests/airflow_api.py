"""A loopback Airflow that keeps the rules of the real REST API, in version 2 or 3."""

import json
from base64 import b64encode
from datetime import datetime, timedelta
from email.utils import format_datetime
from itertools import count
from operator import itemgetter

from aiohttp import web

from tests.receivers.base import Answer, HttpReceiver, require

USER = {"username": "tocsin", "password": "pa55word-of-airflow"}
JWT = "jwt.of.airflow"
_PAGING = {"limit", "offset", "order_by"}


class MockAirflow(HttpReceiver):
    """`misbehave(request)` may change its state. `mangle(body)` gives another body for a list."""

    def __init__(self, clock, version=3):
        super().__init__(clock=clock)
        self.version, self.page_cap, self.skew, self.mangle = version, 100, timedelta(), None
        self.dags, self.runs, self._ids = {}, [], count()

    @property
    def now(self):
        return self.clock() + self.skew

    def dag(self, dag_id, owners=("airflow",), tags=(), is_paused=False):
        facts = {"owners": owners, "tags": [{"name": each} for each in tags]}
        self.dags[dag_id] = {"dag_id": dag_id, "is_paused": is_paused, **facts}

    def run(self, dag_id, state, run_type="scheduled", conf=None, **ago):
        if dag_id not in self.dags:
            self.dag(dag_id)
        run = {"dag_id": dag_id, "dag_run_id": f"run+{next(self._ids)}", "run_type": run_type}
        self.runs.append(run | {"conf": conf or {}, "start_date": None})
        return self.move(self.runs[-1], state, **ago)

    def move(self, run, state, **ago):
        """Clearing a run moves it to `queued`."""
        at = self.now - timedelta(**ago)
        started = run["start_date"] or (at - timedelta(seconds=1)).isoformat()
        run["start_date"] = None if state == "queued" else started
        run["end_date"] = at.isoformat() if state in ("success", "failed") else None
        run.update(state=state, updated_at=at)
        return run

    async def _handle(self, incoming):
        self.requests.append(incoming)
        try:
            answer = await self._scripted(incoming) or await self._answer(incoming)
        except Answer as refusal:
            answer = refusal
        body = json.dumps(answer.body) if isinstance(answer.body, dict) else answer.body
        headers = {"Date": format_datetime(self.now, usegmt=True), **answer.headers}
        return web.Response(status=answer.status, body=body, headers=headers)

    async def _answer(self, request):
        if self.version == 3 and request.path == "/api/v2/version":
            return Answer(200, {"version": "3.1.0"})
        if self.version == 3 and request.path == "/auth/token":
            require(request.method == "POST", 403, "")
            require(request.content_type == "application/json", 415, "")
            require(await request.json() == USER, 401, {"detail": "Invalid credentials"})
            return Answer(201, {"access_token": JWT})
        root = f"/api/v{self.version - 1}"
        require(request.path in (f"{root}/dags", f"{root}/dags/~/dagRuns"), 404, "<html>")
        require(request.method == "GET", 405, "")
        basic = b64encode(":".join(USER.values()).encode()).decode()
        given = request.headers.get("Authorization")
        require(given, 401, {"detail": "Not authenticated"})
        require(given == (f"Bearer {JWT}" if self.version == 3 else f"Basic {basic}"), 403, "")
        body = (self._runs if request.path.endswith("Runs") else self._dags)(request.query)
        return Answer(200, self.mangle(body) if self.mangle else body)

    def _dags(self, query):
        require(set(query) <= _PAGING and query["order_by"] == "dag_id", 400, "")
        return self._page("dags", sorted(self.dags.values(), key=itemgetter("dag_id")), query)

    def _runs(self, query):
        require(set(query) <= {*_PAGING, "updated_at_gte", "updated_at_lte"}, 400, "")
        require(query["order_by"] == "id", 400, "")
        since = datetime.fromisoformat(query["updated_at_gte"])
        until = datetime.fromisoformat(query.get("updated_at_lte", "9999-01-01T00:00:00Z"))
        # A reply does not say when a run was changed.
        found = [
            {name: value for name, value in run.items() if name != "updated_at"}
            for run in self.runs
            if since <= run["updated_at"] <= until
        ]
        return self._page("dag_runs", found, query)

    def _page(self, name, found, query):
        offset, limit = int(query.get("offset", 0)), min(int(query["limit"]), self.page_cap)
        require(offset >= 0 and limit > 0, 400, "")
        return {name: found[offset : offset + limit], "total_entries": len(found)}
