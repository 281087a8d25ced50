"""Plays one seed's day to Tocsin, and scores it."""

import time
from collections import defaultdict, deque
from collections.abc import Sequence
from random import Random

from benchmarks.simulator import estate, faults, printing, rates, reports, traffic
from benchmarks.simulator.faults import Fault, Kind
from benchmarks.simulator.scoring import Score
from benchmarks.simulator.tocsin import Tocsin, fresh
from benchmarks.simulator.world import World

JOBS = 2_000
STEP_MINUTES = 5


async def _read(tocsin: Tocsin, score: Score, due: Sequence[Fault]) -> None:
    alerts = await tocsin.open_alerts()
    subjects = {each.id: each.subject for each in alerts}
    for root_id in {each.root_id for each in alerts} - subjects.keys():
        subjects[root_id] = await tocsin.subject_of(root_id)
    score.read(tocsin.now, alerts, subjects, due)


async def simulate(tocsin: Tocsin, seed: int, jobs: int = JOBS, step: int = STEP_MINUTES) -> Score:
    random = Random(seed)
    built = estate.build(random, jobs)
    truth = World(random, built, faults.plant(random, built)).play()
    score, waiting = Score(truth), deque(reports.live(random, truth))

    await tocsin.ingest(reports.catalog(built))
    for day in range(rates.LIVE_FROM // rates.DAY):
        for poll in reports.last_polls(truth, day):
            await tocsin.move_to(poll.arrives_at)
            await tocsin.ingest(poll.items)
        await tocsin.move_to((day + 1) * rates.DAY)
        await tocsin.ingest(reports.history(truth, day))
    await tocsin.configure(built)
    chronic = await tocsin.all_alerts()

    # By the last step before the repair.
    repairs = defaultdict(list)
    for fault in truth.faults:
        if fault.kind is not Kind.CHRONIC and truth.has_followers(fault):
            repairs[min(fault.repaired_at, rates.LIVE_UNTIL) // step].append(fault)

    for now in range(rates.LIVE_FROM + step, rates.LIVE_UNTIL + 1, step):
        await tocsin.move_to(now)
        items = []
        while waiting and waiting[0].arrives_at <= now:
            items += waiting.popleft().items
        random.shuffle(items)
        await tocsin.ingest(items)
        for fault in repairs[now // step - 1]:
            if fault.kind is Kind.DROPPED_COLUMN:
                await tocsin.resolve_schema_change(fault.job.table)
        await tocsin.send_messages()
        if repairs[now // step] or now % (rates.HOUR // 2) < step:
            await _read(tocsin, score, repairs[now // step])

    alerts = {key: each for key, each in (await tocsin.all_alerts()).items() if key not in chronic}
    messages = await tocsin.messages()
    score.traffic = traffic.of_all(alerts, messages)
    score.planted_traffic = traffic.of_planted(truth, alerts, messages)
    score.bot_posts = tocsin.bot_posts()
    return score


async def measure(seeds: Sequence[int], jobs: int, step: int, is_verbose: bool) -> None:
    for seed in seeds:
        began = time.perf_counter()
        async with fresh() as tocsin:
            score = await simulate(tocsin, seed, jobs, step)
        print(f"Seed {seed}, {jobs:,} jobs, in {time.perf_counter() - began:.0f} s")
        lines = [*printing.summary(score), *(printing.misses(score) if is_verbose else ())]
        print(*lines, sep="\n", flush=True)
