"""Jobs in layers and domains. Each writes one table, which may have tests and dashboards."""

import math
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

from benchmarks.simulator import rates
from benchmarks.simulator.rates import DAY, HOUR

T = TypeVar("T")


@dataclass(eq=False)
class Check:
    name: str
    is_freshness: bool
    is_warn: bool
    # How long after the table's scheduled write it runs. None: straight after each real write.
    lag: float | None


@dataclass(eq=False)
class Dag:
    name: str
    members: list["Job"] = field(default_factory=list)


@dataclass(eq=False)
class Job:
    name: str
    domain: int
    layer: int
    inputs: list["Job"]
    period: int
    offset: float
    duration: float
    is_watched: bool = False
    has_dashboard: bool = False
    dag: Dag | None = None
    checks: list[Check] = field(default_factory=list)
    readers: list["Job"] = field(default_factory=list)

    def __repr__(self) -> str:
        """The generated one would spell out every path through the lineage."""
        return self.name

    @property
    def table(self) -> str:
        return f"{self.name}_table"

    @property
    def done_by(self) -> float:
        """The latest that a scheduled run ends, from the start of its period."""
        return self.offset + self.duration * 1.1

    @property
    def grace(self) -> int:
        return min(self.period // 2, HOUR)

    def below(self) -> list["Job"]:
        found, waiting = dict.fromkeys(self.readers), list(self.readers)
        while waiting:
            fresh = [each for each in waiting.pop().readers if each not in found]
            found |= dict.fromkeys(fresh)
            waiting += fresh
        return list(found)


@dataclass
class Estate:
    # Each after its inputs.
    jobs: list[Job]
    dags: list[Dag]


def _draw(random: Random, shares: dict[T, float]) -> T:
    return random.choices(list(shares), list(shares.values()))[0]


def _inputs(random: Random, domain: int, earlier: list[Job], hubs: list[Job]) -> list[Job]:
    """The first is from the layer above in its own domain. Tables that are read get read more."""
    own = [each for each in earlier if each.domain == domain] or earlier
    above = [each for each in own if each.layer == own[-1].layer]
    chosen = random.choices(above, [1 + len(each.readers) for each in above])
    for _ in range(_draw(random, rates.INPUT_COUNTS) - 1 if own[-1].layer else 0):
        luck = random.random()
        if luck < rates.INPUT_IS_HUB:
            chosen.append(random.choice(hubs))
        else:
            is_foreign = luck < rates.INPUT_IS_HUB + rates.INPUT_IS_FOREIGN
            chosen.append(random.choice(earlier if is_foreign else own))
    return list(dict.fromkeys(chosen))


def _check(random: Random, name: str) -> Check:
    is_freshness = random.random() < rates.TEST_IS_FRESHNESS
    is_scheduled = is_freshness or random.random() < rates.TEST_IS_SCHEDULED
    lag = random.uniform(*rates.TEST_LAG) if is_scheduled else None
    return Check(name, is_freshness, random.random() < rates.TEST_IS_WARN, lag)


def _job(random: Random, number: int, domain: int, layer: int, inputs: list[Job]) -> Job:
    if not inputs:
        period = _draw(random, rates.LOAD_PERIODS)
    else:
        period = inputs[0].period if random.random() < rates.KEEPS_PERIOD_OF_INPUT else DAY
    # Loads start in the small hours, and a reader a little after what it waits for.
    waits_for = [each.done_by for each in inputs if each.period == period]
    offset = max(waits_for, default=random.uniform(0, min(period, 3 * HOUR)))
    duration = random.lognormvariate(math.log(rates.MEDIAN_DURATION), 0.9)
    job = Job(
        f"d{domain}_l{layer}_j{number}",
        domain,
        layer,
        inputs,
        period,
        offset + random.uniform(2, 20),
        min(max(duration, 0.5), period / 4, 45),
        is_watched=random.random() < rates.WATCHED,
        has_dashboard=layer == 4 and random.random() < rates.MART_HAS_DASHBOARD,
    )
    count = _draw(random, rates.TEST_COUNTS)
    job.checks = [_check(random, f"{job.name}_test{each}") for each in range(count)]
    for each in inputs:
        each.readers.append(job)
    return job


def _dags(random: Random, jobs: list[Job]) -> list[Dag]:
    dags = []
    for job in jobs:
        first = job.inputs[0] if job.inputs else None
        dag = first.dag if first and first.period == job.period else None
        has_room = dag and len(dag.members) < rates.LARGEST_DAG
        if has_room and random.random() < rates.JOINS_DAG_OF_INPUT:
            job.dag = dag
        elif job.readers and random.random() < rates.STARTS_DAG:
            dags.append(Dag(f"{job.name}_dag"))
            job.dag = dags[-1]
        if job.dag:
            job.dag.members.append(job)
    return dags


def build(random: Random, size: int) -> Estate:
    domains = max(2, round(size / rates.JOBS_PER_DOMAIN))
    jobs: list[Job] = []
    hubs: list[Job] = []
    for layer in range(len(rates.LAYER_SHARES)):
        earlier = list(jobs)
        for number in range(len(jobs), round(size * sum(rates.LAYER_SHARES[: layer + 1]))):
            domain = number % domains
            inputs = _inputs(random, domain, earlier, hubs) if layer else []
            jobs.append(_job(random, number, domain, layer, inputs))
        if layer == 1:
            hubs = random.sample(jobs[len(earlier) :], max(1, size // rates.JOBS_PER_HUB))
    return Estate(jobs, _dags(random, jobs))
