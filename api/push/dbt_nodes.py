"""What is sent of a project: each node with its tables, its columns and its result."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from api.ingestion.dbt.names import KINDS, NodeId, node_id
from api.ingestion.dbt.payloads import Catalogued, Contents, Node, Result
from api.push import dbt_files as files
from api.push.dbt_folder import Folder
from api.push.dbt_reasons import reason_for, secrets_of
from model.catalog import EntityKind

_WITH_TABLES = ("model.", "seed.", "snapshot.", "source.")
_SECONDS = {"minute": 60, "hour": 3_600, "day": 86_400}
_WORST_LAST = ("pass", "skipped", "warn", "error", "fail")
_FAILURES = ("warn", "fail", "error", "runtime error", "partial success")
_LONGEST_DESCRIPTION = 4_000


def _path(unique_id: str, node: files.Node) -> str | None:
    """An ephemeral model gets the table that it would have, as it does from dbt-ol."""
    parts = (node.database, node.schema, node.identifier or node.alias or node.name)
    return ".".join(filter(None, parts)) if unique_id.startswith(_WITH_TABLES) else None


def _seconds(limit: files.Period | None) -> float | None:
    is_set = limit and limit.count is not None and limit.period in _SECONDS
    return (limit.count or 0) * _SECONDS[limit.period or ""] if limit and is_set else None


def _limit(freshness: files.Freshness | None, status: str = "") -> float | None:
    """The age that a source with this status has passed, or must not."""
    limits = (freshness.warn_after, freshness.error_after) if freshness else ()
    ages = [age for age in map(_seconds, limits) if age is not None]
    return ages[-1 if status == "error" else 0] if ages else None


def _is_only_a_table(unique_id: str, node: files.Node) -> bool:
    """A source with no limit on its age, or another project's model."""
    if unique_id.startswith("source."):
        return _limit(node.freshness) is None
    return unique_id.startswith("model.") and node.original_file_path == ""


def _owner_names(owner: object) -> Iterator[str]:
    """`meta.owner` can be any JSON, and a group's or an exposure's has a name or addresses."""
    if isinstance(owner, str):
        yield owner
    elif isinstance(owner, dict):
        yield from _owner_names(owner.get("name") or owner.get("email"))
    elif isinstance(owner, list):
        for each in owner:
            yield from _owner_names(each)


def _results(file: files.Results) -> Iterator[tuple[str, Result]]:
    secrets, metadata = secrets_of(file), file.metadata
    for each in file.results:
        times = [t for it in each.timing or () for t in (it.started_at, it.completed_at) if t]
        said = str(each.message or each.error or "") if each.status in _FAILURES else ""
        result = Result(
            invocation_id=metadata.invocation_id or metadata.generated_at,
            status=each.status,
            started_at=times[0] if times else None,
            ended_at=times[-1] if times else metadata.generated_at,
            message=reason_for(said, each.compiled_code or "", secrets) if said else None,
            failures=each.failures,
            age=each.max_loaded_at_time_ago_in_s,
            max_age=_limit(each.criteria, each.status),
        )
        yield each.unique_id, result


def _badness(node: Node) -> tuple[int, str]:
    status = node.result.status if node.result else "skipped"
    return _WORST_LAST.index(status if status in _WORST_LAST else "skipped"), node.id


def _as_one(namesakes: list[Node]) -> Node:
    """Tests of one name are one test. It has passed only if all of them ran and passed."""
    worst = max(namesakes, key=_badness)
    reads = tuple(sorted({table for each in namesakes for table in each.reads}))
    return replace(max(namesakes, key=lambda each: each.id), reads=reads, result=worst.result)


