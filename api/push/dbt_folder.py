"""Which files of a target folder belong together, and which target they are of.

Each dbt command rewrites the manifest and leaves other commands' files as they were.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from api.push.dbt_files import Catalog, Manifest, Result, Results, read
from api.terminal import say
from model.errors import Invalid

File = TypeVar("File", Results, Catalog)

_BUILDING = ("build", "run", "test", "seed", "snapshot", "retry")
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


class Folder:
    """Raises Invalid without a manifest. Any other file that cannot be used is left out."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.is_whole = True
        manifest = read(path / "manifest.json", Manifest)
        if manifest is None:
            raise Invalid(
                f"There is no {path / 'manifest.json'}. Run dbt, or give its target folder."
            )
        if not (manifest.metadata.project_name and manifest.metadata.adapter_type):
            raise Invalid(
                f"{path / 'manifest.json'} names no project or adapter. Use dbt 1.6 or later."
            )
        self.manifest = manifest
        runs = self._read("run_results.json", Results)
        freshness = self._read("sources.json", Results)
        self._targets = self._known_targets(runs)
        self.target = self._targets.get(manifest.metadata.invocation_id or "")
        if runs and runs.metadata.invocation_id != manifest.metadata.invocation_id:
            runs = self._if_of_its_tables(runs)
        self.runs = self._of_target("run_results.json", runs)
        self.freshness = self._of_target("sources.json", freshness)
        self.catalog = self._of_target("catalog.json", self._read("catalog.json", Catalog))
        self._check_runs()

    def _refuse(self, message: str) -> None:
        self.is_whole = False
        say(message, err=True)

    def _read(self, name: str, file_type: type[File]) -> File | None:
        try:
            return read(self._path / name, file_type)
        except Invalid as invalid:
            self._refuse(invalid.message)
            return None

    def _known_targets(self, runs: Results | None) -> dict[str, str]:
        """No file of the folder has the profile's default target. Only the log does."""
        logs = {self._path.resolve().parent / "logs"}
        if runs and runs.args.log_path:
            logs.add(Path(runs.args.log_path))
        found = {key: target for each in logs for key, target in _logged_targets(each) if key}
        if runs and runs.args.target and runs.metadata.invocation_id:
            found[runs.metadata.invocation_id] = runs.args.target
        return found

    def _is_of_its_table(self, result: Result) -> bool | None:
        """Whether it built or tested the table that the manifest gives. None if it does not say."""
        if not (node := self.manifest.nodes.get(result.unique_id)):
            return None
        if result.relation_name and node.relation_name:
            return node.relation_name == result.relation_name
        tested = self.manifest.nodes.get(node.attached_node or "")
        if tested and tested.relation_name and result.compiled_code:
            return tested.relation_name in result.compiled_code
        return None

    def _if_of_its_tables(self, runs: Results) -> Results | None:
        """A later command, such as `dbt parse`, wrote the manifest and may name no target."""
        verdicts = set(map(self._is_of_its_table, runs.results))
        if False in verdicts:
            self._refuse("run_results.json is of other tables than the manifest, and is left out.")
            return None
        if True in verdicts and not self.target:
            self.target = self._targets.get(runs.metadata.invocation_id or "")
        return runs

    def _of_target(self, name: str, file: File | None) -> File | None:
        target = self._targets.get(file.metadata.invocation_id or "") if file else None
        if not (target and self.target) or target == self.target:
            return file
        say(f"Warning: {name} is of the target {target}, not {self.target}, and is left out.", True)
        return None

    def _check_runs(self) -> None:
        runs, latest = self.runs, self.manifest.metadata.invocation_id
        if runs and runs.args.which not in _BUILDING:
            say(
                f"Warning: run_results.json is of `{runs.args.which}`, which builds and tests "
                "nothing. Push the results of a build before the next dbt command replaces them.",
                err=True,
            )
            self.runs = None
        elif not any(it and it.metadata.invocation_id == latest for it in (runs, self.freshness)):
            say("Warning: the last dbt command left no results.", err=True)
