"""Finds Postgres on this machine, or installs conda-forge's."""

import logging
import os
import pwd
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import platformdirs

from model.errors import CannotStart

logger = logging.getLogger("tocsin.postgres")

OLDEST_MAJOR = 15
INSTALLED_MAJOR = 17
_USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def unprivileged_account() -> dict[str, Any]:
    """Arguments for `subprocess` that leave root behind, since Postgres refuses to run as it."""
    if os.geteuid() != 0:
        return {}
    try:
        account = pwd.getpwnam("postgres")
    except KeyError:
        account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def _major_of(folder: Path) -> int | None:
    if not (folder / "initdb").exists():
        return None
    try:
        version = subprocess.check_output(
            [folder / "postgres", "--version"], text=True, cwd="/", **unprivileged_account()
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    match = re.search(r"\) (\d+)", version)
    return int(match[1]) if match else None


def on_this_machine(major: int | None) -> Path | None:
    """The folder of that major version's programs or, given None, of the newest that will do."""
    folders = [folder for pattern in _USUAL_PLACES for folder in Path("/").glob(pattern)]
    if on_path := shutil.which("postgres"):
        folders.append(Path(on_path).resolve().parent)
    found = {_major_of(folder) or 0: folder for folder in dict.fromkeys(folders)}
    wanted = major or max([OLDEST_MAJOR, *found])
    return found.get(wanted)


def _cache() -> Path:
    # Root's own cache is closed to the account that Postgres runs as.
    is_root = os.geteuid() == 0
    return (platformdirs.site_cache_path if is_root else platformdirs.user_cache_path)("tocsin")


async def from_conda_forge(major: int) -> Path:
    prefix = _cache() / f"postgres-{major}"
    is_complete = prefix / "installed"
    if not is_complete.exists():
        import rattler  # Slow to import, and needed once.

        logger.info("Installing Postgres %s from conda-forge into %s", major, prefix)
        umask = os.umask(0o022)
        try:
            packages = await rattler.solve(
                ["conda-forge"],
                [f"postgresql {major}.*"],
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(packages, target_prefix=prefix, show_progress=True)
        except Exception as error:
            raise CannotStart(
                f"Could not install Postgres {major} from conda-forge: {error}\n"
                "Install it with your package manager, or set TOCSIN_DATABASE_URL."
            ) from error
        finally:
            os.umask(umask)
        is_complete.touch()
    return prefix / "bin"


async def locate(major: int | None) -> Path:
    return on_this_machine(major) or await from_conda_forge(major or INSTALLED_MAJOR)