class Nodes:
    def __init__(self, folder: Folder) -> None:
        manifest = folder.manifest
        lists = (manifest.functions, manifest.unit_tests, manifest.exposures)
        self._all = manifest.sources | manifest.nodes
        for each in filter(None, lists):
            self._all |= each
        self._disabled, self._catalog = manifest.disabled or {}, folder.catalog
        self._owners = {each.name: each.owner for each in (manifest.groups or {}).values()}
        self._paths = {key: path for key, it in self._all.items() if (path := _path(key, it))}
        # A source may name a table that a model builds, or that another source names.
        self._describers = {path: key for key, path in self._paths.items()}
        found = filter(None, (folder.runs, folder.freshness))
        self._results = dict(result for file in found for result in _results(file))

    def strays(self) -> list[str]:
        """The results of nodes that the manifest lacks."""
        return [key for key in self._results if node_id(key) and key not in self._all]

    def _catalogued(self, unique_id: str, path: str) -> Catalogued | None:
        """Not if the catalog was made for another table of this node, as another target's is."""
        catalog = self._catalog
        table = catalog and (catalog.nodes.get(unique_id) or catalog.sources.get(unique_id))
        if not (catalog and table):
            return None
        parts = (table.metadata.database, table.metadata.schema, table.metadata.name)
        if ".".join(filter(None, parts)).casefold() != path.replace('"', "").casefold():
            return None
        columns = {name: each.type for name, each in table.columns.items()}
        return Catalogued(catalog.metadata.generated_at, columns)

    def _tables(self, unique_ids: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted({self._paths[each] for each in unique_ids if each in self._paths}))

    def _node(self, unique_id: str, node: files.Node) -> Node:
        config, path = node.config or files.Config(), self._paths.get(unique_id)
        metas = (config.meta, node.meta, node.source_meta)
        named = next((each.owner for each in metas if each and each.owner), None)
        owners = [named, node.owner, self._owners.get(node.group or config.group or "")]
        tags = [config.tags] if isinstance(config.tags, str) else config.tags or []
        parents = (node.depends_on and node.depends_on.nodes) or []
        sent = Node(
            id=unique_id,
            table=path,
            is_view=config.materialized in ("view", "materialized_view", "ephemeral"),
            reads=self._tables([node.attached_node] if node.attached_node else parents),
            description=(node.description or "")[:_LONGEST_DESCRIPTION] or None,
            owners=tuple(_owner_names(owners)),
            tags=tuple(sorted({*(node.tags or ()), *tags})),
            url=node.url,
            check=node.test_metadata.name if node.test_metadata else None,
            column=node.column_name,
            catalog=self._catalogued(unique_id, path) if path else None,
            result=None if unique_id.startswith("exposure.") else self._results.get(unique_id),
        )
        if _is_only_a_table(unique_id, node):
            as_source = f"source.{unique_id.partition('.')[2]}"
            return replace(sent, id=as_source, reads=(), result=None)
        if not unique_id.startswith("source."):
            return sent
        if path and self._describers[path] != unique_id:
            sent = replace(sent, table=None, reads=(path,), catalog=None)
        return replace(sent, check="freshness")

    def to_send(self) -> list[Node]:
        """Tests come last, since a failure is dated by the write that it found bad."""
        by_id: defaultdict[NodeId, list[Node]] = defaultdict(list)
        for key, node in self._all.items():
            is_repeat = (
                _is_only_a_table(key, node)
                and self._describers.get(self._paths.get(key, "")) != key
            )
            if (its_id := node_id(key)) and not is_repeat:
                by_id[its_id].append(self._node(key, node))
        in_order = sorted(by_id, key=lambda each: KINDS[each.resource] is EntityKind.TEST)
        return [_as_one(by_id[each]) for each in in_order]

    def contents(self) -> Contents:
        """With what is disabled, which the vars of another job may enable."""
        disabled = ((key, each) for key, listed in self._disabled.items() for each in listed)
        nodes = [*self._all.items(), *disabled]
        ids = {key for key, node in nodes if node_id(key) and not _is_only_a_table(key, node)}
        return Contents(sorted(ids), sorted(filter(None, {_path(*each) for each in nodes})))
