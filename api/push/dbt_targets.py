"""Which target dbt ran for. Its files have only one that was asked for by name."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from api.push.dbt_files import Arguments, Results

# dbt keeps five older logs.
_LOGS = (*(f"dbt.log.{n}" for n in range(5, 0, -1)), "dbt.log")
_HEADING = re.compile(r"={30} \S+ \| (\S+) ={30}")
_OWN_INVOCATION = re.compile(r'"invocation_id": ?"([^"]+)"')
_TARGET = re.compile(r"Concurrency: \d+ threads \(target='([^']+)'\)")


def _logged_targets(logs: Path) -> Iterator[tuple[str, str]]:
    """By invocation. A text log heads each with its id, and a JSON log has that on every line."""
    current = ""
    for name in _LOGS:
        with suppress(OSError), (logs / name).open(encoding="utf-8", errors="replace") as log:
            for line in log:
                if line.startswith("=") and (heading := _HEADING.match(line)):
                    current = heading[1]
                elif "Concurrency: " in line and (target := _TARGET.search(line)):
                    own = _OWN_INVOCATION.search(line)
                    yield own[1] if own else current, target[1]


def _default_target(arguments: Arguments, results: Path) -> str | None:
    """Not one that is computed, or in a profile edited since: dbt may have read another."""
    import yaml

    if not (arguments.profiles_dir and arguments.project_dir):
        return None
    profiles = Path(arguments.profiles_dir, "profiles.yml")
    with suppress(OSError, ValueError, yaml.YAMLError, LookupError, TypeError):
        project = yaml.safe_load(Path(arguments.project_dir, "dbt_project.yml").read_bytes())
        profile = yaml.safe_load(profiles.read_bytes())[arguments.profile or project["profile"]]
        if "{" not in profile["target"] and profiles.stat().st_mtime <= results.stat().st_mtime:
            return str(profile["target"])
    return None


def targets_by_invocation(folder: Path, runs: Results | None) -> dict[str, str]:
    """dbt-ol deletes the structured logs that it has read, which leaves only the profile."""
    logs = {folder.resolve().parent / "logs"}
    if runs and runs.args.log_path:
        logs.add(Path(runs.args.log_path))
    found = {key: target for each in logs for key, target in _logged_targets(each) if key}
    if runs and (key := runs.metadata.invocation_id):
        known = runs.args.target or found.get(key)
        if target := known or _default_target(runs.args, folder / "run_results.json"):
            found[key] = target
    return found
