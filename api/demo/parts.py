"""What the invented estate is made of, and how each part is declared in ODD's format."""

from typing import Any, NamedTuple


class Source(NamedTuple):
    name: str
    oddrn: str
    namespace: str


def _entity(part: "Part", kind: str, **blocks: object) -> dict[str, Any]:
    return {"oddrn": oddrn_of(part), "name": part.name, "type": kind, "owner": part.team, **blocks}


def _field(dataset: "Dataset", column: str) -> dict[str, Any]:
    name, logical = column.split(":")
    bases = {"bigint": "INTEGER", "numeric": "NUMBER", "timestamp": "DATETIME", "bool": "BOOLEAN"}
    kind = {"type": f"TYPE_{bases.get(logical, 'STRING')}", "logical_type": logical}
    return {"oddrn": f"{oddrn_of(dataset)}/columns/{name}", "name": name, "type": kind}


class Dataset(NamedTuple):
    source: Source
    name: str
    team: str
    # As name:type, with spaces between.
    columns: str
    tags: tuple[str, ...] = ()
    kind: str = "TABLE"

    def declared(self) -> dict[str, Any]:
        fields = [_field(self, column) for column in self.columns.split()]
        tags = [{"name": tag} for tag in self.tags]
        return _entity(self, self.kind, tags=tags, dataset={"field_list": fields})


class Job(NamedTuple):
    source: Source
    name: str
    team: str
    inputs: tuple[Dataset, ...]
    output: Dataset
    usual_seconds: int

    def declared(self) -> dict[str, Any]:
        links = {"inputs": [*map(oddrn_of, self.inputs)], "outputs": [oddrn_of(self.output)]}
        tags = [{"name": tag} for tag in self.output.tags]
        return _entity(self, "JOB", tags=tags, data_transformer=links)


class Check(NamedTuple):
    source: Source
    name: str
    dataset: Dataset
    suite: str
    severity: str
    # As MeasurementInput.
    when_failing: dict[str, Any]

    @property
    def team(self) -> str:
        return self.dataset.team

    def declared(self) -> dict[str, Any]:
        test = {
            "suite_name": self.suite,
            "dataset_list": [oddrn_of(self.dataset)],
            "expectation": {"type": self.when_failing["kind"].lower()},
        }
        return _entity(self, "JOB", data_quality_test=test)


class Dashboard(NamedTuple):
    source: Source
    name: str
    team: str
    inputs: tuple[Dataset, ...]

    def declared(self) -> dict[str, Any]:
        return _entity(self, "DASHBOARD", data_consumer={"inputs": [*map(oddrn_of, self.inputs)]})


Part = Dataset | Job | Check | Dashboard


def oddrn_of(part: Part) -> str:
    folder = f"{type(part).__name__.lower()}s"
    return f"{part.source.oddrn}/{folder}/{part.name.lower().replace(' ', '_')}"
