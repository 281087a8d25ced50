"""Which files of a target folder belong together.

Each dbt command rewrites the manifest and leaves other commands' files as they were.
"""

from pathlib import Path
from typing import TypeVar

from api.push.dbt_files import Catalog, Manifest, Results, read
from api.push.dbt_targets import targets_by_invocation
from api.terminal import say
from model.errors import Invalid

File = TypeVar("File", Results, Catalog)

_BUILDING = ("build", "run", "test", "seed", "snapshot", "retry")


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
        self._targets = targets_by_invocation(path, runs)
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

    def _is_of_its_tables(self, runs: Results) -> bool | None:
        """Whether it built, or else tested, the manifest's tables. None if it does not say.

        One test that names its table is enough, since some tests' SQL names none.
        """
        nodes, built, tested = self.manifest.nodes, [], []
        for result in (each for each in runs.results if each.unique_id in nodes):
            node = nodes[result.unique_id]
            table = nodes.get(node.attached_node or "")
            if result.relation_name and node.relation_name:
                built.append(node.relation_name == result.relation_name)
            elif table and table.relation_name and result.compiled_code:
                tested.append(table.relation_name in result.compiled_code)
        return all(built) if built else any(tested) if tested else None

    def _if_of_its_tables(self, runs: Results) -> Results | None:
        """A later command, such as `dbt parse`, wrote the manifest and may name no target."""
        target = self._targets.get(runs.metadata.invocation_id or "")
        if target and self.target:
            return runs
        verdict = self._is_of_its_tables(runs)
        if verdict is False:
            self._refuse("run_results.json is of other tables than the manifest, and is left out.")
            return None
        self.target = self.target or (target if verdict else None)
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
            return
        invocations = [each.metadata.invocation_id for each in (runs, self.freshness) if each]
        if self.is_whole and latest not in invocations:
            say("Warning: the last dbt command left no results.", err=True)
