"""What is slow to make and so is kept between runs. Every server runs on a copy."""

import asyncio
import hashlib
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import estate
from benchmarks.server import started

ROOT = Path(__file__).resolve().parents[1]
# Longer than the pause between roll-ups, whose backlog would otherwise run beside each part.
_ROLL_UP_GAP_SECONDS = 20
_FIRST_CLEAN_UP_SECONDS = 60
# By then it has promoted the followers whose causes had ended, which is a burst of work.
_PROMOTED_SECONDS = 3_600
# Retention then begins to delete its resolved alerts.
_OLDEST_SECONDS = 29 * 86_400


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


async def command(*words: str | Path, **options: object) -> None:
    process = await asyncio.create_subprocess_exec(*words, stdout=sys.stderr, **options)
    if await process.wait():
        raise RuntimeError(f"{' '.join(map(str, words))} ended with {process.returncode}")


def digest(*files: Path) -> str:
    return hashlib.sha256(b"".join(each.read_bytes() for each in files)).hexdigest()


async def kept(folder: Path, version: str, make: Callable[[Path], Awaitable[object]]) -> Path:
    """Makes the folder, unless it holds that version whole."""
    stamp = folder / "version.txt"
    if not (stamp.exists() and stamp.read_text() == version):
        say(f"Making {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        await make(folder)
        stamp.write_text(version)
    return folder


async def _copy(folder: Path, to: Path) -> None:
    await command("cp", "--archive", "--reflink=auto", f"{folder}/.", to)
    # Or the first commits would wait behind the copy's own writes.
    await command("sync", "--file-system", to)


@asynccontextmanager
async def scratch(beside: Path) -> AsyncIterator[Path]:
    """On the cache's disk, since the usual temporary folder may be in memory."""
    with tempfile.TemporaryDirectory(dir=beside.parent, prefix="scratch-") as folder:
        yield Path(folder)


@asynccontextmanager
async def copied(folder: Path) -> AsyncIterator[Path]:
    async with scratch(folder) as place:
        await _copy(folder, place / "data")
        yield place / "data"


@dataclass(frozen=True)
class KeptEstate:
    cache: Path
    scale: float
    seed: int

    def folder(self, kind: str) -> Path:
        return self.cache / f"{kind}-{round(self.scale, 6)}-{self.seed}"

    @property
    def _tokens(self) -> Path:
        return self.folder("estate") / "tokens.txt"

    @property
    def tokens(self) -> list[str]:
        return self._tokens.read_text().split()

    @property
    def _age(self) -> float:
        return time.time() - self._tokens.stat().st_mtime

    async def built(self) -> Path:
        folder = self.folder("estate")
        if not self._tokens.exists():
            say(f"Building the estate in {folder}")
            shutil.rmtree(folder, ignore_errors=True)
            async with started(folder) as server:
                tokens = await estate.build(server, estate.Estate(self.scale, self.seed))
                await server.until_quiet(_ROLL_UP_GAP_SECONDS)
                self._tokens.write_text("\n".join(tokens))
        if self._age > _OLDEST_SECONDS:
            raise SystemExit(f"The estate has outlived its alerts' retention. Delete {folder}.")
        return folder

    @property
    def version(self) -> str:
        """Differs each time that the estate is built."""
        return digest(self._tokens)

    async def ready(self) -> Path:
        """The estate as a running server has it: migrated, rolled up and cleaned up."""
        built = await self.built()

        async def settle(folder: Path) -> None:
            await _copy(built, folder)
            async with started(folder) as server:
                await asyncio.sleep(_FIRST_CLEAN_UP_SECONDS)
                await server.until_quiet()

        migrations = sorted((ROOT / "persistence" / "migrations" / "versions").glob("*.py"))
        version = f"{self.version} {digest(*migrations)} {self._age > _PROMOTED_SECONDS}"
        return await kept(self.folder("ready"), version, settle)
