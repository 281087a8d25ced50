"""A Tocsin process with default settings, and a client for it."""

import asyncio
import os
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import msgspec

ADMIN_TOKEN = "benchmark-admin"


def headers(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}


@dataclass
class Server:
    url: str
    pid: int
    seconds_to_start: float
    http: aiohttp.ClientSession

    async def post(self, path: str, body: bytes, token: str = ADMIN_TOKEN) -> bytes:
        async with self.http.post(self.url + path, data=body, headers=headers(token)) as reply:
            content = await reply.read()
        if reply.status != 200 or b'"errors":' in content or b'"place":' in content:
            raise RuntimeError(f"{path} answered {reply.status}: {content[:500]!r}")
        return content

    async def ask(self, document: str, token: str = ADMIN_TOKEN, **variables: object) -> bytes:
        body = msgspec.json.encode({"query": document, "variables": variables})
        return await self.post("/graphql", body, token)

    async def query(self, document: str, token: str = ADMIN_TOKEN, **variables: object) -> Any:
        return msgspec.json.decode(await self.ask(document, token, **variables))["data"]

    def megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1_024

    async def load(self, seconds: float) -> float:
        """The percentage of a core that it uses over that time."""
        before = self._cpu_seconds()
        await asyncio.sleep(seconds)
        return (self._cpu_seconds() - before) / seconds * 100

    async def until_quiet(self, seconds: float = 6) -> None:
        """Wait out what has come due: the first check of each new job, or promotions."""
        async with asyncio.timeout(300):
            while await self.load(seconds) > 3:
                pass

    def _cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


@asynccontextmanager
async def started(data_dir: Path) -> AsyncIterator[Server]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("TOCSIN_")}
    env |= {"TOCSIN_DATA_DIR": str(data_dir), "TOCSIN_PORT": "0", "TOCSIN_ADMIN_TOKEN": ADMIN_TOKEN}
    env["TOCSIN_OUTBOUND_ALLOW"] = "127.0.0.1"
    began = time.perf_counter()
    process = await asyncio.create_subprocess_exec(
        Path(sys.executable).with_name("tocsin"), "serve", env=env, stdout=asyncio.subprocess.PIPE
    )
    try:
        assert process.stdout is not None
        if not (greeting := await process.stdout.readline()):
            raise RuntimeError("tocsin serve ended before it was ready")
        url = greeting.decode().split()[-1]
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
            yield Server(url, process.pid, time.perf_counter() - began, http)
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
