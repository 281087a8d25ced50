"""The entities of an awkward estate, and what has happened to them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from benchmarks.estate import Item, run, table

WAREHOUSE = "//postgresql/host/wide/databases/dwh"
PIPELINES = "//airflow/host/wide"


def dataset(name: str) -> str:
    return f"{WAREHOUSE}/schemas/sales/tables/{name}"


def job(name: str) -> str:
    return f"{PIPELINES}/dags/nightly/tasks/{name}"


def check(name: str) -> str:
    return f"{PIPELINES}/tests/{name}"


def anomaly(table_name: str, key: str, at: datetime, status: str = "firing", **more: str) -> Item:
    labels = {"alertname": "RowCountOutOfRange", "entity_oddrn": dataset(table_name), **more}
    times = {"startsAt": at, "endsAt": at + timedelta(seconds=1)}
    return {"status": status, "labels": labels, "fingerprint": key, **times}


def _entity(oddrn: str, kind: str, **more: object) -> Item:
    return {"oddrn": oddrn, "name": oddrn.rpartition("/")[2], "type": kind, **more}


def _job(name: str, inputs: list[str], outputs: list[str], owner: str) -> Item:
    links = {"inputs": [*map(dataset, inputs)], "outputs": [*map(dataset, outputs)]}
    return _entity(job(name), "JOB", data_transformer=links, owner=owner)


@dataclass(frozen=True)
class Shape:
    name: str
    depth: int
    consumers: int
    alerts: int
    columns: int
    owners: int

    @property
    def links(self) -> int:
        """Each is a job and the table that it writes."""
        return self.depth // 2

    @property
    def tests(self) -> int:
        return self.columns // 5

    @property
    def storm(self) -> int:
        """How many of the hub's consumers fail with it."""
        return self.consumers // 4

    @property
    def open_anomalies(self) -> int:
        return self.alerts // 5

    @property
    def repeats(self) -> int:
        """How often one job has failed in a row, and another has failed and recovered."""
        return self.alerts // 20

    def tables(self) -> Iterator[Item]:
        for n in range(self.links):
            yield table(dataset(f"link_{n}")) | {"owner": "head" if n == 0 else "middle"}
        yield table(dataset("hub")) | {"owner": "platform"}
        yield table(dataset("noisy")) | {"owner": "platform"}
        yield table(dataset("broad"), self.columns) | {"owner": "platform"}
        yield table(dataset("ledger")) | {"owner": "finance", "tags": [{"name": "rare"}]}
        yield table(dataset("payroll")) | {"owner": "finance"}

    def jobs(self) -> Iterator[Item]:
        for n in range(self.links):
            owner = {0: "head", self.links - 1: "tail"}.get(n, "middle")
            yield _job(f"step_{n}", [f"link_{n - 1}"] if n else [], [f"link_{n}"], owner)
        yield _job("load_hub", ["noisy", "broad"], ["hub"], "platform")
        yield _job("stuck", [], [], "platform")
        yield _job("flapping", [], [], "platform")
        for n in range(self.consumers):
            marks = {"owner": f"team_{n % self.owners}", "tags": [{"name": f"tag_{n % 200}"}]}
            if n < self.consumers // 2:
                yield _job(f"consumer_{n}", ["hub"], [f"mart_{n}"], "") | marks
            else:
                reads = {"inputs": [dataset("hub")]}
                yield (
                    _entity(f"{PIPELINES}/boards/board_{n}", "DASHBOARD", data_consumer=reads)
                    | marks
                )
        members = [job(f"consumer_{n}") for n in range(self.consumers // 2)]
        yield _entity(
            f"{PIPELINES}/dags/nightly", "DAG", data_entity_group={"entities_list": members}
        )
        for n in range(self.tests):
            tested = {"dataset_list": [dataset("broad")], "expectation": {"type": "unique"}}
            yield _entity(check(f"unique_{n}"), "JOB", data_quality_test=tested)

    def past_runs(self, now: datetime) -> Iterator[Item]:
        """Everything last ran well twelve hours ago."""
        at = now - timedelta(hours=12)
        yield run(job("load_hub"), "SUCCESS", at - timedelta(minutes=5))
        yield from (run(job(f"step_{n}"), "SUCCESS", at) for n in range(self.links))
        yield from (run(job(f"consumer_{n}"), "SUCCESS", at) for n in range(self.consumers // 2))
        yield from (run(check(f"unique_{n}"), "SUCCESS", at, True) for n in range(self.tests))
        for n in range(self.repeats):
            at = now - timedelta(minutes=2 * (self.repeats - n))
            yield run(job("stuck"), "FAILED", at, reason="Permission denied")
            yield run(job("flapping"), "FAILED", at, reason="Deadlock detected")
            yield run(job("flapping"), "SUCCESS", at + timedelta(minutes=1))

    def failures(self, now: datetime) -> Iterator[Item]:
        """The chain and the hub fail at the top. Half of the hub's jobs run regardless."""
        at = now - timedelta(hours=1)
        for n in range(self.links):
            yield run(job(f"step_{n}"), "FAILED", at + timedelta(seconds=n), reason="No input")
        yield run(job("load_hub"), "FAILED", at, reason="Out of memory")
        for n in range(self.consumers // 2):
            status, reason = ("FAILED", "Stale input") if n < self.storm else ("SUCCESS", "")
            yield run(job(f"consumer_{n}"), status, at + timedelta(minutes=5), reason=reason)
        for n in range(0, self.tests, 10):
            yield run(check(f"unique_{n}"), "FAILED", at + timedelta(minutes=9), True, "Duplicates")

    def anomalies(self, now: datetime) -> Iterator[Item]:
        """Over 20 days. All but the last fifth have ended."""
        step = timedelta(days=20) / self.alerts
        for n in range(self.alerts):
            at = now - step * (self.alerts - n)
            yield anomaly("noisy", str(n), at, severity="warning")
            if n < self.alerts - self.open_anomalies:
                yield anomaly("noisy", str(n), at, "resolved", severity="warning")


SMALL = Shape("small", depth=20, consumers=200, alerts=1_000, columns=50, owners=10)
LARGE = Shape("large", depth=1_000, consumers=20_000, alerts=100_000, columns=5_000, owners=1_000)
